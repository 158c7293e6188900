"""The scores, in one table. Each is computed for many sets of votes at once."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from knnlab.algorithms.neighbours.votes import Target, Votes


@dataclass(frozen=True)
class Tested:
    """Several sets of votes on the same rows, beside the truth."""

    votes: Votes
    truth: Target

    @cached_property
    def hits(self) -> np.ndarray:
        """Whether each prediction is right: (sets, rows)."""
        return self.votes.predictions == self.truth.values

    @cached_property
    def actual(self) -> np.ndarray:
        """The rows of each class: (classes,)."""
        return np.bincount(self.truth.values, minlength=self.truth.classes or 0)

    @cached_property
    def called(self) -> np.ndarray:
        """The predictions of each class: (sets, classes)."""
        return self._count(None)

    @cached_property
    def right(self) -> np.ndarray:
        """The right predictions of each class: (sets, classes)."""
        return self._count(self.hits.ravel())

    def _count(self, weights: np.ndarray | None) -> np.ndarray:
        sets, classes = len(self.votes.predictions), len(self.actual)
        slots = self.votes.predictions + np.arange(sets)[:, None] * classes
        return np.bincount(slots.ravel(), weights, sets * classes).reshape(sets, classes)


def _mean_percent(parts: np.ndarray, wholes: np.ndarray) -> np.ndarray:
    """The mean of parts / wholes, over the classes for which that is defined."""
    rates = (parts / np.maximum(wholes, 1)).sum(axis=-1) / np.count_nonzero(wholes, axis=-1)
    return (100 * rates).round(6)


def accuracy(tested: Tested) -> np.ndarray:
    return 100 * tested.hits.sum(axis=1) / tested.hits.shape[1]  # eq. 14


def balanced_accuracy(tested: Tested) -> np.ndarray:
    return _mean_percent(tested.right, tested.actual)


def macro_f1(tested: Tested) -> np.ndarray:
    return _mean_percent(2 * tested.right, tested.actual + tested.called)


@dataclass(frozen=True)
class Score:
    name: str  # its column in runs.csv
    title: str  # within a sentence
    header: str  # above a column
    function: Callable[[Tested], np.ndarray]  # a value for each set of votes
    best: float = 100
    worst: float = 0
    unit: str = "%"

    @property
    def higher_is_better(self) -> bool:
        return self.best > self.worst

    def loss(self, tested: Tested) -> np.ndarray:
        """The score as an error to minimise: 0 at its best, and 1 at its worst."""
        return (self.best - self.function(tested)) / (self.best - self.worst)


SCORES = {
    score.name: score
    for score in [
        Score("accuracy", "accuracy", "Accuracy", accuracy),
        Score("balanced_accuracy", "balanced accuracy", "Balanced", balanced_accuracy),
        Score("macro_f1", "macro-F1", "Macro-F1", macro_f1),
    ]
}
