"""Sequences of frames, and those of files and arrays."""

import operator
import os
import threading
import weakref
from collections.abc import Iterable, Iterator, Sequence
from ctypes import byref, c_char_p
from typing import Any, TypeAlias

import numpy as np

from ._errors import ArgumentError, DataError, Error, warn
from ._frame import Frame
from ._library import Handle, Table, c, call, decode, encode, wait_for
from ._memory import TableMemory
from ._query import Query, Selection, table_of
from ._settings import Settings, content_of, is_table

Path: TypeAlias = str | os.PathLike[str]


class Run:
    """The frames of `open` or `simulate`, which are loaded as they are asked for and in any order.

    `run[0]` is the first frame, and `run.frame(7)` has the id 7. Frames outlive their run.
    """

    __module__ = "tpcd"

    ids: Sequence[int]

    def _load(self, number: int) -> Frame:
        raise NotImplementedError

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, place: int) -> Frame:
        if isinstance(place, slice):
            raise TypeError("a run takes no slice; use itertools.islice, or run.frame(id) for each id")
        if not -len(self) <= operator.index(place) < len(self):
            raise IndexError(
                f"the run has {len(self)} frames, so none is at {place}; run.frame() takes an id"
            )
        return self._load(range(len(self))[place])

    def __iter__(self) -> Iterator[Frame]:
        """Passes over a frame of which nothing can be read, with a warning."""
        skipped = 0
        for number in range(len(self)):
            try:
                frame = self._load(number)
            except DataError as error:
                skipped += 1
                if skipped == len(self):
                    raise
                warn(f"{error}; it is skipped")
            else:
                yield frame

    def frame(self, id: int, run: int | None = None) -> Frame:
        """The frame with this id. `run` is needed only where several runs have the id."""
        frames = [self._load(number) for number, other in enumerate(self.ids) if other == id]
        frames = [frame for frame in frames if run in (None, frame.run)]
        if len(frames) > 1:
            runs = ", ".join(str(frame.run) for frame in frames)
            raise ArgumentError(f"{len(frames)} frames have the id {id}, in the runs {runs}; name the run")
        if not frames:
            wanted = f"frame {id!r}" if run is None else f"frame {id!r} of run {run}"
            raise ArgumentError(f"there is no {wanted}: the ids are from {min(self.ids)} to {max(self.ids)}")
        return frames[0]

    def pads(self, *, sectors: Selection = None, rows: Selection = None, **settings: object) -> Table:
        """`Frame.pads`, summed over all frames under the id of the first."""
        query = Query("pads", settings, sectors, rows)
        outputs = (frame._answer(query) for frame in self)
        total = next(outputs)
        for output in outputs:
            call(c.tpcd_output_add_pads, total, output)
        return table_of(total, TableMemory())

    def close(self) -> None:
        """Lets go of the files, which stay mapped only as long as frames of them exist."""

    def __enter__(self) -> "Run":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class StoredRun(Run):
    """Of paths, or of one file's name and content."""

    def __init__(self, paths: list[str], content: bytes | None, settings: Settings) -> None:
        reader = Handle("reader", content)
        if content is None:
            listed = (c_char_p * len(paths))(*map(encode, paths))
            wait_for(c.tpcd_reader_open, listed, len(paths), settings.handle, byref(reader))
            paths = [os.path.abspath(path) for path in paths]
        else:
            name = encode(paths[0])
            wait_for(c.tpcd_reader_open_memory, name, content, len(content), settings.handle, byref(reader))
        self.ids = [c.tpcd_reader_frame_id(reader, number) for number in range(c.tpcd_reader_frames(reader))]
        self._paths, self._content, self._settings = paths, content, settings
        self._description = decode(c.tpcd_reader_description(reader))
        self._reader: Handle | str = reader  # or why there is none
        self._lock = threading.Lock()
        stored_runs.add(self)

    def _load(self, number: int) -> Frame:
        reader = self._reader
        if isinstance(reader, str):
            raise Error(reader)
        data = Handle("input", reader)
        wait_for(c.tpcd_reader_load, reader, number, byref(data), lock=self._lock)
        return Frame(data, self._settings, (StoredRun._load, (self, number)))

    def close(self) -> None:
        self._reader = "the run is closed"

    def __repr__(self) -> str:
        return f"<tpcd.Run {self._description}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return StoredRun, (self._paths, self._content, self._settings)


stored_runs: weakref.WeakSet[StoredRun] = weakref.WeakSet()


def give_up_busy_runs() -> None:
    for run in stored_runs:
        if run._lock.locked():
            run._reader = "the process was forked while another thread read this run; open it again here"


os.register_at_fork(after_in_child=give_up_busy_runs)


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
    paths = []
    for path in [source] if isinstance(source, str) or not isinstance(source, Iterable) else source:
        if not isinstance(path, str | os.PathLike):
            raise TypeError(f"tpcd opens paths, structured arrays and bytes, not {type(path).__name__}")
        paths.append(os.fsdecode(path))
    return StoredRun(paths, None, checked)
