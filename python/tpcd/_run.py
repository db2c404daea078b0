"""A sequence of frames."""

import operator
from collections.abc import Iterator, Sequence
from functools import partial

from ._errors import ArgumentError, DataError, warn
from ._frame import Frame
from ._library import Handle, Table, c, call
from ._memory import TableMemory
from ._query import Query, Selection, table_of
from ._settings import Settings


class Run:
    """The frames of `open` or `simulate`, which are loaded as they are asked for and in any order.

    `run[0]` is the first frame, and `run.frame(7)` has the id 7. Frames outlive their run.
    """

    __module__ = "tpcd"

    ids: Sequence[int]
    _settings: Settings

    def _read(self, number: int) -> Handle:
        raise NotImplementedError

    def _load(self, number: int) -> Frame:
        return Frame(partial(self._read, number), self._settings)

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

    def pads(
        self,
        *,
        sectors: Selection = None,
        rows: Selection = None,
        time_bins: Selection = None,
        **settings: object,
    ) -> Table:
        """`Frame.pads`, summed over all frames under the id of the first."""
        query = Query("pads", settings, sectors, rows, time_bins)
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
