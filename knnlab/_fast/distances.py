"""knn/distances.py for kernels. Each formula serves numbers and lanes alike.

Throughout this folder a *distance* is a reduced one: the distance before its final root.
"""

from typing import Any, NamedTuple

import numpy as np

from knnlab._fast.jit import inline, subroutine
from knnlab._fast.lanes import (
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
from knnlab.core.metrics import Metric

SQUARES, ABSOLUTES, LARGEST, POWERS, MISMATCHES, SIGNED_SUM = range(6)
# Only the prefilter has these: cubes, squares by 16-bit dot products, and rows of 0 and 1 as bits.
CUBES, PAIRS, BITS = range(6, 9)
FORMULAS = {
    "euclidean": SQUARES,
    "manhattan": ABSOLUTES,
    "chebyshev": LARGEST,
    "minkowski": POWERS,
    "cosine": SQUARES,
    "hamming": MISMATCHES,
}


class WeightedMetric(NamedTuple):
    """A metric over weighted columns.

    A column in `coded` holds category numbers, and stands for one 0/1 column for each category,
    times its weight in `coded_weights`. Its entry in `weights` is 0.
    """

    formula: int
    p: float
    least: float  # Smaller distances count as 0.
    weights: np.ndarray
    coded: np.ndarray
    coded_weights: np.ndarray


def weighted_metric(given: Metric, columns: int, coded: np.ndarray | None) -> WeightedMetric:
    coded = np.zeros(columns) if coded is None else coded.astype(np.float64)
    places, weights = np.flatnonzero(coded), 1.0 * (coded == 0)
    return WeightedMetric(
        FORMULAS[given.name], float(given.p), given.least, weights, places, coded[places]
    )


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


@subroutine
def reduced_distance(
    metric: WeightedMetric, rows: np.ndarray, row: int, queries: np.ndarray, query: int
) -> float:
    formula, p, least, weights, coded, coded_weights = metric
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
    return total if total >= least else 0.0


@inline
def columns_that_differ(category: Any) -> Any:
    """How many 0/1 columns set a query's category apart from another. An unseen one has none."""
    return if_below(category, 0.0, 1.0, 2.0)


@inline
def columns_in_use(metric: WeightedMetric) -> float:
    count = 0
    for f in range(len(metric.weights)):
        count += item(metric.weights, f) != 0
    return float(count)


@inline
def rounded(distance: float) -> float:
    return np.int64((np.float64(distance).view(np.int64) + 2**16) & -(2**17)).view(np.float64)
