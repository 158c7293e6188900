"""What the prefilter sees: rows and queries in tiles of 16 points, with a line for each column.

Point i is lane i % LANES of tile i // LANES. A tile's lines hold the points' *sizes* (their squared
lengths), their groups, their categories, and then their centred columns in one of three forms:

- as float32, a column to a line;
- for PAIRS, as 16-bit whole numbers, two columns to a line, which processors multiply faster.
  Each SPAN of columns begins with a line of *units*, the step between those numbers;
- for BITS, 32 columns to a line.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from knnlab._fast.distances import (
    ABSOLUTES,
    BITS,
    CUBES,
    LARGEST,
    PAIRS,
    POWERS,
    SQUARES,
    WeightedMetric,
)
from knnlab._fast.jit import inline
from knnlab._fast.lanes import LANES

SIZES, GROUPS, CATEGORIES = range(3)  # lines
SPAN = 256  # columns
TINY = 1e-17  # float32 loses the squares of values far below this
_FEWEST_PAIRED = 12  # columns


class Prefilter(NamedTuple):
    """How distances are estimated."""

    formula: int
    columns: np.ndarray  # those that it sees, categories aside
    centre: np.ndarray
    exact: bool  # whether estimates equal the distances
    projection_error: float  # on principal axes, a bound on the projection's rounding; else 0


class Points(NamedTuple):
    """The rows, or the queries."""

    values: np.ndarray
    seen: np.ndarray  # the same, or on principal axes
    groups: np.ndarray  # may be empty
    numbers: np.ndarray  # which of them stands at each place
    first_tile: int
    # Where many weightings are to be quantised: the centred columns, in float32 tiles.
    unweighted: np.ndarray = np.empty((0, 0, 0), np.float32)


class Leaves(NamedTuple):
    """The leaves of a kd-tree. With no axes no box is out of reach, which is brute force."""

    lines: np.ndarray  # the axes that the boxes span
    boxes: np.ndarray  # (leaves, axes, 2): low and high
    homes: np.ndarray  # the leaf that each place of the queries falls in


class SearchPlan(NamedTuple):
    """All that was settled for one search before it starts."""

    prefilter: Prefilter
    rows: Points
    queries: Points
    tiles: np.ndarray  # (tiles, lines, LANES)
    leaves: Leaves


# The largest size of a point, and the most that PAIRS moved one, relative to its size.
Extent = tuple[float, float]


@inline
def prefilter_formula(metric: WeightedMetric, width: int, binary: bool, tree: bool) -> int:
    """The quickest formula that is exact enough. In a tree, rows can lie too close for PAIRS."""
    if binary and metric.formula != LARGEST:
        return BITS
    if metric.formula != SQUARES and metric.formula != POWERS:
        return metric.formula
    if metric.formula == POWERS and not 1.8 < metric.p < 3:  # Take the whole power nearest to p.
        return ABSOLUTES if metric.p < 2 else CUBES
    return SQUARES if tree or width < _FEWEST_PAIRED else PAIRS


@inline
def clip_for(formula: int) -> float:
    """The largest value whose terms float32 can sum. Clipping never adds to a distance."""
    return 1e10 if formula == CUBES else 1e15


@inline
def lines_for(formula: int, width: int) -> int:
    """How many lines hold `width` columns."""
    if formula == PAIRS:
        return (width + 1) // 2 + (width + SPAN - 1) // SPAN
    return (width + 31) // 32 if formula == BITS else width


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


def tiles_in(points: np.ndarray) -> int:
    return -(-len(points) // LANES)
