"""Simulated frames."""

import operator
import os
from collections.abc import Iterable, Mapping
from ctypes import byref
from typing import Any

from ._errors import ArgumentError
from ._frame import Frame
from ._library import Handle, c, call, encode, wait_for
from ._query import Selection
from ._run import Run
from ._settings import GAIN_VALUES, Settings, content_of, is_table, text_of

MAX_FRAMES = 1_000_000


class SimulatedRun(Run):
    def __init__(
        self, frames: int, options: Mapping[str, str | bytes], own: Settings, settings: Settings
    ) -> None:
        """`own` are the simulator's settings, and `settings` those of the frames."""
        self.ids = range(1, frames + 1)
        self._arguments = frames, options, own, settings
        self._settings = settings
        self._simulator = Handle("simulator")
        call(c.tpcd_simulator_new, own.handle, byref(self._simulator))
        for name, value in options.items():
            if isinstance(value, bytes):
                call(c.tpcd_simulator_set_content, self._simulator, encode(name), value, len(value))
            else:
                call(c.tpcd_simulator_set, self._simulator, encode(name), encode(value))

    def _load(self, number: int) -> Frame:
        data = Handle("input")
        wait_for(c.tpcd_simulate, self._simulator, number, byref(data))
        return Frame(data, self._settings, (SimulatedRun._load, (self, number)))

    def __repr__(self) -> str:
        return f"<tpcd.Run of {len(self)} simulated frames>"

    def __reduce__(self) -> tuple[Any, ...]:
        return SimulatedRun, self._arguments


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
    plain = {"collisions": collisions, "rate": rate, "seed": seed, "sectors": sectors, "zs": zs, "run": run}
    options: dict[str, str | bytes] = {name: text_of(one) for name, one in plain.items() if one is not None}
    for name, one in {"hot_pads": hot_pads, "noisy_pads": noisy_pads, "dead_links": dead_links}.items():
        if isinstance(one, tuple) and not all(isinstance(item, Iterable) for item in one):
            raise ArgumentError(f"{name}={one} could be one item or several; give a list, such as [{one}]")
        if one is not None and (value := content_of(one) if is_table(one) else text_of(one)):
            options[name] = value
    if isinstance(gain, str | os.PathLike):
        options["gain"] = text_of(gain)
    elif gain is not None:
        options["gain"] = content_of(gain)
        gain_values = gain_values or (None if is_table(gain) else "gains")
    checked = Settings(settings)
    return SimulatedRun(frames, options, Settings({GAIN_VALUES: gain_values}, checked), checked)
