"""The memory layout that lanes need: rows side by side, on cache-line boundaries."""

import math

import numpy as np


def aligned(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    """An empty array that starts on a 64-byte boundary."""
    size = math.prod(shape)
    spare: np.ndarray = np.empty(size + 16, dtype)
    start = -spare.ctypes.data % 64 // spare.itemsize
    return spare[start : start + size].reshape(shape)


def round_up(number: int, step: int) -> int:
    return -(-number // step) * step
