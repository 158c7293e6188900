"""A user's scikit-learn model as an engine."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import clone

from knnlab.algorithms.neighbours.votes import Votes
from knnlab.engines.base import Engine, Fitted, Training
from knnlab.engines.fingerprint import fingerprint
from knnlab.errors import quoted


def _seeded(model: Any, seed: int) -> Any:
    model = clone(model)
    for key, value in model.get_params().items():
        if key.endswith("random_state") and value is None:
            model.set_params(**{key: seed})
        elif hasattr(value, "get_n_splits") and getattr(value, "random_state", 0) is None:
            value.random_state = seed  # a splitter, which has no set_params
    return model


@dataclass(frozen=True, kw_only=True)
class External(Engine):
    model: Any

    uses_k = uses_metric = False
    uses_class_names = True
    libraries = ("scikit-learn",)

    @property
    def own_code(self) -> Any:
        return self.model

    @cached_property
    def _digest(self) -> str:
        return fingerprint(self.model)[0]

    def identity(self) -> list[Any]:
        return ["scikit-learn", self._digest]

    def rows_needed(self, k: int) -> int:
        return 1

    def fit(self, training: Training, ks: Sequence[Any]) -> Fitted:
        # The classifier sees the real labels, as its parameters may name them.
        classes: list[Any] = list(training.class_names)
        if all(re.fullmatch(r"0|-?[1-9]\d{0,17}", name) for name in classes):
            classes = [int(name) for name in classes]
        model = _seeded(self.model, training.seed % 2**32)
        model.fit(training.rows, np.array(classes)[training.target.values])
        return FittedClassifier(model, len(ks), {label: i for i, label in enumerate(classes)})


@dataclass(frozen=True)
class FittedClassifier(Fitted):
    model: Any
    sets: int  # of votes, which are all the same
    numbers: dict[Any, int]  # of the classes, by their labels

    def predict(self, queries: np.ndarray) -> Votes:
        predicted = np.reshape(self.model.predict(queries), len(queries)).tolist()
        if unknown := [label for label in predicted if label not in self.numbers]:
            raise ValueError(f"the classifier predicted {quoted(unknown[0])}, which is no class")
        shares = np.full((len(queries), len(self.numbers)), np.nan)
        if hasattr(self.model, "predict_proba"):
            columns = [self.numbers[label] for label in self.model.classes_]
            shares[:, columns] = self.model.predict_proba(queries)
        predictions = [self.numbers[label] for label in predicted]
        return Votes(np.tile(predictions, (self.sets, 1)), np.tile(shares, (self.sets, 1, 1)))
