"""The fitness of a subset, from KNN within the training rows, and the search that lowers it."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from knnlab.core.parallel import each, shared_blocks
from knnlab.core.scores import half_brier, residuals
from knnlab.data.splits import fold_numbers, hold_out
from knnlab.engine import Training
from knnlab.errors import InputError, KnnlabError
from knnlab.knn.weighted import weighted_votes
from knnlab.optimisers.problem import Problem, Stop


def inner_in_words(inner: Any) -> str:
    if inner == "loo":
        return "leave-one-out"
    return f"{inner}-fold" if inner >= 2 else f"{100 * inner:g}% hold-out"


class InnerKnn:
    """`inner` is 'loo', a number of folds, or a share to hold out. A group is never divided."""

    def __init__(
        self, training: Training, k: int, weights: str, inner: str | float, brier: bool
    ) -> None:
        self.training, self.k, self.brier = training, k, brier
        self.judged: np.ndarray | None = None  # a mask of the rows predicted, or None for all
        rows, target, groups, queries = training.rows, training.target, training.groups, None
        if not isinstance(inner, str) and inner >= 2:
            groups = fold_numbers(target.values, int(inner), True, training.seed, groups)
        elif not isinstance(inner, str):
            self.judged = held = hold_out(target.values, inner, True, training.seed, groups)
            if not held.any():
                raise InputError("inner: too few rows to hold any out. Use inner: loo.")
            rows, target, groups, queries = rows[~held], target.take(~held), None, rows[held]
        self.truth = training.target if self.judged is None else training.target.take(self.judged)
        k = min(k, len(rows))  # Whole groups may take more rows away than their share.
        self.votes = weighted_votes(
            training.metric, rows, target, weights, k, groups, queries, training.coded
        )

    def error(self, pack: np.ndarray) -> np.ndarray:
        """The loss under each weighting of the features (count, features)."""
        count, width = self.training.rows.shape
        parts = shared_blocks(len(pack), count * (500 * self.k + count * width / 8))
        return np.concatenate(each(self._loss, [pack[part] for part in parts]))

    def _loss(self, pack: np.ndarray) -> np.ndarray:
        votes = self.votes(pack.take(self.training.feature_of_column, axis=1))
        loss = self.training.loss(votes, self.judged)
        if not self.brier or votes.shares is None:
            return loss
        # Half the Brier score is at most 1, so this adds no more than one wrong row would.
        return loss + half_brier(residuals(*votes, self.truth)) / len(self.truth.values)

    def scores(self, weights: np.ndarray) -> dict[str, float]:
        """How one weighting looks from inside the search, which flatters it."""
        votes = self.votes(weights[None, self.training.feature_of_column])
        scores = {"search_score": self.training.score_of(votes, self.judged)[0]}
        if self.training.target.classes:
            scores["search_accuracy"] = 100 * (votes.predictions == self.truth.values).mean()
        return {name: round(float(score), 6) for name, score in scores.items()}


class Found(NamedTuple):
    weights: np.ndarray  # (features,); a subset has 0 and 1
    fitness: float
    evaluations: int  # distinct candidates
    history: np.ndarray  # the best fitness after each iteration
    leaders: np.ndarray  # (up to 3, features): the best candidates, best first


def search(
    optimiser: Callable[[Problem], object],
    error: Callable[[np.ndarray], np.ndarray],
    features: int,
    population: int,
    iterations: int,
    seed: int,
    error_weight: float = 0.99,
    weighted: bool = False,
    out_of: int | None = None,
    worst: float = 1.0,
) -> Found:
    """Minimise error_weight · error + (1 - error_weight) · share of features kept.

    A position keeps its features above 0.5 or, if `weighted`, is their weights. `error` maps
    weights (count, features) to errors (count,), and sees no candidate that is empty or that it
    has seen before. An empty one has the `worst` fitness, and of equal ones the first wins.
    After a screen, the share is `out_of` the features that there were before it.
    """
    nothing = np.zeros(features, np.float64 if weighted else bool)
    known = {hash(nothing.tobytes()): worst}
    leaders: list[tuple[float, np.ndarray]] = []

    def score(new: dict[int, np.ndarray]) -> None:
        pack = np.array(list(new.values()), np.float64)
        for key, weights, loss in zip(new, pack, error(pack).tolist(), strict=True):
            kept = int(np.count_nonzero(new[key])) / (out_of or features)
            known[key] = error_weight * loss + (1 - error_weight) * kept
            leaders.append((known[key], weights))
        leaders[:] = sorted(leaders, key=lambda leader: leader[0])[:3]

    def objective(positions: np.ndarray) -> np.ndarray:
        pack = list(positions if weighted else positions > 0.5)
        keys = [hash(weights.tobytes()) for weights in pack]
        if new := {key: one for key, one in zip(keys, pack, strict=True) if key not in known}:
            score(new)
        return np.array([known[key] for key in keys])

    problem = Problem(objective, features, population, iterations, np.random.default_rng(seed))
    with suppress(Stop):
        optimiser(problem)
    if problem.failure:
        raise problem.failure
    if len(known) == 1:
        raise KnnlabError(
            "the optimiser ended without scoring a subset. "
            "It must call problem.fitness on a position with a value above 0.5."
        )
    best = np.array([weights for _, weights in leaders])
    return Found(best[0], leaders[0][0], len(known) - 1, problem.history, best)
