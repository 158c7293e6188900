"""What searches and filters share: how they judge features, and classic KNN on those chosen."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from knnlab.core.records import Records, Selection
from knnlab.core.target import Votes
from knnlab.engine import Fitted, Training
from knnlab.knn.engine import FittedKnn, KnnEngine
from knnlab.knn.weighted import weighted
from knnlab.options.keys import engine_keys
from knnlab.selection.fitness import InnerKnn, inner_in_words
from knnlab.selection.search import Fitness, Found

WIDE = 100  # features
FITNESS_KEYS = engine_keys("weights", "inner", "error_weight", "tiebreak")


def is_wide(training: Training) -> bool:
    return training.features > max(WIDE, len(training.rows))


@dataclass(frozen=True, kw_only=True, eq=False)
class Selector(KnnEngine):
    graded: bool = False  # whether it finds weights, and not a subset

    fits_each_k = takes_coded = True

    @abstractmethod
    def find(self, training: Training, k: int) -> tuple[Found, list[str]]:
        """The best features by the fitness, and the steps that were taken to find them."""

    def rows_needed(self, k: int) -> int:
        inner = self.settings["inner"]
        if inner == "loo":
            return k + 1
        held = inner if inner < 1 else 1 / inner
        return max(int(k / (1 - held)) + 1, int(inner))

    def fitness(self, training: Training, screened: Training, k: int) -> tuple[Fitness, str]:
        """The fitness of subsets of the `screened` features, and the same in words."""
        weight, tiebreak, inner = (
            self.settings[key] for key in ("error_weight", "tiebreak", "inner")
        )
        # On wide data many subsets make no error, and the smallest of them is only lucky.
        brier = tiebreak == "brier" or (tiebreak == "auto" and is_wide(training))
        error = InnerKnn(screened, k, self.settings["weights"], inner, brier).error
        worst = 100.0 if math.isinf(training.score.worst) else 1.0
        how = inner_in_words(inner, training.groups is not None)
        words = (
            f"{weight:g} × {how} error in {training.score.title} on the training rows + "
            f"{1 - weight:g} × the share of features kept"
        )
        if brier and training.target.classes:
            words += ", with the Brier score to break ties in the error"
        return Fitness(
            error, screened.features, weight, self.graded, training.features, worst
        ), words

    def fit(self, training: Training, ks: Sequence[int]) -> Fitted:
        (k,) = ks
        found, steps = self.find(training, k)
        columns = found.weights[training.feature_of_column]
        coded = None if training.coded is None else weighted(training.coded[None], columns)[0]
        knn = self.knn(replace(training, rows=weighted(training.rows, columns), coded=coded))
        scalars = {"fitness": round(found.fitness, 8), "evaluations": found.evaluations}
        scalars |= InnerKnn(
            training, k, self.settings["weights"], self.settings["inner"], False
        ).scores(found.weights)
        curves = {"fitness": found.history} if "iterations" in self.options else {}
        records = Records(scalars, curves, Selection(found.weights, self.graded), tuple(steps))
        return FittedSelection(knn, ks, columns, records)


@dataclass(frozen=True)
class FittedSelection(FittedKnn):
    column_weights: np.ndarray
    found: Records

    def predict(self, queries: np.ndarray) -> Votes:
        return super().predict(weighted(queries, self.column_weights))

    def neighbours(self, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return super().neighbours(weighted(queries, self.column_weights))

    def records(self, queries: np.ndarray) -> Records:
        return self.found
