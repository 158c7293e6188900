"""Choosing what the prefilter sees, and in which order. The choice never changes a result."""

import numpy as np

from knnlab._fast.axes import on_few_axes
from knnlab._fast.distances import MISMATCHES, POWERS, SQUARES, WeightedMetric
from knnlab._fast.jit import inline, kernel
from knnlab._fast.lanes import LANES, item
from knnlab._fast.layout import (
    CATEGORIES,
    Extent,
    Leaves,
    Points,
    Prefilter,
    SearchPlan,
    aligned,
    clip_for,
    lines_for,
    prefilter_formula,
    tiles_in,
)
from knnlab._fast.quantise import quantise
from knnlab._fast.tree import boxes_of, kd_order, tree_axes
from knnlab.core.parallel import each, shared_blocks

# The groups of the rows and of the queries. No row votes on a query of its own group.
Groups = tuple[np.ndarray, np.ndarray]
NONE = np.empty(0, np.intp)
NO_GROUPS = NONE, NONE
NO_TREE = Leaves(NONE, np.empty((0, 0, 2), np.float32), NONE)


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
def _all_binary(values: np.ndarray) -> bool:
    return is_binary(values)


def _stay_apart(rows: np.ndarray, queries: np.ndarray) -> bool:
    """Whether the values that differ in a column still do in float32."""
    wide = np.sort(np.vstack([rows, queries]), axis=0)
    slim = wide.clip(-clip_for(MISMATCHES), clip_for(MISMATCHES)).astype(np.float32)
    return np.array_equal(wide[1:] == wide[:-1], slim[1:] == slim[:-1])


def find_centre(
    metric: WeightedMetric, rows: np.ndarray, queries: np.ndarray
) -> tuple[np.ndarray, bool, bool]:
    """A centre, whether all values are 0 or 1, and whether estimates will be exact.

    Rounding errors grow with the distance from the centre. So it is the median of three means of
    four rows, which lies among the rows and which one outlier cannot move.
    """
    width, has_codes = rows.shape[1], len(metric.coded) > 0
    if not has_codes and _all_binary(rows) and _all_binary(queries):
        return np.full(width, 0.5), True, True
    worth_a_sort = metric.formula == MISMATCHES and not has_codes and len(queries) >= LANES
    if worth_a_sort and _stay_apart(rows, queries):
        return np.zeros(width), False, True
    means = rows[np.arange(12) * len(rows) // 12].reshape(4, 3, width).mean(axis=0)
    return np.sort(means, axis=0)[1], False, False


def _quantised(metric: WeightedMetric, plan: SearchPlan) -> Extent:
    parts = shared_blocks(len(plan.tiles), 5 * LANES * (len(plan.prefilter.columns) + 8))
    extents = each(lambda part: quantise(metric, plan, part.start, part.stop), parts)
    sizes, moves = zip(*extents, strict=True)
    return max(sizes), max(moves)


def plan_search(
    metric: WeightedMetric, rows: np.ndarray, queries: np.ndarray, groups: Groups, k: int
) -> tuple[SearchPlan, Extent]:
    centre, binary, exact = find_centre(metric, rows, queries)
    coded = len(metric.coded)

    # It sees the columns, or else a few principal axes. On those, only squares can be compared.
    seen_rows, seen_queries, estimated, projection_error = rows, queries, metric, 0.0
    may_turn = metric.formula in (SQUARES, POWERS) and not (binary or coded)
    if may_turn and (turned := on_few_axes(rows, queries, centre, k)):
        projection_error = 1e-12 * float(((queries - centre) ** 2).sum(axis=1).max()) + 1e-300
        seen_rows, seen_queries = turned
        estimated, centre = metric._replace(formula=SQUARES), np.zeros(seen_rows.shape[1])
    columns = np.flatnonzero(metric.weights) if coded else np.arange(len(centre))

    # The points stand in their own order, or else leaf by leaf of a tree.
    row_order, query_order, axes = np.arange(len(rows)), np.arange(len(queries)), NONE
    if not binary and metric.formula != MISMATCHES:
        axes = tree_axes(seen_rows, columns, len(queries))
    if len(axes):
        spanned = columns[axes]
        row_order, homes = kd_order(seen_rows.take(spanned, 1), seen_queries.take(spanned, 1))
        query_order = homes.argsort(kind="stable")

    formula = prefilter_formula(estimated, len(columns), binary, len(axes) > 0)
    height, row_tiles = CATEGORIES + coded + lines_for(formula, len(columns)), tiles_in(rows)
    plan = SearchPlan(
        Prefilter(formula, columns, centre, exact, projection_error),
        Points(rows, seen_rows, groups[0], row_order, 0),
        Points(queries, seen_queries, groups[1], query_order, row_tiles),
        aligned((row_tiles + tiles_in(queries), height, LANES), np.float32),
        NO_TREE,
    )
    extent = _quantised(metric, plan)
    if len(axes):
        lines = CATEGORIES + coded + axes
        leaves = Leaves(lines, boxes_of(plan.tiles[:row_tiles], lines), homes[query_order])
        return plan._replace(leaves=leaves), extent
    return plan, extent
