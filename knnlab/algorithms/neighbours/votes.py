"""Turning ranked neighbours into a class, for many k in one pass."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from knnlab.algorithms.compiled.jit import kernel
from knnlab.algorithms.neighbours.distances import to_distances
from knnlab.algorithms.neighbours.metrics import Metric


@dataclass(frozen=True)
class Target:
    """What is to be predicted."""

    values: np.ndarray  # (rows,): class numbers from 0, or floats for regression
    classes: int | None  # how many; None for regression

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(self.values[rows], self.classes)


class Votes(NamedTuple):
    predictions: np.ndarray  # (n, queries)
    shares: np.ndarray | None  # (n, queries, classes), each summing to 1; None for regression


@kernel
def _count(
    voters: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    ks: np.ndarray,
    tally: np.ndarray,
    first: np.ndarray,
    winners: np.ndarray,
    shares: np.ndarray,
) -> None:
    for query in range(len(voters)):
        best, cast, wanted = labels[voters[query, 0]], 0.0, 0
        for place in range(ks[-1]):
            label = labels[voters[query, place]]
            weight = weights[query, place] if weights.size else 1.0
            if tally[label] == 0:
                first[label] = place
            tally[label] += weight
            cast += weight
            tied = tally[label] == tally[best]
            if (tally[label] > tally[best]) | (tied & (first[label] < first[best])):
                best = label
            if place + 1 == ks[wanted]:
                winners[wanted, query] = best
                for other in range(len(tally)):
                    shares[wanted, query, other] = tally[other] / cast
                wanted += 1
        for place in range(ks[-1]):
            tally[labels[voters[query, place]]] = 0


def count_votes(
    voters: np.ndarray, target: Target, ks: Sequence[int], weights: np.ndarray | None
) -> Votes:
    """`voters` (queries, largest k) holds row numbers in voting order, and `ks` rise.

    Equal votes go to the class that voted first.
    """
    assert target.classes is not None
    winners = np.empty((len(ks), len(voters)), np.intp)
    shares = np.empty((*winners.shape, target.classes))
    _count(
        voters,
        target.values,
        np.empty((0, 0)) if weights is None else weights,
        np.array(ks, np.intp),
        np.zeros(target.classes),
        np.empty(target.classes, np.intp),
        winners,
        shares,
    )
    return Votes(winners, shares)


def vote(
    voters: np.ndarray, labels: np.ndarray, ks: Sequence[int], weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    winners, shares = count_votes(voters, Target(labels, int(labels.max()) + 1), ks, weights)
    assert shares is not None
    return winners, shares.max(axis=2)


def vote_weights(weights: str, metric: Metric, totals: np.ndarray) -> np.ndarray | None:
    return inverse_weights(to_distances(metric, totals)) if weights == "distance" else None


def inverse_weights(distances: np.ndarray) -> np.ndarray:
    """1 / distance. Neighbours at distance 0 weigh so much that only they count."""
    return 1 / np.clip(distances, 1e-200, 1e200)
