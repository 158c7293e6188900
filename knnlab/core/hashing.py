"""Random numbers by address (SplitMix64), and the hashes that tell identical rows.

Draw n of a stream needs no earlier draw. So it depends on neither the thread nor on which other
draws were skipped.
"""

from typing import Any

import numpy as np

from knnlab.core.parallel import each

_GAMMA, _MIX_1, _MIX_2 = np.array(
    [0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB], np.uint64
)
_CELLS_AT_ONCE = 50_000  # So many stay in the processor's cache.


def branch(stream: Any, n: Any) -> Any:
    """The n-th 64-bit output of a stream, which can itself serve as a stream."""
    z = stream + _GAMMA * (np.uint64(n) + np.uint64(1))
    z ^= z >> np.uint64(30)
    z *= _MIX_1
    z ^= z >> np.uint64(27)
    z *= _MIX_2
    return z ^ (z >> np.uint64(31))


def uniform(stream: Any, n: int) -> float:
    """The n-th draw of a stream, in [0, 1)."""
    return np.int64(branch(stream, n) >> np.uint64(11)) * 2.0**-53


def cell_hashes(rows: np.ndarray) -> np.ndarray:
    """64 bits for each value in its column. Adding 0.0 makes -0 and 0 the same."""
    return branch((rows + 0.0).view(np.uint64), np.arange(rows.shape[1]))


def row_hashes(rows: np.ndarray) -> np.ndarray:
    """64 bits for each row. Among a million different rows, two share them once in 4·10⁷ tables."""
    parts = np.array_split(rows, 1 + rows.size // _CELLS_AT_ONCE)
    return np.concatenate(each(lambda part: np.einsum("rc->r", cell_hashes(part)), parts))


def by_appearance(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A number from 0 for each key, in order of first appearance, and where each first stands.

    Classes that are numbered so carry no trace of their names.
    """
    _, firsts, numbers = np.unique(keys, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[numbers], np.sort(firsts)


def copy_numbers(rows: np.ndarray, seed: int = 0) -> np.ndarray:
    """A number from 0 for each row, which its copies share.

    The numbers are drawn from the values and the seed, so the order of the rows has no part.
    """
    keys = branch(row_hashes(rows) ^ np.uint64(seed), 0)
    return np.unique(keys, return_inverse=True)[1]


def equals_before(ordered: np.ndarray) -> np.ndarray:
    """For each of these sorted values, how many equal ones precede it."""
    return np.arange(len(ordered)) - np.searchsorted(ordered, ordered)


def first_copies(numbers: np.ndarray, most: int) -> np.ndarray:
    """The first `most` rows of each copy number, in the order of those numbers."""
    order = np.argsort(numbers, kind="stable")
    return order[equals_before(numbers[order]) < most]
