"""Turning ranked neighbours into a class, for many k in one pass."""

from collections.abc import Sequence

import numpy as np

from knnlab.algorithms.compiled.jit import kernel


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
                winners[wanted, query], shares[wanted, query] = best, tally[best] / cast
                wanted += 1
        for place in range(ks[-1]):
            tally[labels[voters[query, place]]] = 0


def vote(
    voters: np.ndarray, labels: np.ndarray, ks: Sequence[int], weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The winning class and its share of the vote, both (ks, queries), for rising `ks`.

    `voters` (queries, largest k) holds row numbers in voting order, and `labels` those rows'
    classes as numbers from 0. Equal votes go to the class that voted first.
    """
    classes = int(labels.max()) + 1
    winners = np.empty((len(ks), len(voters)), np.intp)
    shares = np.empty(winners.shape)
    _count(
        voters,
        labels,
        np.empty((0, 0)) if weights is None else weights,
        np.array(ks, np.intp),
        np.zeros(classes),
        np.empty(classes, np.intp),
        winners,
        shares,
    )
    return winners, shares


def inverse_weights(distances: np.ndarray) -> np.ndarray:
    """1 / distance. Neighbours at distance 0 weigh so much that only they count."""
    return 1 / np.clip(distances, 1e-200, 1e200)
