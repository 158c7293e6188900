"""The engine classic-knn, and the choice of k that the engines built on KNN share."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from knnlab.core.target import Votes
from knnlab.engine import Engine, Fitted, Training
from knnlab.knn.classic import Knn
from knnlab.options.keys import engine_keys
from knnlab.options.values import K

LARGEST_AUTO_K = 25


class KnnEngine(Engine):
    def choose_k(self, training: Training) -> K:
        """Classic KNN's best k by leave-one-out, or the smallest of several."""
        count, others = len(training.rows), training.fewest_others
        if not others:
            return 1
        ks = [k for k in range(1, min(others, LARGEST_AUTO_K) + 1) if self.rows_needed(k) <= count]
        votes = self.knn(training).predict_own(ks, training.groups)
        return ks[int(training.loss(votes).argmin())]

    def knn(self, training: Training) -> Knn:
        weights = self.settings["weights"]
        return Knn(training.metric, training.rows, training.target, weights, training.coded)


class Classic(KnnEngine):
    takes_coded = True

    def fit(self, training: Training, ks: Sequence[int]) -> Fitted:
        return FittedKnn(self.knn(training), ks)


@dataclass(frozen=True)
class FittedKnn(Fitted):
    knn: Knn
    ks: Sequence[int]

    def predict(self, queries: np.ndarray) -> Votes:
        return self.knn.predict(queries, self.ks)

    def neighbours(self, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.knn.neighbours(queries, self.ks[-1], ties=True)


CLASSIC = Classic(
    kind="classic-knn",
    about="plain KNN: the k nearest training rows vote",
    options=engine_keys("weights"),
)
