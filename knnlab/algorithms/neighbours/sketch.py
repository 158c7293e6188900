"""Choosing what the screen sees, and in which order. The choice never changes a result."""

from functools import lru_cache

import numpy as np

from knnlab.algorithms.compiled.jit import inline, kernel, one_signature
from knnlab.algorithms.compiled.lanes import LANES, item, put
from knnlab.algorithms.neighbours.axes import on_few_axes
from knnlab.algorithms.neighbours.distances import Ruler
from knnlab.algorithms.neighbours.layout import (
    CATEGORIES,
    Extent,
    Leaves,
    Screen,
    Side,
    Sketch,
    clip_for,
    lines_for,
    screen_formula,
)
from knnlab.algorithms.neighbours.metrics import MISMATCHES, POWERS, SQUARES
from knnlab.algorithms.neighbours.narrowing import narrow
from knnlab.algorithms.neighbours.scratch import tiles_for
from knnlab.algorithms.neighbours.tree import boxes_of, kd_order, tree_axes
from knnlab.algorithms.parallel import each, shared_blocks

NONE = np.empty(0, np.intp)
NO_GROUPS = NONE, NONE
NO_TREE = Leaves(NONE, np.empty((0, 0, 2), np.float32), NONE)
_narrow = one_signature(narrow)


@lru_cache(16)
def counting(count: int) -> np.ndarray:
    """0, 1, 2 and so on. Callers share it, and must not change it."""
    return np.arange(count)


@inline
def is_binary(values: np.ndarray) -> bool:
    for start in range(0, values.size, 256):
        others = 0
        for i in range(start, min(start + 256, values.size)):
            others += (item(values, i) != 0) & (item(values, i) != 1)
        if others:
            return False
    return True


@kernel
def _find_centre(rows: np.ndarray, queries: np.ndarray, centre: np.ndarray) -> bool:
    """Returns whether all values are 0 or 1, and so lie either side of a `centre` of a half.

    Other data gets a point among the rows, which sharpens the screen: the median of three means of
    four rows, so that one outlier cannot move it.
    """
    binary, width = is_binary(rows) and is_binary(queries), len(centre)
    for f in range(width):
        a = b = c = 0.0
        for i in range(0, 12, 3):
            a += item(rows, i * len(rows) // 12 * width + f)
            b += item(rows, (i + 1) * len(rows) // 12 * width + f)
            c += item(rows, (i + 2) * len(rows) // 12 * width + f)
        put(centre, f, 0.5 if binary else min(max(a, min(b, c)), max(b, c)) / 4)
    return binary


def _stay_apart(rows: np.ndarray, queries: np.ndarray) -> bool:
    """Whether the values that differ in a column still do in float32."""
    wide = np.sort(np.vstack([rows, queries]), axis=0)
    slim = wide.clip(-clip_for(MISMATCHES), clip_for(MISMATCHES)).astype(np.float32)
    return np.array_equal(wide[1:] == wide[:-1], slim[1:] == slim[:-1])


def look_over(ruler: Ruler, rows: np.ndarray, queries: np.ndarray) -> tuple[np.ndarray, bool, bool]:
    """A centre, whether all values are 0 or 1, and whether estimates will equal the totals."""
    centre = np.empty(rows.shape[1])
    binary = _find_centre(rows, queries, centre)
    if len(ruler.coded):
        return centre, False, False
    worth_a_sort = ruler.formula == MISMATCHES and not binary and len(queries) >= LANES
    if worth_a_sort and _stay_apart(rows, queries):
        return np.zeros(len(centre)), False, True
    return centre, binary, binary


def tiles_in(points: np.ndarray) -> int:
    return -(-len(points) // LANES)


def sketch(
    ruler: Ruler,
    rows: np.ndarray,
    queries: np.ndarray,
    groups: tuple[np.ndarray, np.ndarray],
    k: int,
) -> tuple[Sketch, Extent]:
    """`groups` holds the rows' and the queries'."""
    (centre, binary, exact), coded = look_over(ruler, rows, queries), len(ruler.coded)
    seen_rows, seen_queries, lost = rows, queries, 0.0
    may_turn = ruler.formula in (SQUARES, POWERS) and not (binary or coded)
    if may_turn and (turned := on_few_axes(rows, queries, centre, k)):
        lost = 1e-12 * float(((queries - centre) ** 2).sum(axis=1).max()) + 1e-300
        (seen_rows, seen_queries), centre = turned, np.zeros(turned[0].shape[1])
    columns = np.flatnonzero(ruler.weights) if coded else counting(len(centre))

    row_order, query_order, axes = counting(len(rows)), counting(len(queries)), NONE
    if not binary and ruler.formula != MISMATCHES:
        axes = tree_axes(seen_rows, columns, len(queries))
    if len(axes):
        spanned = columns[axes]
        row_order, homes = kd_order(seen_rows.take(spanned, 1), seen_queries.take(spanned, 1))
        query_order = homes.argsort(kind="stable")

    screened = ruler._replace(formula=SQUARES) if lost else ruler
    formula = screen_formula(screened, len(columns), binary, len(axes) > 0)
    height, row_tiles = CATEGORIES + coded + lines_for(formula, len(columns)), tiles_in(rows)
    drawn = Sketch(
        Screen(formula, columns, centre, exact, lost),
        Side(rows, seen_rows, groups[0], row_order, 0),
        Side(queries, seen_queries, groups[1], query_order, row_tiles),
        tiles_for(row_tiles + tiles_in(queries), height),
        NO_TREE,
    )
    parts = shared_blocks(len(drawn.tiles), 5 * LANES * (len(columns) + 8))
    extents = each(lambda part: _narrow(ruler, drawn, part.start, part.stop), parts)
    extent = extents[0] if len(parts) == 1 else tuple(map(max, *extents))
    if len(axes):
        lines = CATEGORIES + coded + axes
        leaves = Leaves(lines, boxes_of(drawn.tiles[:row_tiles], lines), homes[query_order])
        return drawn._replace(leaves=leaves), extent
    return drawn, extent
