"""Writes frames to a file."""

import os
from collections.abc import Iterable
from ctypes import byref
from typing import Literal

from ._errors import ArgumentError, FileError
from ._frame import Frame
from ._library import PAYLOADS, Handle, c, call, encode
from ._query import Query, Selection
from ._reading import Path


def write(
    path: Path,
    frames: Iterable[Frame],
    product: Literal["ctf", "clusters", "pages"] = "ctf",
    *,
    force: bool = False,
    sectors: Selection = None,
    rows: Selection = None,
    time_bins: Selection = None,
    **settings: object,
) -> None:
    """Writes a .tf file, which appears whole or not at all.

    It holds entropy-coded clusters as from `tpcd compress`, plain ones as from `tpcd cluster`, or the frames'
    own pages. Without `force` it replaces only an earlier result of its kind.
    """
    if product not in ("ctf", "clusters", "pages"):
        raise ArgumentError(f"a run is written as 'ctf', 'clusters' or 'pages', not {product!r}")
    if product == "pages" and (settings or any(one is not None for one in (sectors, rows, time_bins))):
        raise ArgumentError("pages are written as they are, so they take no settings and no selection")
    query = None if product == "pages" else Query(product, settings, sectors, rows, time_bins)
    writer = Handle("writer")
    try:
        call(c.tpcd_writer_open, encode(os.fsdecode(path)), PAYLOADS[product], bool(force), byref(writer))
        for frame in [frames] if isinstance(frames, Frame) else frames:
            if not isinstance(frame, Frame):
                raise TypeError(
                    f"tpcd writes frames, not {type(frame).__name__}; tpcd.open gives those of an array"
                )
            call(c.tpcd_writer_add, writer, frame._input, frame._answer(query) if query else None)
        call(c.tpcd_writer_finish, writer)
    except FileError as error:
        raise FileError(str(error).replace("with --force", "with force=True")) from None
    finally:
        writer.free()
