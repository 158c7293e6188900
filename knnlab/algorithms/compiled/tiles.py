"""The memory layout that lanes need: rows side by side, on cache-line boundaries."""

import math
from typing import Any

import numpy as np

from knnlab.algorithms.compiled.lanes import LANES


def aligned(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    """An empty array that starts on a 64-byte boundary."""
    size = math.prod(shape)
    spare: np.ndarray = np.empty(size + 16, dtype)
    start = -spare.ctypes.data % 64 // spare.itemsize
    return spare[start : start + size].reshape(shape)


def round_up(number: int, step: int) -> int:
    return -(-number // step) * step


def padded(numbers: np.ndarray, step: int) -> np.ndarray:
    """With the last one repeated, up to a multiple of `step`."""
    return numbers.take(np.arange(round_up(len(numbers), step)), mode="clip")


def tiled(rows: np.ndarray) -> np.ndarray:
    """(tiles, columns, LANES), from a multiple of LANES rows."""
    tiles = aligned((len(rows) // LANES, rows.shape[1], LANES), rows.dtype)
    tiles[...] = rows.reshape(len(tiles), LANES, -1).transpose(0, 2, 1)
    return tiles
