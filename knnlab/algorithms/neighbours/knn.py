"""Classic KNN (the paper's Algorithm 1): rank once for the largest k, then vote for every k."""

from collections.abc import Callable, Sequence

import numpy as np

from knnlab.algorithms.neighbours.copies import copy_numbers, first_copies, has_many_copies
from knnlab.algorithms.neighbours.distances import distances_to, embed, ruler_for
from knnlab.algorithms.neighbours.metrics import Metric
from knnlab.algorithms.neighbours.search import search
from knnlab.algorithms.neighbours.sketch import NO_GROUPS, Groups
from knnlab.algorithms.neighbours.target import Target, Votes
from knnlab.algorithms.neighbours.voters import Voters, enrol, with_coins
from knnlab.algorithms.neighbours.votes import NEEDS_COIN, Poll
from knnlab.algorithms.neighbours.weighted import WeightedScan

_NO_RANKING = np.empty((0, 0), np.intp)
_MOST_PAIRS = 4e7  # beyond this, a tree or merged copies repay their making for each weighting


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
        self.metric, self.target, self.weights = metric, target, weights
        self.rows = embed(metric, rows)
        has_codes = coded is not None and coded.any()
        if has_codes and metric.name == "cosine":
            raise ValueError("Cosine distance needs categories as 0/1 columns.")
        self.ruler = ruler_for(metric, self.rows.shape[1], coded if has_codes else None)

    def predict(self, queries: np.ndarray, ks: Sequence[int]) -> Votes:
        queries = embed(self.metric, queries)
        if not has_many_copies(queries):
            return self._votes(queries, ks, None)
        numbers = copy_numbers(queries)
        predictions, shares = self._votes(queries[first_copies(numbers, 1)], ks, None)
        return Votes(predictions[:, numbers], None if shares is None else shares[:, numbers])

    def predict_own(self, ks: Sequence[int], groups: np.ndarray | None = None) -> Votes:
        """Predict each row from those outside its group, or with no `groups` from all others.

        Where those are fewer than k, they all vote.
        """
        return self._votes(self.rows, ks, own_groups(len(self.rows), groups))

    def neighbours(
        self, queries: np.ndarray, k: int, ties: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """The k nearest rows' numbers and distances, both (queries, k), nearest first.

        All rows tied at the k-th distance vote, but only the earliest are listed. With `ties` all
        are, and shorter lists end in -1 at an infinite distance.
        """
        queries, k = embed(self.metric, queries), min(k, len(self.rows))
        rows, numbers = self.rows, np.arange(len(self.rows))
        if not ties and has_many_copies(rows):
            numbers = np.sort(first_copies(copy_numbers(rows), k))
            rows = rows[numbers]
        nearest = self._nearest(rows, queries, k, k + 1 if ties else k)
        if ties:
            while (nearest[:, -1] >= 0).any():
                nearest = self._nearest(rows, queries, k, 4 * nearest.shape[1])
            nearest.view(np.uintp)[:, k:].sort()  # unsigned, -1 comes last
            nearest = nearest[:, : (nearest >= 0).sum(axis=1).max(initial=k)]
        distances = distances_to(self.metric, self.ruler, rows, queries, nearest.clip(0))
        distances = np.maximum.accumulate(np.where(nearest < 0, np.inf, distances), axis=1)
        return np.where(nearest < 0, -1, numbers[nearest]), distances

    def _nearest(self, rows: np.ndarray, queries: np.ndarray, k: int, most: int) -> np.ndarray:
        no_voters, _, _ = enrol(rows[:1], Target(np.zeros(1), None), None, False)
        nearest = np.empty((len(queries), most), np.intp)
        poll = self.poll([k], 0, np.zeros(0, np.uint64), True)._replace(root=0.0, nearest=nearest)
        search(self.ruler, rows, queries, NO_GROUPS, no_voters, poll)
        return nearest

    def poll(self, ks: Sequence[int], answers: int, coins: np.ndarray, every_place: bool) -> Poll:
        return Poll(
            np.array(ks, np.intp),
            every_place,
            self.metric.root if self.weights == "distance" else 0.0,
            coins,
            np.empty((answers, len(coins), self.target.classes or 3)),
            np.empty((answers, len(coins)), np.intp),
            _NO_RANKING,
        )

    def electorate(self, groups: np.ndarray | None) -> tuple[Voters, np.ndarray, Groups]:
        """The voters, their rows, and the groups of those and of the queries."""
        count_rest = self.metric.name == "hamming" and not len(self.ruler.coded)
        voters, rows, voter_groups = enrol(self.rows, self.target, groups, count_rest)
        if groups is None or voter_groups is None:
            return voters, rows, NO_GROUPS
        return voters, rows, (voter_groups, groups)

    def _votes(self, queries: np.ndarray, ks: Sequence[int], groups: np.ndarray | None) -> Votes:
        voters, rows, (row_groups, query_groups) = self.electorate(groups)
        merged = rows is not self.rows
        poll = self.poll(ks, len(ks), np.zeros(len(queries), np.uint64), merged)
        search(self.ruler, rows, queries, (row_groups, query_groups), voters, poll)
        undecided = poll.winners == NEEDS_COIN
        if np.count_nonzero(undecided):
            again = np.flatnonzero(undecided.any(axis=0))
            voters, coins = with_coins(voters, self.rows, self.target, queries[again])
            second = self.poll(ks, len(ks), coins, merged)
            both_groups = row_groups, query_groups if groups is None else groups[again]
            search(self.ruler, rows, queries[again], both_groups, voters, second)
            poll.winners[:, again] = second.winners
        return poll.votes(self.target)


def weighted(rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The columns whose weight is not 0, each times its weight."""
    kept = np.flatnonzero(weights)
    return rows.take(kept, axis=1) * weights[kept]


def weighted_votes(
    metric: Metric,
    rows: np.ndarray,
    target: Target,
    weights: str,
    k: int | Sequence[int],
    groups: np.ndarray | None = None,
    queries: np.ndarray | None = None,
    coded: np.ndarray | None = None,
) -> Callable[[np.ndarray], Votes]:
    """A function from weightings of the columns (n, columns) to KNN's votes under each.

    Weights run from 0, which leaves a column out, to 1. With no `queries`, it predicts as
    `Knn.predict_own` does. Given several k, the votes for one weighting stand together.
    """
    ks = np.ravel(k).tolist()
    whole = Knn(metric, rows, target, weights, coded)
    asked = whole.rows if queries is None else embed(metric, queries)
    own = own_groups(len(rows), groups) if queries is None else None
    voters, known, both_groups = whole.electorate(own)
    voters, coins = with_coins(voters, whole.rows, target, asked)
    # Besides its values, a query's answer depends on what is left out for it.
    if own is None:
        left_out = np.zeros(len(asked))
    else:
        left_out = target.values if own.max() == len(own) - 1 else own

    def together(weightings: np.ndarray) -> Votes:
        weightings = np.array(weightings, np.float64, order="C")
        if weightings.shape[1] != rows.shape[1]:
            raise ValueError("A weighting needs one weight for each column.")
        poll = whole.poll(ks, len(weightings) * len(ks), coins, known is not whole.rows)
        scanner(weightings, poll)
        return poll.votes(target)

    def one(weighting: np.ndarray) -> Votes:
        kept = None if coded is None else weighted(coded[None], weighting)[0]
        knn = Knn(metric, weighted(rows, weighting), target, weights, kept)
        if queries is None:
            return knn.predict_own(ks, groups)
        return knn.predict(weighted(queries, weighting), ks)

    def one_by_one(weightings: np.ndarray) -> Votes:
        predictions, shares = zip(*map(one, weightings), strict=True)
        return Votes(np.vstack(predictions), None if target.classes is None else np.vstack(shares))

    if len(known) * len(asked) > _MOST_PAIRS or metric.name == "cosine":
        return one_by_one
    scanner = WeightedScan(whole.ruler, known, asked, both_groups, voters, left_out)
    return together
