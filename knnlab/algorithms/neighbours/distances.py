"""Each metric's formula, once, for numbers and for lanes.

Kernels rank by the *total*: the distance before its final root. Totals are summed in float64
from the differences themselves, feature by feature, so large values lose nothing.
"""

from typing import Any

import numpy as np

from knnlab.algorithms.compiled.jit import inline, kernel
from knnlab.algorithms.compiled.lanes import if_equal, item
from knnlab.algorithms.neighbours.metrics import (
    ABSOLUTES,
    LARGEST,
    MISMATCHES,
    POWERS,
    SQUARES,
    Metric,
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
    formula: int, p: float, rows: np.ndarray, row: int, queries: np.ndarray, query: int, width: int
) -> float:
    total = 0.0
    for f in range(width):
        difference = item(rows, row * width + f) - item(queries, query * width + f)
        total = accumulate(formula, p, total, difference)
    return total


@kernel
def _fill_totals(
    formula: int,
    p: float,
    rows: np.ndarray,
    queries: np.ndarray,
    chosen: np.ndarray,
    out: np.ndarray,
) -> None:
    for query in range(chosen.shape[0]):
        for place in range(chosen.shape[1]):
            out[query, place] = total_between(
                formula, p, rows, chosen[query, place], queries, query, rows.shape[1]
            )


def totals_to(
    metric: Metric, rows: np.ndarray, queries: np.ndarray, chosen: np.ndarray
) -> np.ndarray:
    """The totals from each embedded query to its `chosen` (queries, k) embedded rows."""
    totals = np.empty(chosen.shape)
    _fill_totals(metric.formula, metric.p, rows, queries, np.ascontiguousarray(chosen), totals)
    return totals


def embed(metric: Metric, rows: np.ndarray) -> np.ndarray:
    """Rows as the kernels take them: C-ordered float64, and of unit length for cosine."""
    rows = np.require(rows, np.float64, ["C", "W"])
    if metric.name != "cosine":
        return rows
    length = np.sqrt((rows * rows).sum(axis=1, keepdims=True))
    # A row of zeros has no direction. It gets an axis of its own, at right angles to all others.
    return np.hstack([rows / np.where(length == 0, 1, length), length == 0])


def to_distances(metric: Metric, totals: np.ndarray) -> np.ndarray:
    """Distances, up to a constant factor, which no vote depends on."""
    if metric.name == "euclidean":
        return np.sqrt(totals)
    return totals ** (1 / metric.p) if metric.name == "minkowski" else totals
