"""The engine classic-knn, and the choice of k that the engines built on KNN share."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from knnlab.core.scores import SCORES, Tested
from knnlab.core.target import Votes
from knnlab.engine import Engine, Fitted, Training
from knnlab.knn.classic import Knn
from knnlab.options.keys import engine_keys
from knnlab.options.values import K

_ALL_TRIED, _MOST_TRIED = 25, 300


def auto_ks(rows: int) -> list[int]:
    """What `k: auto` tries: every k up to 25, and then steps of a quarter up to 3 √rows."""
    ks = list(range(1, _ALL_TRIED + 1))
    while (k := round(1.25 * ks[-1])) <= min(3 * rows**0.5, rows / 4, _MOST_TRIED):
        ks.append(k)
    return ks


class KnnEngine(Engine):
    def choose_k(self, training: Training) -> tuple[K, str]:
        """Classic KNN's best k by leave-one-out, or the smallest of several.

        Classes go by the Brier score, as only honest shares do well by it.
        """
        count, others = len(training.rows), max(training.fewest_others, 1)
        ks = [k for k in auto_ks(count) if k <= others and self.rows_needed(k) <= count]
        tested = FittedKnn(self.knn(training), ks).held_out(training)
        score = SCORES["brier"] if training.target.classes else training.score
        rows = "the" if tested.rows == count else f"about {round(tested.rows, -1):,} of the"
        how = f"the {training.leaving_out} {score.title} of classic KNN on {rows} training rows"
        return ks[
            int(score.loss(tested).argmin())
        ], f"chose, under k: auto, from 1 to {ks[-1]} by {how}"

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

    def held_out(self, training: Training) -> Tested:
        judged = training.sample()
        return training.tested(self.knn.predict_own(self.ks, training.groups, judged), judged)


CLASSIC = Classic(
    kind="classic-knn",
    about="plain KNN: the k nearest training rows vote",
    options=engine_keys("weights"),
)
