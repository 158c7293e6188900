"""KNN under many weightings of the columns, which is what a feature search asks for."""

from collections.abc import Callable

import numpy as np

from knnlab.core.hashing import cell_hashes
from knnlab.core.metrics import Metric
from knnlab.core.target import Target, Votes
from knnlab.knn.classic import Knn, own_groups
from knnlab.knn.distances import embed

_MOST_PAIRS = 4e7  # Beyond this it pays to plan a search of its own for each weighting.


def weighted(rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The columns whose weight is not 0, each times its weight."""
    kept = np.flatnonzero(weights)
    return rows.take(kept, axis=1) * weights[kept]


def weighted_votes(
    metric: Metric,
    rows: np.ndarray,
    target: Target,
    weights: str,
    k: int,
    groups: np.ndarray | None = None,
    queries: np.ndarray | None = None,
    coded: np.ndarray | None = None,
) -> Callable[[np.ndarray], Votes]:
    """A function from weightings of the columns (n, columns) to KNN's votes under each.

    Weights run from 0, which leaves a column out, to 1. With no `queries`, it predicts as
    `Knn.predict_own` does. A search asks a thousand times, so this always runs compiled.
    """
    from knnlab._fast.weighted import WeightedSearch

    whole = Knn(metric, rows, target, weights, coded)
    asked = whole.rows if queries is None else embed(metric, queries, whole.zoom)
    own = own_groups(len(rows), groups) if queries is None else None
    search = WeightedSearch(metric, whole.rows, whole.coded, target, asked, own)

    def together(weightings: np.ndarray) -> Votes:
        def coins(weighting: np.ndarray, query: np.ndarray) -> np.ndarray:
            return (cell_hashes(asked[query]) * (weightings[weighting] != 0)).sum(axis=1)

        shares, first_ranks, winners = search.votes(weightings, k, whole.root)
        return whole.tie_breaker.votes(shares, first_ranks, coins, winners)

    def alone(weighting: np.ndarray) -> Votes:
        kept = None if coded is None else weighted(coded[None], weighting)[0]
        knn = Knn(metric, weighted(rows, weighting), target, weights, kept)
        if queries is None:
            return knn.predict_own([k], groups)
        return knn.predict(weighted(queries, weighting), [k])

    def one_by_one(weightings: np.ndarray) -> Votes:
        predictions, shares = zip(*map(alone, weightings), strict=True)
        return Votes(np.vstack(predictions), None if target.classes is None else np.vstack(shares))

    is_large = len(search.rows) * len(asked) > _MOST_PAIRS
    return one_by_one if is_large or metric.name == "cosine" else together
