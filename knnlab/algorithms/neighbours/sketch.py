"""Choosing what the screen sees, and in which order. The choice never changes a result."""

from functools import lru_cache

import numpy as np

from knnlab.algorithms.compiled.jit import one_signature
from knnlab.algorithms.compiled.lanes import LANES
from knnlab.algorithms.neighbours.axes import on_few_axes
from knnlab.algorithms.neighbours.centring import look_over
from knnlab.algorithms.neighbours.distances import Ruler
from knnlab.algorithms.neighbours.layout import (
    CATEGORIES,
    Extent,
    Leaves,
    Screen,
    Side,
    Sketch,
    lines_for,
    screen_formula,
)
from knnlab.algorithms.neighbours.metrics import MISMATCHES, POWERS, SQUARES
from knnlab.algorithms.neighbours.narrowing import narrow
from knnlab.algorithms.neighbours.scratch import tiles_for
from knnlab.algorithms.neighbours.tree import boxes_of, kd_order, tree_axes
from knnlab.algorithms.parallel import each, shared_blocks

Groups = tuple[np.ndarray, np.ndarray]  # the rows' and the queries'; no row votes in its own
NONE = np.empty(0, np.intp)
NO_GROUPS = NONE, NONE
NO_TREE = Leaves(NONE, np.empty((0, 0, 2), np.float32), NONE)
_narrow = one_signature(narrow)


@lru_cache(16)
def counting(count: int) -> np.ndarray:
    """0, 1, 2 and so on. Callers share it, and must not change it."""
    return np.arange(count)


def tiles_in(points: np.ndarray) -> int:
    return -(-len(points) // LANES)


def _narrowed(ruler: Ruler, drawn: Sketch) -> Extent:
    parts = shared_blocks(len(drawn.tiles), 5 * LANES * (len(drawn.screen.columns) + 8))
    extents = each(lambda part: _narrow(ruler, drawn, part.start, part.stop), parts)
    sizes, moves = zip(*extents, strict=True)
    return max(sizes), max(moves)


def sketch(
    ruler: Ruler, rows: np.ndarray, queries: np.ndarray, groups: Groups, k: int
) -> tuple[Sketch, Extent]:
    centre, binary, exact = look_over(ruler, rows, queries)
    coded = len(ruler.coded)

    # The columns, or a few principal axes, on which only squares can be compared.
    seen_rows, seen_queries, screened, lost = rows, queries, ruler, 0.0
    may_turn = ruler.formula in (SQUARES, POWERS) and not (binary or coded)
    if may_turn and (turned := on_few_axes(rows, queries, centre, k)):
        lost = 1e-12 * float(((queries - centre) ** 2).sum(axis=1).max()) + 1e-300
        seen_rows, seen_queries = turned
        screened, centre = ruler._replace(formula=SQUARES), np.zeros(seen_rows.shape[1])
    columns = np.flatnonzero(ruler.weights) if coded else counting(len(centre))

    # The points in their own order, or leaf by leaf.
    row_order, query_order, axes = counting(len(rows)), counting(len(queries)), NONE
    if not binary and ruler.formula != MISMATCHES:
        axes = tree_axes(seen_rows, columns, len(queries))
    if len(axes):
        spanned = columns[axes]
        row_order, homes = kd_order(seen_rows.take(spanned, 1), seen_queries.take(spanned, 1))
        query_order = homes.argsort(kind="stable")

    formula = screen_formula(screened, len(columns), binary, len(axes) > 0)
    height, row_tiles = CATEGORIES + coded + lines_for(formula, len(columns)), tiles_in(rows)
    drawn = Sketch(
        Screen(formula, columns, centre, exact, lost),
        Side(rows, seen_rows, groups[0], row_order, 0),
        Side(queries, seen_queries, groups[1], query_order, row_tiles),
        tiles_for(row_tiles + tiles_in(queries), height),
        NO_TREE,
    )
    extent = _narrowed(ruler, drawn)
    if len(axes):
        lines = CATEGORIES + coded + axes
        leaves = Leaves(lines, boxes_of(drawn.tiles[:row_tiles], lines), homes[query_order])
        return drawn._replace(leaves=leaves), extent
    return drawn, extent
