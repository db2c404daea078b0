"""The runs of files and arrays."""

import os
import threading
import uuid
import weakref
from collections.abc import Iterable
from ctypes import byref, c_char_p
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from ._errors import Error, FileError
from ._library import Handle, c, decode, encode, names, wait_for
from ._run import Run
from ._settings import Settings
from ._tables import content_of, is_table
from ._versions import check_versions, versions_of

Path: TypeAlias = str | os.PathLike[str]


class Reader:
    """A tpcd_reader of paths, or of one file's name and content. Threads may share it."""

    def __init__(self, paths: list[str], content: bytes | None, settings: Settings) -> None:
        self.handle = handle = Handle("reader", content)
        if content is None:
            listed = (c_char_p * len(paths))(*map(encode, paths))
            wait_for(c.tpcd_reader_open, listed, len(paths), settings.handle, byref(handle))
        else:
            name = encode(paths[0])
            wait_for(c.tpcd_reader_open_memory, name, content, len(content), settings.handle, byref(handle))
        self.ids = [c.tpcd_reader_frame_id(handle, number) for number in range(c.tpcd_reader_frames(handle))]
        self.lock = threading.Lock()
        self.was_busy_at_fork = False
        readers.add(self)

    def files(self) -> list[str]:
        return names(partial(c.tpcd_reader_path, self.handle), os.fsdecode)

    def load(self, number: int) -> Handle:
        if self.was_busy_at_fork:
            raise Error("the process was forked while another thread read this run; open it again here")
        data = Handle("input", self.handle)
        wait_for(c.tpcd_reader_load, self.handle, number, byref(data), lock=self.lock)
        return data


readers: weakref.WeakSet[Reader] = weakref.WeakSet()

# The reader of the run that was last unpickled and used, since a worker gets its run anew with each task.
last_reopened: dict[uuid.UUID, Reader] = {}


def give_up_busy_readers() -> None:
    for reader in readers:
        reader.was_busy_at_fork |= reader.lock.locked()
    last_reopened.clear()


os.register_at_fork(after_in_child=give_up_busy_readers)


class StoredRun(Run):
    def __init__(self, paths: list[str], content: bytes | None, settings: Settings) -> None:
        reader = Reader(paths, content, settings)
        self.ids = reader.ids
        self._versions = versions_of(reader.files() if content is None else [])
        self._paths = [os.path.abspath(path) for path in paths] if content is None else paths
        self._is_stream = content is None and not all(
            path != "-" and (os.path.isfile(path) or os.path.isdir(path)) for path in paths
        )
        self._content, self._settings, self._key = content, settings, uuid.uuid4()
        self._description = decode(c.tpcd_reader_description(reader.handle))
        self._reader: Reader | None = reader  # a pickled copy has none until it is used
        self._is_closed = False

    def _reopen(self) -> Reader:
        if reader := last_reopened.get(self._key):
            return reader
        if self._is_stream:
            raise FileError("a run that came through a pipe cannot be read again in another process")
        check_versions(self._versions)
        reader = Reader(self._paths, self._content, self._settings)
        if reader.ids != self.ids:  # a folder has gained a file
            raise FileError(f"{', '.join(self._paths)} changed after the run was opened; open the run again")
        last_reopened.clear()
        last_reopened[self._key] = reader
        return reader

    def _read(self, number: int) -> Handle:
        if self._is_closed:
            raise Error("the run is closed")
        reader = self._reader = self._reader or self._reopen()
        return reader.load(number)

    def close(self) -> None:
        self._reader, self._is_closed = None, True
        last_reopened.pop(self._key, None)

    def __repr__(self) -> str:
        return f"<tpcd.Run {self._description}>"

    def __getstate__(self) -> dict[str, Any]:
        """The copy is open, as frames outlive their run."""
        return self.__dict__ | {"_reader": None, "_is_closed": False}


def open(source: Path | Iterable[Path] | bytes | object, /, **settings: object) -> Run:
    """Finds the frames in whatever the commands read.

    `source` is a file, a folder or a list of them; a table of digits or clusters, as a structured array, a
    mapping of columns or a DataFrame; or the bytes of a file. The settings hold for all its frames.
    """
    checked = Settings(settings)
    if isinstance(source, bytes | bytearray | memoryview):
        return StoredRun(["the buffer"], bytes(source), checked)
    if is_table(source) or isinstance(source, np.ndarray):
        return StoredRun(["the array"], content_of(source), checked)
    if hasattr(source, "read"):
        raise TypeError("tpcd takes no open file; give its path, or the bytes that read() returns")
    paths = []
    for path in [source] if isinstance(source, str) or not isinstance(source, Iterable) else source:
        if not isinstance(path, str | os.PathLike):
            raise TypeError(f"a path must be a str or a Path, not {type(path).__name__}")
        paths.append(os.fsdecode(path))
    return StoredRun(paths, None, checked)
