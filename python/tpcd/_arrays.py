"""From arrays to arrays."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.recfunctions import repack_fields

from ._errors import ArgumentError
from ._frame import Frame
from ._library import Table
from ._query import Selection
from ._reading import open
from ._run import Run
from ._settings import QUERY_OPTIONS, key_of
from ._tables import array_of

SECTORS = 36
PLACE_COLUMNS = ["sector", "row", "pad", "cru", "fec", "channel", "local_x", "local_y", "x", "y"]


def open_table(table: object, keywords: dict[str, Any]) -> Run:
    """Takes out of the keywords those that bear on reading."""
    names = [name for name in keywords if name not in QUERY_OPTIONS and key_of(name).startswith("frame.")]
    framing = {name: keywords.pop(name) for name in names}
    return open(array_of(table), **framing)


def of_all_frames(method: Callable[..., Table], table: object, keywords: dict[str, Any]) -> Table:
    parts = [method(frame, **keywords) for frame in open_table(table, keywords)]
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def cluster(digits: object, /, **keywords: object) -> Table:
    """`Frame.clusters` of every frame in a table of digits. Give `orbits` unless the frames have 32."""
    return of_all_frames(Frame.clusters, digits, keywords)


def seed(clusters: object, /, **keywords: object) -> Table:
    """`Frame.links` of every frame in a table of clusters. Give `orbits` unless the frames have 32."""
    return of_all_frames(Frame.links, clusters, keywords)


def compress(clusters: object, /, **keywords: Any) -> bytes:
    """`Frame.compress` of the one frame in a table of clusters. Give `orbits` unless it has 32."""
    run = open_table(clusters, keywords)
    if len(run) > 1:
        raise ArgumentError(
            f"the array has {len(run)} frames, and a CTF holds one; tpcd.write stores several"
        )
    return run[0].compress(**keywords)


def geometry(sectors: Selection = None) -> Table:
    """A row for each pad, by sector, row and pad: its CRU, FEC and channel, and its position in cm."""
    # The table of pads lists all pads of each sector that has a digit.
    digits = {"sector": range(SECTORS), "row": 0, "pad": 0, "time": 0, "charge": 1}
    pads: Table = repack_fields(open(digits, orbits=1)[0].pads(sectors=sectors)[PLACE_COLUMNS])
    return pads
