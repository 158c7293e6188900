"""KNN members, and their vote together."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from knnlab.core.metrics import Metric
from knnlab.core.target import Target, Votes
from knnlab.ensemble.views import View
from knnlab.knn.classic import Knn

_DIGITS = 12  # Equal shares must be equal, in whatever order they were summed.
_TIE_BREAK = 1e-12


@dataclass(frozen=True, eq=False)
class Space:
    """The training rows as some members see and measure them."""

    view: View
    rows: np.ndarray
    metric: Metric
    coded: np.ndarray | None = None

    def part(self, rows: np.ndarray | slice, kept: np.ndarray) -> Self:
        """Only these rows, and the columns that are `kept`."""
        coded = None if self.coded is None else self.coded[kept]
        return replace(self, rows=self.rows[rows].compress(kept, axis=1), coded=coded)

    def knn(self, target: Target, weights: str) -> Knn:
        return Knn(self.metric, self.rows, target, weights, self.coded)


class Subset(NamedTuple):
    """Some of a space's columns, and a member on them for each of several k."""

    space: Space
    kept: np.ndarray  # (columns,) of booleans
    member_weights: dict[int, float]  # each member's part of the vote, by its k


@dataclass(frozen=True)
class Committee:
    subsets: list[Subset]  # whose members' weights sum to 1
    target: Target
    weights: str  # of a member's neighbours: 'uniform' or 'distance'

    def predict(self, queries: np.ndarray) -> Votes:
        """The members' mean vote. Equal shares go to the class that the earlier members chose."""
        if self.target.classes is None:
            parts = (weight * predictions for weight, predictions, _ in self._ballots(queries))
            return Votes(sum(parts, np.zeros(len(queries)))[None], None)
        total, leaning = np.zeros((2, len(queries), self.target.classes))
        for place, (weight, predictions, shares) in enumerate(self._ballots(queries), 1):
            total += weight * shares
            leaning[np.arange(len(queries)), predictions] += 1 / place
        shares = total.round(_DIGITS)
        leaning /= leaning.sum(axis=1, keepdims=True)
        return Votes((shares + _TIE_BREAK * leaning).argmax(axis=1)[None], shares[None])

    def _asked(self, queries: np.ndarray) -> Iterator[tuple[Knn, np.ndarray, dict[int, float]]]:
        """For each subset: its KNN, the queries as it sees them, and its members' weights."""
        views = {subset.space.view for subset in self.subsets}
        seen = {view: view.see(queries) for view in views}
        for space, kept, member_weights in self.subsets:
            knn = space.part(slice(None), kept).knn(self.target, self.weights)
            yield knn, seen[space.view].compress(kept, axis=1), member_weights

    def _ballots(self, queries: np.ndarray) -> Iterator[tuple]:
        """Each member's weight, predictions and shares."""
        for knn, seen, member_weights in self._asked(queries):
            ks = sorted(member_weights)
            predictions, shares = knn.predict(seen, ks)
            for place, k in enumerate(ks):
                yield (
                    member_weights[k],
                    predictions[place],
                    None if shares is None else shares[place],
                )

    def neighbours(self, queries: np.ndarray, count: int) -> list[np.ndarray]:
        """For each query, the `count` rows that the members most rely on, and any that tie.

        A member divides its weight among its k nearest rows, as they share an equal vote.
        """
        found, parts = [], []
        for knn, seen, member_weights in self._asked(queries):
            nearest, distances = knn.neighbours(seen, max(member_weights), ties=True)
            found.append(nearest)
            parts.append(sum(weight * _votes(distances, k) for k, weight in member_weights.items()))
        relied_on = []
        for nearest, own in zip(np.hstack(found), np.hstack(parts), strict=True):
            rows, places = np.unique(nearest[own > 0], return_inverse=True)
            reliance = np.bincount(places, own[own > 0]).round(_DIGITS)
            relied_on.append(rows[reliance >= np.sort(reliance)[-count:][0]])
        return relied_on

    def importance(self, feature_of_column: np.ndarray) -> np.ndarray:
        """Each feature's part of the vote, if a member divides its weight among its features."""
        total = np.zeros(feature_of_column[-1] + 1)
        for space, kept, member_weights in self.subsets:
            credit = np.zeros_like(total)
            np.maximum.at(credit, feature_of_column, space.view.credit(kept))
            if not credit.any():  # Nothing varies along these axes.
                credit += 1
            total += sum(member_weights.values()) * credit / credit.sum()
        return total


def _votes(distances: np.ndarray, k: int) -> np.ndarray:
    """Each row's part of the vote of k, from rising `distances` (queries, rows)."""
    kth = distances[:, :k][:, -1:]
    tied = np.isclose(distances, kth, rtol=1e-10, atol=0)
    nearer = (distances < kth) & ~tied
    left = k - nearer.sum(axis=1, keepdims=True)
    return (nearer + tied * left / tied.sum(axis=1, keepdims=True)) / k
