"""Classic KNN (the paper's Algorithm 1): rank once for the largest k, then vote for every k."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from knnlab.engine import Engine, Fitted, Training, weights_option

if TYPE_CHECKING:
    import numpy as np

    from knnlab.core.target import Votes
    from knnlab.knn.classic import Knn


@dataclass(frozen=True, kw_only=True)
class Classic(Engine):
    weights: str = weights_option()

    takes_coded = True

    def fit(self, training: Training, ks: Sequence[int]) -> Fitted:
        from knnlab.knn.classic import Knn

        knn = Knn(training.metric, training.rows, training.target, self.weights, training.coded)
        return FittedKnn(knn, ks)


@dataclass(frozen=True)
class FittedKnn(Fitted):
    knn: Knn
    ks: Sequence[int]

    def predict(self, queries: np.ndarray) -> Votes:
        return self.knn.predict(queries, self.ks)

    def neighbours(self, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.knn.neighbours(queries, self.ks[-1], ties=True)


ENGINES = [Classic(kind="classic-knn", about="plain KNN: the k nearest training rows vote")]
