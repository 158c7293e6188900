"""Finding identical rows, by a hash of their values."""

from functools import lru_cache

import numpy as np

from knnlab.algorithms.compiled.jit import kernel
from knnlab.algorithms.compiled.lanes import item
from knnlab.algorithms.draws import branch

_SAMPLE = 256


@kernel
def _fill_keys(rows: np.ndarray, keys: np.ndarray) -> None:
    for row in range(len(rows)):
        key = np.uint64(0)
        for f in range(rows.shape[1]):
            value = item(rows, row * rows.shape[1] + f) + 0.0  # adding 0 turns -0 into 0
            key += branch(np.float64(value).view(np.uint64), f)
        keys[row] = key


def cell_keys(rows: np.ndarray) -> np.ndarray:
    """The terms (rows, columns) that `row_keys` adds up."""
    return branch((rows + 0.0).view(np.uint64), np.arange(rows.shape[1]))


def row_keys(rows: np.ndarray) -> np.ndarray:
    """64 bits for each row, which depend on its values alone."""
    keys = np.empty(len(rows), np.uint64)
    _fill_keys(rows, keys)
    return keys


def equals_before(ordered: np.ndarray) -> np.ndarray:
    """For each of these sorted values, how many equal ones precede it."""
    return np.arange(len(ordered)) - np.searchsorted(ordered, ordered)


@lru_cache(16)
def _sample(count: int) -> np.ndarray:
    return np.random.default_rng(0).choice(count, _SAMPLE + count // 500, False)


def has_many_copies(rows: np.ndarray) -> bool:
    """Whether the average row seems to have ten copies or more, judged by a sample."""
    if len(rows) < 2 * _SAMPLE:
        return False
    sample = _sample(len(rows))
    for columns in sorted({min(16, rows.shape[1]), rows.shape[1]}):  # a few may settle it
        keys = np.sort(row_keys(rows[:, :columns][sample]))
        if 2 * equals_before(keys).sum() * len(rows) < 10 * len(sample) ** 2:
            return False
    return True


def copy_numbers(rows: np.ndarray, seed: int = 0) -> np.ndarray:
    """One number from 0 for each distinct row. Their order is random, but for given values and
    `seed` it is the same however the rows are ordered."""
    _, firsts, numbers = np.unique(
        branch(row_keys(rows) ^ np.uint64(seed), 0), return_index=True, return_inverse=True
    )
    if len(firsts) < len(rows) and not np.array_equal(rows[firsts[numbers]], rows):
        return np.unique(rows, axis=0, return_inverse=True)[1]  # two rows share a hash
    return numbers


def first_copies(numbers: np.ndarray, most: int) -> np.ndarray:
    """The first `most` rows of each copy number, in the order of those numbers."""
    order = np.argsort(numbers, kind="stable")
    return order[equals_before(numbers[order]) < most]
