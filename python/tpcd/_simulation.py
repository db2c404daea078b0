"""Simulated frames."""

import operator
import os
from collections.abc import Iterable, Mapping
from ctypes import byref
from typing import Any

from ._errors import ArgumentError
from ._library import Handle, c, call, encode, wait_for
from ._query import Selection, selection_text
from ._run import Run
from ._settings import GAIN_VALUES, Settings, text_of
from ._tables import content_of, is_table
from ._versions import check_versions, versions_of

MAX_FRAMES = 1_000_000


class SimulatedRun(Run):
    def __init__(
        self, frames: int, options: Mapping[str, str | bytes], own: Settings, settings: Settings
    ) -> None:
        """`own` are the simulator's settings, and `settings` those of the frames."""
        self.ids = range(1, frames + 1)
        self._options, self._own, self._settings = options, own, settings
        self._versions = versions_of(
            one for one in options.values() if isinstance(one, str) and os.path.isabs(one)
        )
        self._simulator: Handle | None = self._start()  # a pickled copy has none until it is used

    def _start(self) -> Handle:
        check_versions(self._versions)
        simulator = Handle("simulator")
        call(c.tpcd_simulator_new, self._own.handle, byref(simulator))
        for name, value in self._options.items():
            if isinstance(value, bytes):
                call(c.tpcd_simulator_set_content, simulator, encode(name), value, len(value))
            else:
                call(c.tpcd_simulator_set, simulator, encode(name), encode(value))
        return simulator

    def _read(self, number: int) -> Handle:
        simulator = self._simulator = self._simulator or self._start()
        data = Handle("input")
        wait_for(c.tpcd_simulate, simulator, number, byref(data))
        return data

    def __repr__(self) -> str:
        return f"<tpcd.Run of {len(self)} simulated frames>"

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_simulator": None}


def list_text(items: object) -> str:
    """A list of pads or links, which takes no range, or a file's absolute path."""
    text = text_of(list(items) if isinstance(items, range) else items)
    return os.path.abspath(text) if isinstance(items, str | os.PathLike) and os.path.isfile(text) else text


def simulate(
    *,
    frames: int = 1,
    collisions: str = "pp",
    rate: float | None = None,
    seed: int | None = None,
    sectors: Selection = None,
    zs: int | None = None,
    run: int | None = None,
    gain: object = None,
    gain_values: str | None = None,
    hot_pads: object = None,
    noisy_pads: object = None,
    dead_links: object = None,
    **settings: object,
) -> Run:
    """The frames of `tpcd simulate`, whose options these are. A frame is made each time it is loaded.

    `gain` is the detector's, and is not corrected for. Pads are a table or a list of (sector, row, pad), and
    links a table or a list of (cru, fec) or CRUs. The settings, such as `orbits`, hold for all frames.
    """
    if not 1 <= operator.index(frames) <= MAX_FRAMES:
        raise ArgumentError(f"frames is {frames}, and must be from 1 to {MAX_FRAMES}")
    plain = {"collisions": collisions, "rate": rate, "seed": seed, "zs": zs, "run": run}
    options: dict[str, str | bytes] = {name: text_of(one) for name, one in plain.items() if one is not None}
    if sectors is not None:
        options["sectors"] = selection_text("sectors", sectors)
    for name, one in {"hot_pads": hot_pads, "noisy_pads": noisy_pads, "dead_links": dead_links}.items():
        if isinstance(one, tuple) and not all(isinstance(item, Iterable) for item in one):
            raise ArgumentError(f"{name}={one} could be one item or several; give a list, such as [{one}]")
        if one is not None and (value := content_of(one) if is_table(one) else list_text(one)):
            options[name] = value
    if isinstance(gain, str | os.PathLike):
        options["gain"] = os.path.abspath(gain)
    elif gain is not None:
        options["gain"] = content_of(gain)
        gain_values = gain_values or (None if is_table(gain) else "gains")
    checked = Settings(settings)
    return SimulatedRun(frames, options, Settings({GAIN_VALUES: gain_values}, checked), checked)
