"""From keyword arguments to the library's settings, and to the engines that they name."""

import os
from collections.abc import Iterable, Mapping
from ctypes import byref
from typing import Any

import numpy as np

from ._errors import ArgumentError
from ._library import Handle, c, call, encode, names, wait_for
from ._memory import TableMemory
from ._tables import content_of, is_table
from ._versions import Versions, check_versions, versions_of

NAMES = names(c.tpcd_setting_name)
GAIN, GAIN_VALUES = "clustering.gain", "clustering.gain_values"
OF_FILES = GAIN, "decompression.dictionary"
QUERY_OPTIONS = "sectors", "rows", "time_bins", "positions"

engines: dict[tuple[tuple[str, str | bytes], ...], Handle] = {}  # of this process, by their settings
os.register_at_fork(after_in_child=engines.clear)


def key_of(keyword: str) -> str:
    """A setting's name, from its last word or with `_` for its dot. The library judges any other."""
    if keyword in QUERY_OPTIONS:
        raise ArgumentError(f"this call does not take {keyword}; a frame's digits() and clusters() do")
    if f"{keyword}s" in QUERY_OPTIONS:
        raise ArgumentError(f"unknown keyword '{keyword}'; the nearest is '{keyword}s'")
    found = [name for name in NAMES if keyword in (name.replace(".", "_"), name.partition(".")[2])]
    if len(found) > 1:
        raise ArgumentError(f"{keyword} could be {' or '.join(name.replace('.', '_') for name in found)}")
    dotted = keyword.replace("_", ".", 1)
    has_heading = any(name.partition(".")[0] == dotted.partition(".")[0] for name in NAMES)
    return found[0] if found else dotted if has_heading and "." not in keyword else keyword


def text_of(value: object, separator: str = ",") -> str:
    """A value as one would type it. The numbers of an inner list are joined by colons."""
    if isinstance(value, str | bytes | os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, np.ndarray | np.generic):
        return text_of(value.tolist(), separator)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, range) and value.step == 1 and value and separator == ",":
        return f"{value.start}-{value.stop - 1}"
    if isinstance(value, Iterable):
        return separator.join(text_of(item, ":") for item in value)
    return str(value)


class Settings:
    """Checked settings. They hold copies, so a later change of an array does not reach them."""

    def __init__(self, keywords: Mapping[str, object], base: "Settings | None" = None) -> None:
        self.values: dict[str, str | bytes] = dict(base.values) if base else {}
        self.has_plain_gain: bool = base.has_plain_gain if base else False
        self.versions: dict[str, Versions] = dict(base.versions) if base else {}  # by setting
        self.given: list[str] = []
        for keyword, value in keywords.items():
            self.put(key_of(keyword), value)
        self.start()

    def put(self, key: str, value: object) -> None:
        if key in self.given:
            raise ArgumentError(f"{key} is given twice")
        is_array = key == GAIN and not isinstance(value, str | os.PathLike | None)
        if key == GAIN:
            self.has_plain_gain = is_array and not is_table(value)
        self.values.pop(key, None)
        self.versions.pop(key, None)
        if value is None:
            if key not in NAMES:
                call(c.tpcd_settings_set, Settings({}).handle, encode(key), b"")
            return
        if key in OF_FILES and not is_array and text_of(value):  # each context reads the file for itself
            value = os.path.abspath(text_of(value))
            self.versions[key] = versions_of([value])
        self.values[key] = content_of(value) if is_array else text_of(value)
        self.given.append(key)

    def start(self) -> None:
        self.own_context: Handle | None = None
        self.memory = TableMemory()  # here, since a run and its frames share their settings
        self.handle = Handle("settings")
        call(c.tpcd_settings_new, byref(self.handle))
        if self.has_plain_gain:  # the keyword says what the numbers are, as a column's name would
            call(c.tpcd_settings_set, self.handle, encode(GAIN_VALUES), b"gains")
        for key, value in self.values.items():
            if isinstance(value, bytes):
                call(c.tpcd_settings_set_gain, self.handle, value, len(value))
            else:
                call(c.tpcd_settings_set, self.handle, encode(key), encode(value))

    def __getstate__(self) -> object:
        return self.values, self.has_plain_gain, self.versions, self.given

    def __setstate__(self, state: Any) -> None:
        self.values, self.has_plain_gain, self.versions, self.given = state
        self.start()

    def engine(self) -> Handle:
        chosen = tuple(sorted(item for item in self.values.items() if item[0].lower().startswith("engine.")))
        if chosen not in engines:
            made = Handle("context")
            wait_for(c.tpcd_context_new, Settings(dict(chosen)).handle, byref(made))
            engines.setdefault(chosen, made)
        return engines[chosen]

    def context(self) -> Handle:
        """It is made once in each process."""
        context = self.own_context
        if context is None or context.process != os.getpid():
            for versions in self.versions.values():
                check_versions(versions)
            context = Handle("context")
            wait_for(c.tpcd_context_derive, self.engine(), self.handle, byref(context))
            self.own_context = context
        return context
