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
    boosts: np.ndarray | float = 1.0  # (classes,): what each class's share is multiplied by

    def predict(self, queries: np.ndarray) -> Votes:
        """The members' mean vote. Equal shares go to the class that the earlier members chose."""
        if self.target.classes is None:
            parts = (weight * predictions for weight, predictions, _ in self._ballots(queries))
            return Votes(sum(parts, np.zeros(len(queries)))[None], None)
        total, leaning = np.zeros((2, len(queries), self.target.classes))
        for place, (weight, predictions, shares) in enumerate(self._ballots(queries), 1):
            total += weight * shares
            leaning[np.arange(len(queries)), predictions] += 1 / place
        shares = boosted(total, self.boosts)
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
        """For each query, up to `count` rows that the members most rely on.

        A member divides its weight evenly among its k nearest rows.
        """
        found, member_weights = [], []
        for knn, seen, own in self._asked(queries):
            nearest, _ = knn.neighbours(seen, max(own))
            found.append(nearest)
            for place in range(nearest.shape[1]):
                member_weights.append(sum(weight / k for k, weight in own.items() if place < k))
        relied_on = []
        for nearest in np.hstack(found):
            rows, places = np.unique(nearest, return_inverse=True)
            relied_on.append(
                rows[np.argsort(-np.bincount(places, member_weights), kind="stable")[:count]]
            )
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


def boosted(shares: np.ndarray, boosts: np.ndarray | float) -> np.ndarray:
    shares = shares * boosts
    return (shares / shares.sum(axis=-1, keepdims=True)).round(_DIGITS)
