"""The scores, in one table. Each is computed for many sets of votes at once.

A score that is undefined, such as precision when nothing is called positive, is NaN.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from knnlab.core.target import Target

UNEVEN = 0.8  # with this share of the rows in one class, accuracy says little


@dataclass(frozen=True)
class Tested:
    """Several sets of votes on the same rows, beside the truth."""

    predictions: np.ndarray  # (sets, rows)
    shares: np.ndarray | None  # (sets, rows, classes)
    truth: Target
    positive: int | None = None  # with none, scores of one class are averaged over all

    @cached_property
    def hits(self) -> np.ndarray:
        """Whether each prediction is right: (sets, rows)."""
        return self.predictions == self.truth.values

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

    @property
    def rows(self) -> int:
        return len(self.truth.values)

    @property
    def focus(self) -> slice:
        """The classes that sensitivity, specificity, precision and AUC refer to."""
        return slice(None) if self.positive is None else slice(self.positive, self.positive + 1)

    def _count(self, weights: np.ndarray | None) -> np.ndarray:
        sets, classes = len(self.predictions), len(self.actual)
        slots = self.predictions + np.arange(sets)[:, None] * classes
        counts = np.bincount(slots.ravel(), weights, sets * classes)
        return counts.reshape(sets, classes).astype(np.float64)


def guessing(training: Target, truth: Target, positive: int | None = None) -> Tested:
    """Always answering the commonest class in `training`, or its mean."""
    shape = 1, len(truth.values)
    if training.classes is None:
        return Tested(np.full(shape, training.values.mean()), None, truth)
    sizes = np.bincount(training.values, minlength=training.classes)
    shares = np.broadcast_to(sizes / sizes.sum(), (*shape, len(sizes)))
    return Tested(np.full(shape, sizes.argmax()), shares, truth, positive)


def _ratio(parts: np.ndarray, wholes: np.ndarray | float) -> np.ndarray:
    return parts / np.where(wholes > 0, wholes, np.nan)


def _mean_rate(parts: np.ndarray, wholes: np.ndarray) -> np.ndarray:
    """The mean of parts / wholes, over the classes for which that is defined."""
    rates = parts / np.maximum(wholes, 1)
    return _ratio(rates.sum(axis=-1), (wholes > 0).sum(axis=-1))


def _percent(parts: np.ndarray, wholes: np.ndarray) -> np.ndarray:
    return (100 * _mean_rate(parts, wholes)).round(6)


def accuracy(tested: Tested) -> np.ndarray:
    return 100 * tested.hits.sum(axis=1) / tested.rows  # eq. 14


def balanced_accuracy(tested: Tested) -> np.ndarray:
    return _percent(tested.right, tested.actual)


def macro_f1(tested: Tested) -> np.ndarray:
    return _percent(2 * tested.right, tested.actual + tested.called)


def _agreement(tested: Tested) -> tuple[np.ndarray, np.ndarray]:
    """The agreement seen and the agreement expected by chance, both times rows²."""
    return tested.rows * tested.right.sum(axis=1), (tested.called * tested.actual).sum(axis=1)


def mcc(tested: Tested) -> np.ndarray:
    seen, chance = _agreement(tested)
    called_spread = tested.rows**2 - (tested.called**2).sum(axis=1)
    actual_spread = tested.rows**2 - (tested.actual**2).sum()
    return _ratio(seen - chance, np.sqrt(called_spread * actual_spread)).round(8)


def kappa(tested: Tested) -> np.ndarray:
    seen, chance = _agreement(tested)
    return _ratio(seen - chance, tested.rows**2 - chance).round(8)


def auc(tested: Tested) -> np.ndarray:
    """How often a row of a class gives it a larger share than a row of another; ties count half."""
    assert tested.shares is not None
    classes, members = np.arange(len(tested.actual))[tested.focus], tested.actual[tested.focus]
    is_member = tested.truth.values == classes[:, None]
    # Shares sort as their bits do. That leaves room for a last bit, which puts the class's own
    # rows after their equals in one pass, and before them in the other.
    shares = tested.shares[:, :, tested.focus].transpose(0, 2, 1)
    bits = np.ascontiguousarray(shares).view(np.uint64) << 1
    places = np.arange(tested.rows, dtype=np.uint64)
    after = (np.sort(bits | is_member) & 1) @ places
    before = (~np.sort(bits | ~is_member) & 1) @ places
    wins = (after + before) / 2 - members * (members - 1) / 2
    area = _mean_rate(wins, members * (tested.rows - members)).round(8)
    return np.where(np.isnan(shares[:, :, 0]).any(axis=1), np.nan, area)


def sensitivity(tested: Tested) -> np.ndarray:
    return _percent(tested.right[:, tested.focus], tested.actual[tested.focus])


def specificity(tested: Tested) -> np.ndarray:
    others = np.broadcast_to(tested.rows - tested.actual, tested.called.shape)
    if tested.positive is None:  # a class that is neither tested nor predicted has no part
        others = np.where(tested.actual + tested.called > 0, others, 0)
    spared = others - (tested.called - tested.right)
    return _percent(spared[:, tested.focus], others[:, tested.focus])


def precision(tested: Tested) -> np.ndarray:
    return _percent(tested.right[:, tested.focus], tested.called[:, tested.focus])


def _squared_error(tested: Tested) -> np.ndarray:
    return ((tested.predictions - tested.truth.values) ** 2).mean(axis=1)


def rmse(tested: Tested) -> np.ndarray:
    return np.sqrt(_squared_error(tested))


def mae(tested: Tested) -> np.ndarray:
    return np.abs(tested.predictions - tested.truth.values).mean(axis=1)


def r2(tested: Tested) -> np.ndarray:
    values = tested.truth.values
    return 1 - _ratio(_squared_error(tested), values.var() if np.ptp(values) else 0.0)


def perfect_answers(target: Target) -> np.ndarray:
    """The perfect answers, (rows, classes): all votes for the row's class. Or (rows, 1)."""
    if target.classes is None:
        return target.values[:, None] / _unit(target)
    return (target.values[:, None] == np.arange(target.classes)).astype(np.float64)


