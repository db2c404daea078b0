"""The memory of tables. Fresh pages cost as much as filling them, so a run uses a large table's again."""

import contextlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._library import Table

LARGE_BYTES = 32 << 20  # the C library reuses smaller blocks by itself
MAX_HEADROOM = 256 << 20  # for a later, larger frame; pages that are never touched cost nothing


class Lease:
    """The base of one table and all its views. When the last is gone, the block becomes the spare one."""

    def __init__(self, block: NDArray[np.uint8], size: int, spare: list[NDArray[np.uint8]]) -> None:
        self.block, self.spare = block, spare
        self.__array_interface__ = block[:size].__array_interface__

    def __del__(self) -> None:
        self.spare[:] = [self.block]


class TableMemory:
    """Keeps at most one block that no table uses."""

    def __init__(self) -> None:
        self.spare: list[NDArray[np.uint8]] = []

    def table(self, rows: int, dtype: np.dtype[Any]) -> Table:
        size = rows * dtype.itemsize
        if size < LARGE_BYTES:
            return np.empty(rows, dtype)
        block = None
        with contextlib.suppress(IndexError):  # another thread may take it first
            block = self.spare.pop()
        if block is None or not size <= len(block) <= 3 * size:
            del block
            block = np.empty(size + min(size, MAX_HEADROOM), np.uint8)
        return np.asarray(Lease(block, size, self.spare)).view(dtype)
