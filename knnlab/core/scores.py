"""The scores, in one table. Each is computed for many sets of votes at once.

A model that fails gets the score of a guess, such as an MCC of 0 for always calling one class.
A score is NaN only where the tested rows lack what it needs, which holds for every engine alike.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from knnlab.core.target import Target

MOST_PARTS = 100  # of the rows, that a jackknife leaves out in turn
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

    @cached_property
    def rankings(self) -> tuple[np.ndarray, np.ndarray]:
        """For each set and class in focus, a sum over that class's rows of two things.

        The first is the rows of other classes that give the class a smaller share, with ties as
        halves. The second is the precision of calling the class from that row's share up.
        """
        assert self.shares is not None
        classes, members = np.arange(len(self.actual))[self.focus], self.actual[self.focus]
        shares = np.ascontiguousarray(self.shares[:, :, self.focus].transpose(0, 2, 1))
        # Shares sort as their bits do. A last bit puts the class's own rows after their equals.
        keys = np.sort(shares.view(np.uint64) << 1 | (self.truth.values == classes[:, None]))
        is_new = np.ones(keys.shape, bool)
        is_new[..., 1:] = (keys[..., 1:] ^ keys[..., :-1]) > 1
        own, starts = np.flatnonzero(keys & 1), np.flatnonzero(is_new)
        ties_start = starts[starts.searchsorted(own, "right") - 1]
        ranking, below = np.divmod(ties_start, self.rows)
        own_before = own.searchsorted(ties_start - below)  # These are of the earlier rankings.
        own_below = own.searchsorted(ties_start) - own_before
        others_not_above = own % self.rows - (np.arange(len(own)) - own_before)
        wins = (below - own_below + others_not_above) / 2
        precisions = (members[ranking % len(members)] - own_below) / (self.rows - below)
        unknown = np.where(np.isnan(shares[..., 0]), np.nan, 0)
        sums = [np.bincount(ranking, each, unknown.size) for each in (wins, precisions)]
        return sums[0].reshape(unknown.shape) + unknown, sums[1].reshape(unknown.shape) + unknown

    def take(self, rows: np.ndarray) -> "Tested":
        shares = None if self.shares is None else self.shares[:, rows]
        return Tested(self.predictions[:, rows], shares, self.truth.take(rows), self.positive)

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
    return np.nan_to_num(_ratio(seen - chance, np.sqrt(called_spread * actual_spread))).round(8)


def kappa(tested: Tested) -> np.ndarray:
    seen, chance = _agreement(tested)
    return np.nan_to_num(_ratio(seen - chance, tested.rows**2 - chance)).round(8)


def auc(tested: Tested) -> np.ndarray:
    """How often a row of a class gives it a larger share than a row of another; ties count half."""
    members = tested.actual[tested.focus]
    pairs = members * (tested.rows - members)
    return _mean_rate(tested.rankings[0], pairs).round(8)


def average_precision(tested: Tested) -> np.ndarray:
    return _mean_rate(tested.rankings[1], tested.actual[tested.focus]).round(8)


def _true_shares(tested: Tested) -> np.ndarray:
    """The share that each row gives its own class: (sets, rows)."""
    assert tested.shares is not None
    return tested.shares[:, np.arange(tested.rows), tested.truth.values]


def brier(tested: Tested) -> np.ndarray:
    """The squared error of the shares. Of two classes only one counts, as is usual."""
    assert tested.shares is not None
    squares = np.einsum("src,src->s", tested.shares, tested.shares) / tested.rows
    error = squares - 2 * _true_shares(tested).mean(axis=1) + 1
    return (error / (2 if tested.truth.classes == 2 else 1)).clip(0).round(10)


def log_loss(tested: Tested) -> np.ndarray:
    """A share of 0 counts as 2⁻⁵², as in scikit-learn."""
    return np.abs(np.log(_true_shares(tested).clip(2.0**-52)).mean(axis=1)).round(8)


def sensitivity(tested: Tested) -> np.ndarray:
    return _percent(tested.right[:, tested.focus], tested.actual[tested.focus])


def specificity(tested: Tested) -> np.ndarray:
    others = np.broadcast_to(tested.rows - tested.actual, tested.called.shape)
    if tested.positive is None:  # a class that is neither tested nor predicted has no part
        others = np.where(tested.actual + tested.called > 0, others, 0)
    spared = others - (tested.called - tested.right)
    return _percent(spared[:, tested.focus], others[:, tested.focus])


def precision(tested: Tested) -> np.ndarray:
    """It is 0 for a class that is tested and never called."""
    calls = np.maximum(tested.called, (tested.actual > 0) | (tested.positive is not None))
    return _percent(tested.right[:, tested.focus], calls[:, tested.focus])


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
    # Dividing each class's probability by its frequency to this power is about best for the score.
    # It is None if the score ignores the class called, or would have one class called always.
    power: float | None = None

    @property
    def higher_is_better(self) -> bool:
        return self.best > self.worst

    def loss(self, tested: Tested) -> np.ndarray:
        """The score as an error with no unit: 0 at its best, and 1 at its worst or if undefined.

        For a score with no worst, 1 is what guessing gives.
        """
        worst = self.worst
        if math.isinf(worst):
            worst = self.function(guessing(tested.truth, tested.truth))[0]
        if worst == self.best:  # a constant target, on which nothing can be learnt
            return np.ones(len(tested.predictions))
        loss = (self.function(tested) - self.best) / (worst - self.best)
        loss[np.isnan(loss)] = 1
        return loss

    def without_each(self, tested: Tested, parts: np.ndarray) -> np.ndarray:
        """The scores (parts, sets) with each part left out. `parts` has the part of each row."""
        if not parts.any():
            return np.full((1, len(tested.predictions)), np.nan)
        tested = tested if self.uses_shares else replace(tested, shares=None)
        return np.array(
            [self.function(tested.take(parts != part)) for part in range(parts.max() + 1)]
        )


_of_shares = partial(Score, best=1, unit="", uses_shares=True)
SCORES = {
    score.name: score
    for score in [
        Score("accuracy", "accuracy", "Accuracy", accuracy, power=0),
        Score("balanced_accuracy", "balanced accuracy", "Balanced", balanced_accuracy, power=1),
        Score("macro_f1", "macro-F1", "Macro-F1", macro_f1, power=0.5),
        Score("mcc", "MCC", "MCC", mcc, best=1, worst=-1, unit="", power=0.5),
        Score("kappa", "kappa", "Kappa", kappa, best=1, worst=-1, unit="", power=0.5),
        _of_shares("auc", "AUC", "AUC", auc),
        Score("sensitivity", "sensitivity", "Sensitivity", sensitivity),
        Score("specificity", "specificity", "Specificity", specificity),
        Score("precision", "precision", "Precision", precision),
        _of_shares("average_precision", "average precision", "Avg. precision", average_precision),
        _of_shares("brier", "Brier score", "Brier", brier, best=0, worst=np.inf),
        _of_shares("log_loss", "log loss", "Log loss", log_loss, best=0, worst=np.inf),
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