def residuals(predictions: np.ndarray, shares: np.ndarray | None, target: Target) -> np.ndarray:
    """Answers less perfect ones, as (sets, rows, classes). A regression's are standardised."""
    if shares is None:
        return predictions[:, :, None] / _unit(target) - perfect_answers(target)
    return shares - perfect_answers(target)


def _unit(target: Target) -> float:
    return float(target.values.std()) or 1.0


def half_brier(residuals: np.ndarray) -> np.ndarray:
    """For each set of votes, from 0 to 1. It is rounded, as its last digits vary by machine."""
    return (np.einsum("src,src->s", residuals, residuals) / residuals.shape[1] / 2).round(10)


@dataclass(frozen=True)
class Score:
    name: str  # its column in runs.csv
    title: str  # within a sentence
    header: str  # above a column
    function: Callable[[Tested], np.ndarray]  # a value for each set of votes
    best: float = 100
    worst: float = 0
    unit: str = "%"
    task: str = "classification"
    uses_shares: bool = False

    @property
    def higher_is_better(self) -> bool:
        return self.best > self.worst

    def loss(self, tested: Tested) -> np.ndarray:
        """The score as an error with no unit: 0 at its best, and 1 at its worst or if undefined.

        For a score with no worst, 1 is what guessing the mean gives.
        """
        worst = self.worst
        if math.isinf(worst):
            worst = self.function(guessing(tested.truth, tested.truth))[0]
        if worst == self.best:  # a constant target, on which nothing can be learnt
            return np.ones(len(tested.predictions))
        loss = (self.function(tested) - self.best) / (worst - self.best)
        loss[np.isnan(loss)] = 1
        return loss


SCORES = {
    score.name: score
    for score in [
        Score("accuracy", "accuracy", "Accuracy", accuracy),
        Score("balanced_accuracy", "balanced accuracy", "Balanced", balanced_accuracy),
        Score("macro_f1", "macro-F1", "Macro-F1", macro_f1),
        Score("mcc", "MCC", "MCC", mcc, best=1, worst=-1, unit=""),
        Score("kappa", "kappa", "Kappa", kappa, best=1, worst=-1, unit=""),
        Score("auc", "AUC", "AUC", auc, best=1, unit="", uses_shares=True),
        Score("sensitivity", "sensitivity", "Sensitivity", sensitivity),
        Score("specificity", "specificity", "Specificity", specificity),
        Score("precision", "precision", "Precision", precision),
        Score("rmse", "RMSE", "RMSE", rmse, best=0, worst=np.inf, unit="", task="regression"),
        Score("mae", "MAE", "MAE", mae, best=0, worst=np.inf, unit="", task="regression"),
        Score("r2", "R²", "R²", r2, best=1, worst=-np.inf, unit="", task="regression"),
    ]
}


def all_scores(tested: Tested) -> dict[str, list[float | None]]:
    """Every score of the target's kind, for each set of votes; None where it is undefined."""
    task = "regression" if tested.truth.classes is None else "classification"
    return {
        score.name: without_nan(score.function(tested))
        for score in SCORES.values()
        if score.task == task
    }


def without_nan(values: np.ndarray) -> list[float | None]:
    return [None if value != value else value for value in values.tolist()]


def leading_score(target: Target, asked: str | None = None) -> Score:
    """The score to go by: the one `asked` for, or else the one that suits the target."""
    if asked:
        return SCORES[asked]
    if target.classes is None:
        return SCORES["rmse"]
    largest = np.bincount(target.values).max() / len(target.values)
    return SCORES["balanced_accuracy" if largest >= UNEVEN else "accuracy"]
