"""KNN within the training rows, by which subsets are judged."""

from typing import Any

import numpy as np

from knnlab.core.parallel import each, shared_blocks
from knnlab.core.scores import half_brier, residuals
from knnlab.core.target import Votes
from knnlab.data.splits import fold_numbers, hold_out
from knnlab.decision import weighed
from knnlab.engine import Training
from knnlab.errors import InputError
from knnlab.knn.weighted import weighted_votes


def inner_in_words(inner: Any, grouped: bool = False) -> str:
    if inner == "loo":
        return "leave-one-group-out" if grouped else "leave-one-out"
    words = f"{inner}-fold" if inner >= 2 else f"{100 * inner:g}% hold-out"
    return f"grouped {words}" if grouped else words


class InnerKnn:
    """`inner` is 'loo', a number of folds, or a share to hold out. A group is never divided."""

    def __init__(
        self, training: Training, k: int, weights: str, inner: str | float, brier: bool
    ) -> None:
        training = training.judged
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

    def _decided(self, pack: np.ndarray) -> Votes:
        """Fitting class weights to each subset would take long, so they get the score's own."""
        training = self.training
        votes = self.votes(pack.take(training.feature_of_column, axis=1))
        if not (training.decides_by and training.score.power):
            return votes
        return weighed(votes, training.target.frequencies() ** -training.score.power)

    def _loss(self, pack: np.ndarray) -> np.ndarray:
        votes = self._decided(pack)
        loss = self.training.score.loss(self.training.tested(votes, self.judged))
        if not self.brier or votes.shares is None:
            return loss
        # Half the Brier score is at most 1, so this adds no more than one wrong row would.
        return loss + half_brier(residuals(*votes, self.truth)) / len(self.truth.values)

    def scores(self, weights: np.ndarray) -> dict[str, float]:
        """How one weighting looks from inside the search, which flatters it."""
        tested = self.training.tested(self._decided(weights[None]), self.judged)
        scores = {"search_score": self.training.score.function(tested)[0]}
        if self.training.target.classes:
            scores["search_accuracy"] = 100 * tested.hits.mean()
        return {name: round(float(score), 6) for name, score in scores.items()}
