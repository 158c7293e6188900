"""What searches and filters share: how they judge features, and classic KNN on those chosen."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from knnlab.engine import Engine, Fitted, Training, option, weights_option
from knnlab.options import values
from knnlab.options.values import K
from knnlab.records import Records, Selection

if TYPE_CHECKING:
    import numpy as np

    from knnlab.core.target import Votes
    from knnlab.knn.classic import Knn
    from knnlab.selection.fitness import InnerKnn
    from knnlab.selection.search import Found

MOST_FEATURES = 10_000_000
WIDE = 100


def is_wide(training: Training) -> bool:
    return training.features > max(WIDE, len(training.rows))


@dataclass(frozen=True, kw_only=True)
class Selector(Engine):
    weights: str = weights_option()
    inner: str | float = option("loo", values.inner)
    error_weight: float = option(0.99, partial(values.number, low=0, high=1))
    tiebreak: str = option("auto", partial(values.choice, allowed=["auto", "brier", "none"]))
    graded: bool = False  # whether it finds weights, and not a subset

    ranks_training_rows = takes_coded = True

    @abstractmethod
    def find(self, training: Training, k: int) -> Found:
        """The best features by the fitness."""

    def batches(self, ks: tuple[K, ...]) -> list[tuple[K, ...]]:
        return [(k,) for k in ks]

    def rows_needed(self, k: int) -> int:
        if isinstance(self.inner, str):
            return k + 1
        held = self.inner if self.inner < 1 else 1 / self.inner
        return max(int(k / (1 - held)) + 1, int(self.inner))

    def fitness_in_words(self) -> str:
        if isinstance(self.inner, str):
            how = "leave-one-out"
        else:
            how = f"{self.inner}-fold" if self.inner >= 2 else f"{100 * self.inner:g}% hold-out"
        error = f"{self.error_weight:g} × {how} error on the training rows (in the leading score)"
        fitness = f"{error} + {1 - self.error_weight:g} × the share of features kept"
        if self.tiebreak == "none":
            return fitness
        where = " on wide data" if self.tiebreak == "auto" else ""
        return f"{fitness}, with the Brier score to break ties in the error{where}"

    @abstractmethod
    def setup(self) -> str:
        """How it was run, as a sentence without its subject."""

    def described(self) -> dict[str, Any]:
        """Engines often share a `setup`, which a report can then state once."""
        described, setup = super().described(), self.setup()
        return {**described, "method": f"{described['method']} It {setup}", "setup": setup}

    def breaks_ties(self, training: Training) -> bool:
        """On wide data many subsets make no error, and the smallest of them is only lucky."""
        if training.target.classes is None:
            return False
        return is_wide(training) if self.tiebreak == "auto" else self.tiebreak == "brier"

    def inner_knn(self, training: Training, k: int, brier: bool = False) -> InnerKnn:
        from knnlab.selection.fitness import InnerKnn

        return InnerKnn(training, k, self.weights, self.inner, brier)

    def fit(self, training: Training, ks: Sequence[int]) -> Fitted:
        from knnlab.knn.classic import Knn
        from knnlab.knn.weighted import weighted

        (k,) = ks
        found = self.find(training, k)
        columns = found.weights[training.origin]
        rows = weighted(training.rows, columns)
        coded = None if training.coded is None else weighted(training.coded[None], columns)[0]
        knn = Knn(training.metric, rows, training.target, self.weights, coded)
        scalars = {"fitness": round(found.fitness, 8), "evaluations": found.evaluations}
        scalars |= self.inner_knn(training, k).scores(found.weights)
        curves = {"fitness": found.history} if self.iterations else {}
        records = Records(scalars, curves, Selection(found.weights, self.graded))
        return FittedSelection(knn, k, columns, records)


@dataclass(frozen=True)
class FittedSelection(Fitted):
    knn: Knn
    k: int
    column_weights: np.ndarray
    found: Records

    def predict(self, queries: np.ndarray) -> Votes:
        from knnlab.knn.weighted import weighted

        return self.knn.predict(weighted(queries, self.column_weights), [self.k])

    def neighbours(self, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        from knnlab.knn.weighted import weighted

        return self.knn.neighbours(weighted(queries, self.column_weights), self.k)

    def records(self, queries: np.ndarray) -> Records:
        return self.found
