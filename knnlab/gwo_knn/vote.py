"""Counting the votes of a query's hunts.

A hunt cannot tell a row from its copies, so they share its vote. Equal votes go to the class that
voted first, and then as in classic KNN.
"""

from collections.abc import Sequence

import numpy as np

from knnlab.core.hashing import row_hashes
from knnlab.core.target import Target, Votes
from knnlab.knn.vote import Decision


def _tallies(copies: np.ndarray, voters: np.ndarray, target: Target) -> np.ndarray:
    """(queries, hunts, slots): each class's share among a voter's copies, or their mean value."""
    chosen, places = np.unique(copies[voters], return_inverse=True)
    rows = np.flatnonzero(np.isin(copies, chosen))
    rows = rows[np.argsort(target.values[rows])]  # so that sums do not depend on the rows' order
    owners, values = np.searchsorted(chosen, copies[rows]), target.values[rows]
    sums: np.ndarray
    if target.classes is None:
        sums = np.bincount(owners, values)[:, None]
    else:
        sums = np.zeros((len(chosen), target.classes))
        np.add.at(sums, (owners, values), 1)
    return (sums / np.bincount(owners)[:, None])[places.reshape(voters.shape)]


def _running_means(tallies: np.ndarray, weights: np.ndarray, ks: Sequence[int]) -> np.ndarray:
    """(ks, queries, slots): the weighted means of the first k tallies."""
    last = np.subtract(ks, 1)
    sums = (tallies * weights[..., None]).cumsum(axis=1)[:, last]
    with np.errstate(invalid="ignore"):
        return (sums / weights.cumsum(axis=1)[:, last, None]).transpose(1, 0, 2)


def count_votes(
    rows: np.ndarray,
    copies: np.ndarray,
    target: Target,
    queries: np.ndarray,
    voters: np.ndarray,
    distances: np.ndarray | None,
    ks: Sequence[int],
) -> Votes:
    """`voters` is (queries, hunts). With their `distances`, votes weigh 1 / distance, and those at
    distance 0 leave nothing to the others."""
    tallies = _tallies(copies, voters, target)
    if distances is None:
        means = _running_means(tallies, np.ones(voters.shape), ks)
    else:
        touching = _running_means(tallies, distances == 0, ks)
        others = _running_means(tallies, 1 / np.clip(distances, 1e-200, 1e200), ks)
        means = np.where(np.isnan(touching), others, touching)
    if target.classes is None:
        return Votes(means[..., 0], None)

    first_votes = (tallies > 0).argmax(axis=1)
    decision, shares = Decision(rows, target), np.ascontiguousarray(means)
    return decision.votes(shares, first_votes, lambda _, query: row_hashes(queries[query]))
