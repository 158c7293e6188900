"""Classic KNN (the paper's Algorithm 1): rank once for the largest k, then vote for every k.

Small work runs on the plain code in this folder. Large work goes to the compiled search in _fast/,
which gives the same bytes.
"""

from collections.abc import Sequence

import numpy as np

from knnlab.core.hashing import equals_before, row_hashes
from knnlab.core.metrics import Metric
from knnlab.core.target import Target, Votes
from knnlab.knn.distances import embed, nearest, reduced_distances, true_distances, zoom_for
from knnlab.knn.vote import TieBreaker, vote_shares

# A step is one column of one pair of rows. Plain code does this many in about the time that it
# takes to load the compiled search, so a process gets so many before it switches.
PLAIN_STEPS = 5e8
_plain_steps_taken = 0.0
_PAIRS_AT_ONCE = 20_000  # So many stay in the processor's cache.


def runs_plain(queries: int, rows: int, columns: int) -> bool:
    """Count a search toward PLAIN_STEPS, and say whether it is still within them."""
    global _plain_steps_taken
    # The 5,000 pairs stand for the cost of a call, and the 20 columns for that of ranking.
    steps = (queries * rows + 5000) * (columns + 20)
    _plain_steps_taken += steps if steps < PLAIN_STEPS / 10 else PLAIN_STEPS
    return _plain_steps_taken < PLAIN_STEPS


def own_groups(count: int, groups: np.ndarray | None) -> np.ndarray | None:
    """Each row's group as a number from 0. A lone group is ignored, as it would leave no voter."""
    if groups is not None:
        names, numbers = np.unique(groups, return_inverse=True)
        if len(names) > 1:
            return numbers
    return np.arange(count) if count > 1 else None


class Knn:
    """`weights` is 'uniform' or 'distance'. Every list of `ks` rises.

    `coded` (columns,) is 0 for an ordinary column. Any other value marks a column of category
    numbers, which is measured as one 0/1 column for each category would be, times that value.
    """

    def __init__(
        self,
        metric: Metric,
        rows: np.ndarray,
        target: Target,
        weights: str = "uniform",
        coded: np.ndarray | None = None,
    ) -> None:
        self.metric, self.target, self.zoom = metric, target, zoom_for(metric, rows, coded)
        self.rows = embed(metric, rows, self.zoom)
        # Votes weigh 1 / this root of their reduced distance, or all the same if it is 0.
        self.root = metric.root if weights == "distance" else 0.0
        self.coded = coded if coded is not None and coded.any() else None
        if self.coded is not None and metric.name == "cosine":
            raise ValueError("Cosine distance needs categories as 0/1 columns.")
        self.tie_breaker = TieBreaker(self.rows, target)

    def predict(self, queries: np.ndarray, ks: Sequence[int]) -> Votes:
        return self._votes(self._embedded(queries), ks, None)

    def predict_own(
        self, ks: Sequence[int], groups: np.ndarray | None = None, judged: np.ndarray | None = None
    ) -> Votes:
        """Predict each row, or each of those `judged`, from the rows outside its group.

        With no `groups`, that is from all others. Where those are fewer than k, they all vote.
        """
        own = own_groups(len(self.rows), groups)
        asked = slice(None) if judged is None else judged
        return self._votes(self.rows[asked], ks, None if own is None else (own, own[asked]))

    def neighbours(
        self, queries: np.ndarray, k: int, ties: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """The k nearest rows' numbers and distances, both (queries, k), nearest first.

        All rows tied at the k-th distance vote, but only the earliest are listed. With `ties` all
        are, and shorter lists end in -1 at an infinite distance.
        """
        queries, k = self._embedded(queries), min(k, len(self.rows))
        if len(queries) and runs_plain(len(queries), *self.rows.shape):
            distances = self._distances(queries)
            query, row, _ = nearest(distances, k)
            found = np.full((len(queries), np.bincount(query).max()), -1)
            found[query, equals_before(query)] = row
            found = found if ties else found[:, :k]
            reduced = np.take_along_axis(distances, found, axis=1)
        else:
            from knnlab._fast.search import Search

            found, reduced = Search(self.metric, self.rows, self.coded).neighbours(queries, k, ties)
        distances = true_distances(self.metric, reduced, self.rows.shape[1]) / self.zoom
        return found, np.maximum.accumulate(np.where(found < 0, np.inf, distances), axis=1)

    def _embedded(self, queries: np.ndarray) -> np.ndarray:
        queries = embed(self.metric, queries, self.zoom)
        if queries.shape[1] != self.rows.shape[1]:
            raise ValueError("The queries and the rows differ in their number of columns.")
        return queries

    def _distances(self, queries: np.ndarray) -> np.ndarray:
        rows = np.asfortranarray(self.rows)  # A column at a time is measured fastest so.
        parts = np.array_split(queries, 1 + len(queries) * len(rows) // _PAIRS_AT_ONCE)
        return np.vstack([reduced_distances(self.metric, rows, part, self.coded) for part in parts])

    def _votes(self, queries: np.ndarray, ks: Sequence[int], groups: tuple | None) -> Votes:
        """`groups` are those of the rows and those of the queries."""
        if len(queries) and runs_plain(len(queries), *self.rows.shape):
            distances = self._distances(queries)
            if groups is not None:
                distances[groups[1][:, None] == groups[0]] = np.inf
            neighbours, winners = nearest(distances, ks[-1]), None
            shares, first_ranks = vote_shares(neighbours, self.target, ks, self.root)
        else:
            from knnlab._fast.search import Search

            search = Search(self.metric, self.rows, self.coded)
            shares, first_ranks, winners = search.votes(self.target, queries, ks, self.root, groups)
        return self.tie_breaker.votes(
            shares, first_ranks, lambda _, query: row_hashes(queries[query]), winners
        )
