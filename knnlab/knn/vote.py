"""The vote of the nearest rows, and its two rules for ties.

1. Rows that tie at the k-th distance share the votes that remain.
2. Equal votes go to the class with the nearest row, then to the larger class, and then by a coin.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from knnlab.core.hashing import branch, equals_before, row_hashes
from knnlab.core.target import TIED, Target, Votes
from knnlab.knn.distances import Neighbours


def _weights(root: float, nearest: np.ndarray, distance: np.ndarray) -> np.ndarray:
    """1 / distance, relative to the nearest row. So rows at distance 0 leave nothing to others."""
    ratio = np.divide(nearest, distance, out=np.ones(len(distance)), where=distance != nearest)
    return np.sqrt(ratio) if root == 2 else np.float_power(ratio, 1 / root)


def _nearer(values: np.ndarray) -> np.ndarray:
    """For each query and rank, the sum of the `values` at all nearer ranks."""
    sums = np.zeros_like(values)
    sums[:, 1:] = values[:, :-1].cumsum(axis=1)
    return sums


def vote_shares(
    neighbours: Neighbours, target: Target, ks: Sequence[int], root: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each class's share (ks, queries, classes), and its nearest row's rank (queries, classes).

    A regression has the two parts of its values in place of classes. Votes weigh 1 / this `root`
    of their reduced distance, or all the same if it is 0.
    """
    query, row, distance = neighbours
    entries = np.bincount(query)
    first = entries.cumsum() - entries  # This is where each query's neighbours begin.
    # Rows at the same distance have the same rank, and are counted together.
    steps = np.cumsum(np.diff(distance, prepend=0) != 0)
    rank = steps - steps[first][query]
    rows, weights = np.zeros((2, len(entries), rank.max() + 1, 1))
    np.add.at(rows, (query, rank), 1)
    weights[query, rank, 0] = _weights(root, distance[first][query], distance) if root else 1
    tallies = np.zeros((*rows.shape[:2], target.classes or 2))
    if target.classes:
        np.add.at(tallies, (query, rank, target.values[row]), 1)
    else:
        np.add.at(tallies, (query, rank), target.exact_parts()[row])

    # Nearer rows have a whole vote each, and the `tied` rows at the k-th distance share those
    # that are `left`. All is multiplied by `tied`, so that no fraction rounds equal votes apart.
    k = np.minimum(np.array(ks)[:, None], entries)
    kth = np.arange(len(entries)), rank[first + k - 1]
    tied, left = rows[kth], k[..., None] - _nearer(rows)[kth]
    votes = _nearer(weights * tallies)[kth] * tied + weights[kth] * left * tallies[kth]
    all_votes = (_nearer(weights * rows)[kth] + weights[kth] * left) * tied
    return votes / all_votes, (tallies > 0).argmax(axis=1)


def _best(leading: np.ndarray, merits: np.ndarray) -> np.ndarray:
    """Of the `leading` classes, those with the highest merit."""
    highest = np.where(leading, merits, merits.min()).max(axis=1, keepdims=True)
    return leading & (merits == highest)


@dataclass(frozen=True)
class TieBreaker:
    """Turns vote shares into predictions, for these training rows."""

    rows: np.ndarray
    target: Target

    @cached_property
    def _sizes(self) -> np.ndarray:
        return np.bincount(self.target.values, minlength=self.target.classes or 0)

    @cached_property
    def _class_hashes(self) -> np.ndarray:
        """A hash of each class's rows. Classes with the very same rows get different ones."""
        hashes = np.zeros(len(self._sizes), np.uint64)
        np.add.at(hashes, self.target.values, row_hashes(self.rows))
        order = np.argsort(hashes, kind="stable")
        hashes[order] += equals_before(hashes[order]).astype(np.uint64)
        return hashes

    def votes(
        self,
        shares: np.ndarray,
        first_ranks: np.ndarray,
        coins: Callable[..., np.ndarray],
        winners: np.ndarray | None = None,
    ) -> Votes:
        """`winners` are those known already, with TIED for the others.

        `coins` gives a hash of each query from its indices in `shares`. The coin is thrown by
        that and by each class's rows, so neither their order nor the class's name has a part.
        """
        if self.target.classes is None:
            return Votes(shares[..., -2] + shares[..., -1], None)
        if winners is None:
            winners = np.full(shares.shape[:-1], TIED)
        open_votes = np.nonzero(winners == TIED)
        if not len(open_votes[0]):
            return Votes(winners, shares)
        leading = shares[open_votes] == shares[open_votes].max(axis=1, keepdims=True)
        leading = _best(leading, -np.broadcast_to(first_ranks, shares.shape)[open_votes])
        leading = _best(leading, self._sizes)
        if len(tied := np.flatnonzero(leading.sum(axis=1) > 1)):
            coin = coins(*(index[tied] for index in open_votes))
            leading[tied] = _best(leading[tied], branch(coin[:, None] ^ self._class_hashes, 0))
        winners[open_votes] = leading.argmax(axis=1)
        return Votes(winners, shares)
