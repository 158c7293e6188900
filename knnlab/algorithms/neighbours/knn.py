"""Classic KNN (the paper's Algorithm 1): rank once for the largest k, then vote for every k."""

from collections.abc import Callable, Sequence

import numpy as np

from knnlab.algorithms.neighbours.distances import embed, to_distances
from knnlab.algorithms.neighbours.metrics import Metric
from knnlab.algorithms.neighbours.ranking import nearest, nearest_others, weighted_search
from knnlab.algorithms.neighbours.votes import Target, Votes, count_votes, vote_weights


class Knn:
    """`weights` is 'uniform' or 'distance'. Every list of `ks` rises."""

    def __init__(
        self, metric: Metric, rows: np.ndarray, target: Target, weights: str = "uniform"
    ) -> None:
        self.metric, self.target, self.weights = metric, target, weights
        self.rows = embed(metric, rows)

    def predict(self, queries: np.ndarray, ks: Sequence[int]) -> Votes:
        found, totals = nearest(self.metric, self.rows, embed(self.metric, queries), ks[-1])
        return count_votes(found, self.target, ks, vote_weights(self.weights, self.metric, totals))

    def predict_own(self, ks: Sequence[int], groups: np.ndarray | None = None) -> Votes:
        """Predict each row from those outside its group, or with no `groups` from all others."""
        found, totals = nearest_others(self.metric, self.rows, ks[-1], groups)
        return count_votes(found, self.target, ks, vote_weights(self.weights, self.metric, totals))

    def neighbours(self, queries: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        """The nearest rows' numbers and their distances, both (queries, k)."""
        found, totals = nearest(self.metric, self.rows, embed(self.metric, queries), k)
        return found, to_distances(self.metric, totals)


def weighted_votes(
    metric: Metric,
    rows: np.ndarray,
    target: Target,
    weights: str,
    k: int,
    groups: np.ndarray | None = None,
    queries: np.ndarray | None = None,
) -> Callable[[np.ndarray], Votes]:
    """A function from weightings of the columns (n, columns) to KNN's votes under each.

    A weight of 0 leaves a column out. With no `queries`, it predicts as `Knn.predict_own` does.
    """
    rank = weighted_search(metric, rows, queries, k, groups)

    def votes(weightings: np.ndarray) -> Votes:
        found, totals = (part.reshape(-1, k) for part in rank(weightings))
        winners, shares = count_votes(found, target, [k], vote_weights(weights, metric, totals))
        assert shares is not None
        winners = winners.reshape(len(weightings), -1)
        return Votes(winners, shares.reshape(*winners.shape, -1))

    return votes
