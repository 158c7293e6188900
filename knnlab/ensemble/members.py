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
    says: dict[int, float]  # each member's part of the whole vote, by its k


@dataclass(frozen=True)
class Committee:
    subsets: list[Subset]  # their says sum to 1
    target: Target
    weights: str  # of a member's neighbours: 'uniform' or 'distance'
    boosts: np.ndarray | float = 1.0  # (classes,): what each class's share is multiplied by

    def predict(self, queries: np.ndarray) -> Votes:
        """The members' mean vote. Equal shares go to the class that the earlier members chose."""
        if self.target.classes is None:
            parts = (say * predictions for say, predictions, _ in self._ballots(queries))
            return Votes(sum(parts, np.zeros(len(queries)))[None], None)
        total, leaning = np.zeros((2, len(queries), self.target.classes))
        for place, (say, predictions, shares) in enumerate(self._ballots(queries), 1):
            total += say * shares
            leaning[np.arange(len(queries)), predictions] += 1 / place
        shares = boosted(total, self.boosts)
        leaning /= leaning.sum(axis=1, keepdims=True)
        return Votes((shares + _TIE_BREAK * leaning).argmax(axis=1)[None], shares[None])

    def _asked(self, queries: np.ndarray) -> Iterator[tuple[Knn, np.ndarray, dict[int, float]]]:
        """For each subset: its KNN, the queries as it sees them, and its members' says."""
        views = {subset.space.view for subset in self.subsets}
        seen = {view: view.see(queries) for view in views}
        for space, kept, says in self.subsets:
            knn = space.part(slice(None), kept).knn(self.target, self.weights)
            yield knn, seen[space.view].compress(kept, axis=1), says

    def _ballots(self, queries: np.ndarray) -> Iterator[tuple]:
        """Each member's say, predictions and shares."""
        for knn, seen, says in self._asked(queries):
            ks = sorted(says)
            predictions, shares = knn.predict(seen, ks)
            for place, k in enumerate(ks):
                yield says[k], predictions[place], None if shares is None else shares[place]

    def neighbours(self, queries: np.ndarray, count: int) -> list[np.ndarray]:
        """For each query, up to `count` rows that the members most rely on.

        A member divides its say evenly among its k nearest rows.
        """
        found, says = [], []
        for knn, seen, own in self._asked(queries):
            nearest, _ = knn.neighbours(seen, max(own))
            found.append(nearest)
            for place in range(nearest.shape[1]):
                says.append(sum(say / k for k, say in own.items() if place < k))
        relied_on = []
        for nearest in np.hstack(found):
            rows, places = np.unique(nearest, return_inverse=True)
            relied_on.append(rows[np.argsort(-np.bincount(places, says), kind="stable")[:count]])
        return relied_on

    def importance(self, origin: np.ndarray) -> np.ndarray:
        """Each feature's part of the vote, if a member divides its say among its features."""
        total = np.zeros(origin[-1] + 1)
        for space, kept, says in self.subsets:
            credit = np.zeros_like(total)
            np.maximum.at(credit, origin, space.view.credit(kept))
            if not credit.any():  # axes along which nothing varies
                credit += 1
            total += sum(says.values()) * credit / credit.sum()
        return total


def boosted(shares: np.ndarray, boosts: np.ndarray | float) -> np.ndarray:
    shares = shares * boosts
    return (shares / shares.sum(axis=-1, keepdims=True)).round(_DIGITS)
