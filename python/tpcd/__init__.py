"""Decodes, clusters and compresses the data of the ALICE TPC.

    for frame in tpcd.open("run.tf"):
        clusters = frame.clusters(qmax_cutoff=5, positions=True)

Tables are structured numpy arrays with the columns of `tpcd convert`. Settings are keyword arguments.
"""

from ._arrays import cluster, compress, geometry, seed
from ._daemon import Daemon
from ._errors import ArgumentError, DataError, DataWarning, EngineError, Error, FileError, LimitError
from ._frame import Frame
from ._library import Table, version
from ._reading import open
from ._run import Run
from ._simulation import simulate
from ._writing import write

__version__ = version()

__all__ = [
    "ArgumentError",
    "Daemon",
    "DataError",
    "DataWarning",
    "EngineError",
    "Error",
    "FileError",
    "Frame",
    "LimitError",
    "Run",
    "Table",
    "cluster",
    "compress",
    "geometry",
    "open",
    "seed",
    "simulate",
    "write",
]
