"""From an engine's shares to a class. Every engine takes this same step, on training rows alone.

Shares estimate probabilities, and the likeliest class is best only for accuracy. Under another
score each class's share is multiplied by a weight, and the largest product wins.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from knnlab.core.records import Records
from knnlab.core.scores import Score, Tested
from knnlab.core.softening import Softening, fit_softening, has_commonest_class
from knnlab.core.target import Votes, joined_votes
from knnlab.data.splits import fold_numbers
from knnlab.engine import Engine, Fitted, Training
from knnlab.options.values import AUTO, K, in_order

_POWERS = np.linspace(0, 2, 17)
_MATCHING_ROUNDS, _FOLDS = 12, 3


def weighed(votes: Votes, weights: np.ndarray) -> Votes:
    """Call the class whose share times its weight is largest. In a tie the engine's call stands.

    `weights` is (classes,), or (sets, classes).
    """
    assert votes.shares is not None
    calls, sets = votes.predictions.copy(), np.arange(len(votes.predictions))[:, None]
    weights = np.broadcast_to(weights, (len(calls), votes.shares.shape[2]))
    best = votes.shares[sets, np.arange(calls.shape[1]), calls] * weights[sets, calls] * (1 + 1e-9)
    for label in range(weights.shape[1]):
        merit = votes.shares[:, :, label] * weights[:, label, None]
        calls[merit > best] = label
        np.maximum(best, merit, out=best)
    return Votes(calls, votes.shares)


def _matching_weights(shares: np.ndarray, frequencies: np.ndarray) -> np.ndarray:
    """The weights (sets, classes) under which each class's mean share is its frequency.

    They undo an engine's own leaning, such as that of a classifier with class weights.
    """
    by_class = np.ascontiguousarray(shares.transpose(0, 2, 1))
    weights = np.ones(by_class.shape[:2])
    for _ in range(_MATCHING_ROUNDS):
        totals = np.einsum("scr,sc->sr", by_class, weights)
        means = np.einsum("scr,sr->sc", by_class, 1 / totals) * weights / totals.shape[1]
        weights *= np.divide(frequencies, means, out=np.ones_like(means), where=means > 1e-12)
    return weights


def class_weights(held_out: Tested, score: Score) -> np.ndarray:
    """The weights (sets, classes) that serve `score`: matching ones over a power of the frequency.

    The score's own power stands, unless another does better on these rows by more than luck would.
    """
    assert held_out.shares is not None
    frequencies, votes = held_out.truth.frequencies(), Votes(held_out.predictions, held_out.shares)
    candidates = (
        _matching_weights(held_out.shares, frequencies) / frequencies ** _POWERS[:, None, None]
    )
    rare = (held_out.rows - held_out.actual.max()) / (len(frequencies) - 1)  # rows in a class
    luck = 0.25 / np.sqrt(max(rare, 1))
    losses = [
        score.loss(replace(held_out, predictions=weighed(votes, weights).predictions))
        + luck * abs(power - score.power)
        for power, weights in zip(_POWERS, candidates, strict=True)
    ]
    return candidates[np.round(losses, 9).argmin(axis=0), np.arange(candidates.shape[1])]


def _held_out(
    engine: Engine, fitted: Fitted, training: Training, ks: Sequence[K]
) -> tuple[Tested, str]:
    """Votes on training rows that did not shape them, and in words how they were got."""
    if tested := fitted.held_out(training):
        return tested, training.leaving_out
    training = training.judged
    labels = training.target.values
    folds = fold_numbers(labels, _FOLDS, True, training.seed, training.groups)
    held = [folds == fold for fold in np.unique(folds) if len(set(labels[folds != fold])) > 1]
    if not held:
        return training.tested(fitted.predict(training.rows)), "fitted"
    votes = [engine.fit(training.take(~rows), ks).predict(training.rows[rows]) for rows in held]
    rows = np.concatenate(list(map(np.flatnonzero, held)))
    return training.tested(joined_votes(votes), rows), f"{_FOLDS}-fold cross-validated"


@dataclass(frozen=True)
class Predictor:
    """A fitted engine with its decisions. It gives a set of votes for each k that was asked for."""

    fitted: Fitted
    ks: list[K]  # with the one chosen in place of AUTO
    softening: Softening | None = None  # of the votes for AUTO, which come last
    weights: np.ndarray | None = None  # (different ks, classes)
    steps: tuple[str, ...] = ()

    def predict(self, queries: np.ndarray) -> Votes:
        votes = self.fitted.predict(queries)
        order = list(map(in_order(self.ks).index, self.ks))
        if votes.shares is None:
            return Votes(votes.predictions[order], None)
        shares = votes.shares[order]
        if self.weights is not None:
            votes = weighed(votes, self.weights)
        if self.softening:
            shares[-1] = self.softening.apply(shares[-1])
        if not self.fitted.gives_probabilities:
            shares[:] = np.nan
        return Votes(votes.predictions[order], shares)

    def records(self, queries: np.ndarray) -> Records:
        records = self.fitted.records(queries)
        return replace(records, steps=(*records.steps, *self.steps))


def fit_predictor(engine: Engine, training: Training, asked: Sequence[K]) -> Predictor:
    """Choose k if that is `asked` for, fit the engine, and then its decisions."""
    chosen, how = engine.choose_k(training) if AUTO in asked else (AUTO, "")
    ks = [chosen if k == AUTO else k for k in asked]
    fitted, steps = engine.fit(training, in_order(ks)), [how] if how else []
    target, score = training.target, training.decides_by
    is_weighed = score is not None and bool(score.power)
    may_soften = AUTO in asked and engine.uses_neighbours and has_commonest_class(target)
    if (target.classes or 0) < 2 or not (is_weighed or may_soften):
        return Predictor(fitted, ks, steps=tuple(steps))

    held_out, how = _held_out(engine, fitted, training, in_order(ks))
    softening = weights = None
    if may_soften and (softening := fit_softening(held_out, in_order(ks).index(chosen))):
        steps.append(
            f"softened the shares under k: auto until their {how} mean matched the classes' "
            "frequencies"
        )
    if score and is_weighed:
        weights = class_weights(held_out, score)
        steps.append(
            "called the class with the largest share times a class weight, fitted for "
            f"{score.title} to {how} shares on the training rows"
        )
    return Predictor(fitted, ks, softening, weights, tuple(steps))
