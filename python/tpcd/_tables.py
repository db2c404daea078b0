"""From the caller's arrays, mappings and DataFrames to the bytes of a .npy file."""

import io
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import DataError


def is_table(value: object) -> bool:
    has_fields = isinstance(value, np.ndarray) and value.dtype.names is not None
    return has_fields or isinstance(value, Mapping) or hasattr(value, "to_records")


def unmasked(value: object) -> NDArray[Any]:
    if isinstance(value, np.ma.MaskedArray):
        raise DataError("the mask of a masked array would be ignored; apply it with filled()")
    return np.asarray(value)


def without_objects(name: str, column: NDArray[Any]) -> NDArray[Any]:
    """Text if any item is text, and else numbers. A missing item becomes blank or NaN."""
    if not column.dtype.hasobject:
        return column
    items = [None if str(item) in ("None", "nan", "<NA>") else item for item in column.flat]
    if any(isinstance(item, str) for item in items):
        return np.array(["" if item is None else str(item) for item in items]).reshape(column.shape)
    try:
        return np.array(items, float).reshape(column.shape)
    except (TypeError, ValueError):
        raise DataError(f"{name} must hold numbers or text, not other Python objects") from None


def table_of_columns(given: Mapping[str, object]) -> NDArray[Any]:
    """A scalar stands for every row."""
    columns = {name: without_objects(f"the column '{name}'", unmasked(one)) for name, one in given.items()}
    shapes = {name: column.shape for name, column in columns.items() if column.ndim > 0}
    if len(set(shapes.values())) > 1:
        listed = ", ".join(f"{name} has {' x '.join(map(str, shape))}" for name, shape in shapes.items())
        raise DataError(f"the columns differ in length: {listed}")
    table = np.empty(next(iter(shapes.values()), 1), [(name, one.dtype) for name, one in columns.items()])
    for name, column in columns.items():
        table[name] = column
    return table


def array_of(value: Any) -> NDArray[Any]:
    """Takes an array, a mapping of columns, or a pandas DataFrame."""
    if isinstance(value, Mapping):
        return table_of_columns(value)
    array = unmasked(value.to_records(index=False) if hasattr(value, "to_records") else value)
    if array.dtype.names and array.dtype.hasobject:
        return table_of_columns({name: array[name] for name in array.dtype.names})
    if array.ndim == 0 and array.dtype.kind in "OSU":
        raise TypeError(f"an array or a table is needed, not a {type(value).__name__}")
    return without_objects("the array", array)


def content_of(value: object) -> bytes:
    """An array as a .npy file has it, so that the library checks it as the commands would."""
    content = io.BytesIO()
    np.save(content, array_of(value), allow_pickle=False)
    return content.getvalue()
