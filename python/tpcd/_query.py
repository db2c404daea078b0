"""What is asked of a frame, and how the answer is read."""

import itertools
from collections.abc import Iterable, Mapping
from ctypes import byref, c_char_p, c_uint64, c_void_p
from typing import NamedTuple, TypeAlias

import numpy as np

from ._errors import ArgumentError
from ._library import Handle, Table, c, call, decode, encode, names, wait_for
from ._memory import TableMemory
from ._settings import Settings, text_of

# A number, a list or range of numbers, or text as the commands take it, such as "0-3,18" or "A".
Selection: TypeAlias = int | str | Iterable[int] | None

FAULTS = names(c.tpcd_fault_name)


class Health(NamedTuple):
    complete: bool
    faults: dict[str, int]


def selection_text(name: str, value: Selection) -> str:
    if isinstance(value, tuple) and len(value) == 2:
        raise ArgumentError(
            f"{name}={value} could be two numbers or a range; give {list(value)} or range{value}"
        )
    return text_of(value)


def counter(output: Handle, name: str) -> int:
    count = c_uint64()
    call(c.tpcd_output_counter, output, encode(name), byref(count))
    return count.value


def health_of(output: Handle) -> Health:
    faults = {name: count for name in FAULTS if (count := counter(output, f"faults.{name}"))}
    return Health(counter(output, "frames.incomplete") == 0, faults)


def table_of(output: Handle, memory: TableMemory) -> Table:
    columns, kind = [], c_char_p()
    for number in itertools.count():
        if not (name := c.tpcd_output_column(output, number, byref(kind))):
            break
        columns.append((decode(name), decode(kind.value or b"")))
    table = memory.table(c.tpcd_output_rows(output), np.dtype(columns))
    wait_for(c.tpcd_output_copy_rows, output, table.ctypes.data_as(c_void_p), table.nbytes)
    return table


class Query:
    """One table or product, with its selection and settings. It serves any number of frames."""

    def __init__(
        self,
        subject: str,
        keywords: Mapping[str, object],
        sectors: Selection = None,
        rows: Selection = None,
        time_bins: Selection = None,
        positions: bool = False,
    ) -> None:
        self.handle = Handle("query")
        call(c.tpcd_query_new, encode(subject), byref(self.handle))
        selection = {"sectors": sectors, "rows": rows, "time_bins": time_bins}
        options = {
            name: selection_text(name, value) for name, value in selection.items() if value is not None
        }
        # Only the clusters of the whole frame, as the run's settings give them, show all that it lacks.
        self.shows_health = not keywords and not options and subject not in ("digits", "triggers")
        for name, value in (options | ({"positions": "true"} if positions else {})).items():
            call(c.tpcd_query_set, self.handle, encode(name), encode(value))
        self.keywords = keywords
        self.last: tuple[Settings, Settings] | None = None  # a run's settings, and those with the keywords

    def answer(self, data: Handle, base: Settings) -> Handle:
        if not self.last or self.last[0] is not base:
            self.last = base, Settings(self.keywords, base) if self.keywords else base
        settings, output = self.last[1], Handle("output")
        for key in base.given:
            call(c.tpcd_query_check_setting, None, base.context(), data, encode(key))
        for key in settings.given if self.keywords else []:
            call(c.tpcd_query_check_setting, self.handle, settings.context(), data, encode(key))
        wait_for(c.tpcd_process_query, settings.context(), data, self.handle, byref(output))
        return output
