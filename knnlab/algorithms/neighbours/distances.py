"""Each metric's formula, once, for numbers and for lanes.

Kernels rank by the *total*: the distance before its final root. Totals are summed in float64 from
the differences themselves, so large values lose nothing, and in one order on every machine.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from knnlab.algorithms.compiled.jit import inline, kernel
from knnlab.algorithms.compiled.lanes import (
    LANES,
    if_below,
    if_equal,
    item,
    largest_lane,
    load,
    load_first,
    repeated,
    sum_of_lanes,
)
from knnlab.algorithms.neighbours.metrics import (
    ABSOLUTES,
    CUBES,
    LARGEST,
    MISMATCHES,
    POWERS,
    SQUARES,
    Metric,
)


class Ruler(NamedTuple):
    """A metric over weighted columns.

    A column in `coded` holds category numbers, and stands for one 0/1 column for each category,
    times its weight in `coded_weights`. Its entry in `weights` is 0.
    """

    formula: int
    p: float
    weights: np.ndarray
    coded: np.ndarray
    coded_weights: np.ndarray


@lru_cache(16)
def _plain_ruler(formula: int, p: float, columns: int) -> Ruler:
    return Ruler(formula, float(p), np.ones(columns), np.empty(0, np.intp), np.empty(0))


def ruler_for(metric: Metric, columns: int, coded: np.ndarray | None = None) -> Ruler:
    """`coded` is 0 for an ordinary column, and its weight for a column of category numbers."""
    if coded is None:
        return _plain_ruler(metric.formula, metric.p, columns)
    given = np.asarray(coded, np.float64)
    places = np.flatnonzero(given)
    return Ruler(metric.formula, float(metric.p), np.where(given, 0.0, 1.0), places, given[places])


@inline
def accumulate(formula: int, p: float, total: Any, difference: Any) -> Any:
    if formula == SQUARES:  # eq. 1
        return total + difference * difference
    if formula == ABSOLUTES:  # eq. 2
        return total + abs(difference)
    if formula == LARGEST:
        return max(total, abs(difference))
    if formula == MISMATCHES:
        return total + if_equal(difference, 0.0, 0.0, 1.0)
    if formula == CUBES:
        return total + abs(difference) * difference * difference
    if formula == POWERS:
        size = abs(difference)
        if p != int(p):
            return total + size**p
        power = size
        for _ in range(int(p) - 1):
            power = power * size
        return total + power
    return total + difference  # eq. 2 without its bars


@inline
def total_between(
    ruler: Ruler, rows: np.ndarray, row: int, queries: np.ndarray, query: int
) -> float:
    formula, p, weights, coded, coded_weights = ruler
    width = len(weights)
    x, q, parts = row * width, query * width, repeated(0.0)
    for f in range(0, width, LANES):
        left = width - f
        if left >= LANES:
            gaps = (load(rows, x + f) - load(queries, q + f)) * load(weights, f)
        else:
            gaps = load_first(rows, x + f, left) - load_first(queries, q + f, left)
            gaps = gaps * load_first(weights, f, left)
        parts = accumulate(formula, p, parts, gaps)
    total = largest_lane(parts) if formula == LARGEST else sum_of_lanes(parts)
    for i in range(len(coded)):
        category = item(queries, q + item(coded, i))
        if item(rows, x + item(coded, i)) != category:
            for _ in range(int(columns_that_differ(category))):
                total = accumulate(formula, p, total, item(coded_weights, i))
    return total


@inline
def columns_that_differ(category: Any) -> Any:
    """How many 0/1 columns set a query's category apart from another. An unseen one has none."""
    return if_below(category, 0.0, 1.0, 2.0)


@inline
def columns_in_use(ruler: Ruler) -> float:
    count = 0
    for f in range(len(ruler.weights)):
        count += item(ruler.weights, f) != 0
    return float(count)


@inline
def rounded(total: float) -> float:
    """To 36 bits, about 11 digits, so that distances which scaling has rounded apart still tie."""
    return np.int64((np.float64(total).view(np.int64) + 2**16) & -(2**17)).view(np.float64)


@kernel
def _fill_totals(
    ruler: Ruler, rows: np.ndarray, queries: np.ndarray, chosen: np.ndarray, out: np.ndarray
) -> None:
    for query in range(chosen.shape[0]):
        for place in range(chosen.shape[1]):
            out[query, place] = total_between(ruler, rows, chosen[query, place], queries, query)


def distances_to(
    metric: Metric, ruler: Ruler, rows: np.ndarray, queries: np.ndarray, chosen: np.ndarray
) -> np.ndarray:
    """The distances from each embedded query to its `chosen` (queries, k) embedded rows."""
    totals = np.empty(chosen.shape)
    _fill_totals(ruler, rows, queries, np.ascontiguousarray(chosen), totals)
    if metric.name == "cosine":
        return totals / 2
    if metric.name == "hamming":
        return totals / rows.shape[1]
    return totals ** (1 / metric.root)


def embed(metric: Metric, rows: np.ndarray) -> np.ndarray:
    """Rows as the kernels take them: C-ordered float64, and of unit length for cosine."""
    rows = np.ascontiguousarray(rows, np.float64)
    if not rows.flags.writeable:  # which would compile every kernel again
        rows = rows.copy()
    if metric.name != "cosine":
        return rows
    length = np.sqrt((rows * rows).sum(axis=1, keepdims=True))
    # A row of zeros has no direction. It gets an axis of its own, at right angles to all others.
    return np.hstack([rows / np.where(length == 0, 1, length), length == 0])
