"""One time frame, and the tables that are made of it."""

import ctypes
from collections.abc import Callable
from ctypes import byref, c_size_t, c_uint32, c_uint64, c_void_p
from typing import Any

from ._errors import DataError, warn
from ._library import PAYLOADS, Handle, Table, c, call, decode
from ._query import Health, Query, Selection, health_of, table_of
from ._settings import Settings


class Frame:
    """A time frame of a Run or a Daemon. Each method computes its result afresh, in memory of its own.

    `sectors`, `rows` and `time_bins` select as the commands' options do. Other keywords are settings, which
    hold for that call on top of those that the run was opened with.
    """

    __module__ = "tpcd"

    def __init__(self, load: Callable[[], Handle], settings: Settings) -> None:
        """`load` can be pickled, so that another process loads the frame for itself."""
        self._load, self._settings = load, settings
        self._loaded: Handle | None = load()
        self._health: Health | None = None
        identity = c_uint64(), c_uint32(), c_uint32(), c_uint32()
        c.tpcd_input_identity(self._loaded, *map(byref, identity))
        self._identity: list[int] = [number.value for number in identity]
        self._holds = decode(c.tpcd_input_holds(self._loaded))

    @property
    def id(self) -> int:
        return self._identity[0]

    @property
    def run(self) -> int:
        """The run's number, or 0 if the input states none."""
        return self._identity[1]

    @property
    def first_orbit(self) -> int:
        return self._identity[2]

    @property
    def orbits(self) -> int:
        return self._identity[3]

    @property
    def holds(self) -> str:
        """The rawest kind of data: "pages", "digits", "clusters", "compressed", "ctf" or "starts"."""
        return self._holds

    @property
    def complete(self) -> bool:
        """Whether nothing was lost. This finds the clusters, unless a call without arguments has done so."""
        return self._judge().complete

    @property
    def faults(self) -> dict[str, int]:
        """The counts of the faults that the frame has, by name. It costs what `complete` costs."""
        return dict(self._judge().faults)

    def digits(
        self,
        *,
        sectors: Selection = None,
        rows: Selection = None,
        time_bins: Selection = None,
        positions: bool = False,
        **settings: object,
    ) -> Table:
        """The samples of a frame of pages or digits, without the gain correction."""
        return self._table(Query("digits", settings, sectors, rows, time_bins, positions))

    def clusters(
        self,
        *,
        sectors: Selection = None,
        rows: Selection = None,
        time_bins: Selection = None,
        positions: bool = False,
        **settings: object,
    ) -> Table:
        """The clusters, by sector, row and time. `gain` takes an array of gains, a table or a path."""
        return self._table(Query("clusters", settings, sectors, rows, time_bins, positions))

    def starts(
        self,
        *,
        sectors: Selection = None,
        rows: Selection = None,
        time_bins: Selection = None,
        positions: bool = False,
        **settings: object,
    ) -> Table:
        """The clusters at which a chain of links starts."""
        return self._table(Query("starts", settings, sectors, rows, time_bins, positions))

    def links(
        self,
        *,
        sectors: Selection = None,
        rows: Selection = None,
        time_bins: Selection = None,
        positions: bool = False,
        **settings: object,
    ) -> Table:
        """Every cluster, with its neighbours above and below and the number of its chain."""
        return self._table(Query("links", settings, sectors, rows, time_bins, positions))

    def pads(
        self,
        *,
        sectors: Selection = None,
        rows: Selection = None,
        time_bins: Selection = None,
        **settings: object,
    ) -> Table:
        """What each pad has seen. The table can be given back as `gain`."""
        return self._table(Query("pads", settings, sectors, rows, time_bins))

    def triggers(self, **settings: object) -> Table:
        """The triggers, by orbit and bunch crossing."""
        return self._table(Query("triggers", settings))

    def compress(
        self,
        *,
        flat: bool = False,
        sectors: Selection = None,
        rows: Selection = None,
        time_bins: Selection = None,
        **settings: object,
    ) -> bytes:
        """The clusters as O2's CTF, or as its flat buffer. `tpcd.open` takes the bytes."""
        product = "compressed" if flat else "ctf"
        output = self._answer(Query(product, settings, sectors, rows, time_bins))
        address, size = c_void_p(), c_size_t()
        call(c.tpcd_output_payload, output, PAYLOADS[product], 0, byref(address), byref(size))
        return bytes((ctypes.c_char * size.value).from_address(address.value or 0))

    def __repr__(self) -> str:
        span = f"{self.orbits} orbits from {self.first_orbit}"
        return f"<tpcd.Frame {self.id} of run {self.run}: {self.holds}, {span}>"

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_loaded": None}

    @property
    def _input(self) -> Handle:
        """A copy is loaded at its first use, since an error in unpickling would make a Pool wait for ever."""
        data = self._loaded = self._loaded or self._load()
        return data

    def _answer(self, query: Query) -> Handle:
        output = query.answer(self._input, self._settings)
        if not self._health and query.shows_health:
            self._health = health_of(output)
        return output

    def _table(self, query: Query) -> Table:
        return table_of(self._answer(query), self._settings.memory)

    def _judge(self) -> Health:
        if not self._health:
            try:
                self._health = health_of(
                    self._answer(Query("starts" if self.holds == "starts" else "clusters", {}))
                )
            except DataError as error:
                warn(str(error))
                self._health = Health(False, {})
        return self._health
