"""What searches and filters share: how they judge features, and classic KNN on those chosen."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from knnlab.core.records import Records, Selection
from knnlab.core.target import Votes
from knnlab.engine import Fitted, Training
from knnlab.knn.classic import Knn
from knnlab.knn.engine import KnnEngine
from knnlab.knn.weighted import weighted
from knnlab.options.keys import engine_keys
from knnlab.selection.fitness import Found, InnerKnn, inner_in_words

WIDE = 100  # features
FITNESS_KEYS = engine_keys("weights", "inner", "error_weight", "tiebreak")


def is_wide(training: Training) -> bool:
    return training.features > max(WIDE, len(training.rows))


@dataclass(frozen=True, kw_only=True, eq=False)
class Selector(KnnEngine):
    graded: bool = False  # whether it finds weights, and not a subset

    fits_each_k = takes_coded = True

    @abstractmethod
    def find(self, training: Training, k: int) -> Found:
        """The best features by the fitness."""

    @abstractmethod
    def setup(self) -> str:
        """How it was run, as a sentence without its subject."""

    def rows_needed(self, k: int) -> int:
        inner = self.settings["inner"]
        if inner == "loo":
            return k + 1
        held = inner if inner < 1 else 1 / inner
        return max(int(k / (1 - held)) + 1, int(inner))

    def fitness_in_words(self) -> str:
        weight, tiebreak = self.settings["error_weight"], self.settings["tiebreak"]
        error = f"{weight:g} × {inner_in_words(self.settings['inner'])} error on the training rows"
        fitness = f"{error} (in the leading score) + {1 - weight:g} × the share of features kept"
        if tiebreak == "none":
            return fitness
        where = " on wide data" if tiebreak == "auto" else ""
        return f"{fitness}, with the Brier score to break ties in the error{where}"

    def described(self) -> dict[str, Any]:
        """Engines often share a `setup`, which a report can then state once."""
        described, setup = super().described(), self.setup()
        return {**described, "method": f"{described['method']} It {setup}", "setup": setup}

    def breaks_ties(self, training: Training) -> bool:
        """On wide data many subsets make no error, and the smallest of them is only lucky."""
        tiebreak = self.settings["tiebreak"]
        return is_wide(training) if tiebreak == "auto" else tiebreak == "brier"

    def inner_knn(self, training: Training, k: int, brier: bool = False) -> InnerKnn:
        return InnerKnn(training, k, self.settings["weights"], self.settings["inner"], brier)

    def fit(self, training: Training, ks: Sequence[int]) -> Fitted:
        (k,) = ks
        found = self.find(training, k)
        columns = found.weights[training.feature_of_column]
        coded = None if training.coded is None else weighted(training.coded[None], columns)[0]
        knn = self.knn(replace(training, rows=weighted(training.rows, columns), coded=coded))
        scalars = {"fitness": round(found.fitness, 8), "evaluations": found.evaluations}
        scalars |= self.inner_knn(training, k).scores(found.weights)
        curves = {"fitness": found.history} if "iterations" in self.options else {}
        records = Records(scalars, curves, Selection(found.weights, self.graded))
        return FittedSelection(knn, k, columns, records)


@dataclass(frozen=True)
class FittedSelection(Fitted):
    knn: Knn
    k: int
    column_weights: np.ndarray
    found: Records

    def predict(self, queries: np.ndarray) -> Votes:
        return self.knn.predict(weighted(queries, self.column_weights), [self.k])

    def neighbours(self, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.knn.neighbours(weighted(queries, self.column_weights), self.k)

    def records(self, queries: np.ndarray) -> Records:
        return self.found
