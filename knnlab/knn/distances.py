"""Distances between rows (the paper's eqs. 1 and 2), and each query's nearest rows.

Rows are ranked by the *reduced distance*, which is the distance before its final root.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from knnlab.core.metrics import Metric

_PARTIAL_SUMS, _SAMPLED_CELLS = 16, 50_000


class Neighbours(NamedTuple):
    """An entry for each query and each row that votes on it, by query and then nearest first."""

    query: np.ndarray
    row: np.ndarray
    distance: np.ndarray  # reduced, and rounded


def zoom_for(metric: Metric, rows: np.ndarray, coded: np.ndarray | None = None) -> float:
    """A power of two by which to multiply rows that are so small that their powers would be 0.

    It rounds nothing, and so changes no ranking. It is 1 for any ordinary data.
    """
    sizes = np.abs(rows[:: 1 + rows.size // _SAMPLED_CELLS]).max(axis=0, initial=0)
    smallest = sizes[sizes > 0].min(initial=1)
    if metric.root == 1 or smallest**metric.root > 1e-100 or (coded is not None and coded.any()):
        return 1.0
    room = 200 / metric.root * math.log2(10) - math.log2(np.abs(rows).max())
    return 2.0 ** math.floor(min(-math.log2(smallest), max(room, 0), 1000))


def embed(metric: Metric, rows: np.ndarray, zoom: float = 1.0) -> np.ndarray:
    """Rows as they are measured: in float64, zoomed, and for cosine distance of unit length."""
    rows = np.require(rows, np.float64, ["C_CONTIGUOUS", "WRITEABLE"])
    if zoom != 1:
        farthest = 1e290 ** (1 / metric.root) / zoom  # The powers of larger values would overflow.
        return rows.clip(-farthest, farthest) * zoom
    if metric.name != "cosine":
        return rows
    # Dividing by the largest value first makes multiples of a row equal, and tiny rows ordinary.
    largest = np.abs(rows).max(axis=1, keepdims=True)
    rows = rows / np.where(largest == 0, 1, largest)
    # A row of zeros has no direction. It gets an axis of its own, at right angles to all others.
    rows = np.hstack([rows, largest == 0])
    return rows / np.sqrt((rows * rows).sum(axis=1, keepdims=True))


def term(metric: Metric, difference: Any) -> Any:
    """What one column adds to a reduced distance."""
    if metric.name in ("euclidean", "cosine"):
        return difference * difference  # eq. 1
    if metric.name in ("manhattan", "chebyshev"):
        return abs(difference)  # eq. 2
    if metric.name == "hamming":
        return 1.0 * (difference != 0)
    if metric.p % 1:
        return np.float_power(abs(difference), metric.p)
    return math.prod([abs(difference)] * int(metric.p))


def reduced_distances(
    metric: Metric, rows: np.ndarray, queries: np.ndarray, coded: np.ndarray | None = None
) -> np.ndarray:
    """(queries, rows), from `rows` (rows, columns), or from each query's own (queries, rows,
    columns). `coded` marks the columns of category numbers, as `Knn` describes.
    """
    add = np.maximum if metric.name == "chebyshev" else np.add
    coded = np.zeros(rows.shape[-1]) if coded is None else coded
    # The order of a sum decides its last bit. We add as the compiled search does, which keeps
    # 16 sums at once and then adds their halves.
    sums: list[Any] = [0.0] * _PARTIAL_SUMS
    for column in np.flatnonzero(coded == 0):
        difference = rows[..., column] - queries[:, column, None]
        sums[column % _PARTIAL_SUMS] = add(sums[column % _PARTIAL_SUMS], term(metric, difference))
    while len(sums) > 1:
        sums = list(map(add, sums[: len(sums) // 2], sums[len(sums) // 2 :]))

    (distances,) = sums
    for column in np.flatnonzero(coded):
        # Two categories differ in two 0/1 columns. A category that training lacks has no column.
        category, step = queries[:, column, None], term(metric, coded[column])
        differs = rows[..., column] != category
        distances = add(add(distances, step * differs), step * (differs & (category >= 0)))
    return np.where(distances < metric.least, 0, distances) if metric.least else distances


def true_distances(metric: Metric, reduced: np.ndarray, columns: int) -> np.ndarray:
    if metric.name == "cosine":
        return reduced / 2
    if metric.name == "hamming":
        return reduced / columns
    return reduced ** (1 / metric.root)


def rounded(distances: np.ndarray) -> np.ndarray:
    """To 36 bits, about 11 digits, so that distances which scaling has rounded apart still tie."""
    return ((distances.view(np.int64) + 2**16) & -(2**17)).view(np.float64)


def nearest(distances: np.ndarray, k: int) -> Neighbours:
    """The k nearest rows and all that tie with the k-th. An infinite distance bars a row."""
    distances, k = rounded(distances), min(k, distances.shape[1])
    kth = np.partition(distances, k - 1, axis=1)[:, k - 1, None]
    query, row = np.nonzero((distances <= kth) & (distances < np.inf))
    order = np.lexsort((distances[query, row], query))
    query, row = query[order], row[order]
    return Neighbours(query, row, distances[query, row])
