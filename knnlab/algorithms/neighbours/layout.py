"""What the screen sees: rows and queries in tiles of 16 points, with a line for each column.

Point i of a side is lane i % LANES of its tile i // LANES. A tile's lines hold the points' sizes,
their groups, their categories, and then their centred columns in one of three forms:

- as float32, a column to a line;
- for PAIRS, as 16-bit whole numbers, two columns to a line, which processors multiply faster.
  Each SPAN of columns begins with a line of *units*, the step between those numbers;
- for BITS, 32 columns to a line.
"""

from typing import NamedTuple

import numpy as np

from knnlab.algorithms.compiled.jit import inline
from knnlab.algorithms.neighbours.distances import Ruler
from knnlab.algorithms.neighbours.metrics import (
    ABSOLUTES,
    BITS,
    CUBES,
    LARGEST,
    PAIRS,
    POWERS,
    SQUARES,
)

SIZES, GROUPS, CATEGORIES = range(3)  # lines
SPAN = 256  # columns
TINY = 1e-17  # float32 loses the squares of values far below this
_FEWEST_PAIRED = 12  # columns


class Screen(NamedTuple):
    formula: int
    columns: np.ndarray  # those that it sees, categories aside
    centre: np.ndarray
    exact: bool  # whether estimates equal the totals
    lost: float  # on principal axes, a bound on the projection's rounding; else 0


class Side(NamedTuple):
    """The rows, or the queries."""

    values: np.ndarray
    seen: np.ndarray  # the same, or on principal axes
    groups: np.ndarray  # may be empty
    numbers: np.ndarray  # which of them stands at each place
    first_tile: int
    # Where many weightings are to be narrowed: the centred columns, in float32 tiles.
    unweighted: np.ndarray = np.empty((0, 0, 0), np.float32)


class Leaves(NamedTuple):
    """A kd-tree's. Brute force is the case with no axes, in which no box is ever out of reach."""

    lines: np.ndarray  # the axes that the boxes span
    boxes: np.ndarray  # (leaves, axes, 2): low and high
    homes: np.ndarray  # the leaf that each place of the queries falls in


class Sketch(NamedTuple):
    screen: Screen
    rows: Side
    queries: Side
    tiles: np.ndarray  # (tiles, lines, LANES)
    leaves: Leaves


Extent = tuple[float, float]  # the largest size, and the most that PAIRS moved a point for its size


@inline
def screen_formula(ruler: Ruler, width: int, binary: bool, tree: bool) -> int:
    """A tree's neighbours can be too close together for PAIRS."""
    if binary and ruler.formula != LARGEST:
        return BITS
    if ruler.formula != SQUARES and ruler.formula != POWERS:
        return ruler.formula
    if ruler.formula == POWERS and not 1.8 < ruler.p < 3:  # the whole power that bounds p best
        return ABSOLUTES if ruler.p < 2 else CUBES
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
