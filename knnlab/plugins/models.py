"""A user's scikit-learn model as an engine."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier, is_regressor

from knnlab.core.records import Records, Selection
from knnlab.core.target import Votes
from knnlab.engine import Engine, Fitted, Training
from knnlab.errors import InputError, quoted
from knnlab.plugins.inside import group_arguments, seeded, selected_columns


class External(Engine):
    uses_neighbours = False

    def rows_needed(self, k: int) -> int:
        return 1

    def fitted(self, training: Training, labels: np.ndarray) -> tuple[Any, Records]:
        model = seeded(self.own_code, training.seed % 2**32)
        keys = () if training.groups is None else group_arguments(model)
        model.fit(training.rows, labels, **dict.fromkeys(keys, training.groups))
        columns = selected_columns(model, len(training.feature_of_column))
        if columns is None:
            return model, Records()
        kept = np.isin(np.arange(training.features), training.feature_of_column[columns])
        return model, Records(selection=Selection(kept.astype(float)))


class Classifier(External):
    tasks = ("classification",)

    def fit(self, training: Training, ks: Sequence[Any]) -> Fitted:
        # The classifier sees the real labels, as its parameters may name them.
        classes: list[Any] = list(training.class_names)
        if all(re.fullmatch(r"0|-?[1-9]\d{0,17}", name) for name in classes):
            classes = [int(name) for name in classes]
        model, records = self.fitted(training, np.array(classes)[training.target.values])
        return FittedModel(model, records, {label: i for i, label in enumerate(classes)})


class Regressor(External):
    tasks = ("regression",)

    def fit(self, training: Training, ks: Sequence[Any]) -> Fitted:
        return FittedModel(*self.fitted(training, training.target.values), numbers=None)


@dataclass(frozen=True)
class FittedModel(Fitted):
    model: Any
    found: Records
    numbers: dict[Any, int] | None  # of the classes, by their labels; None for regression

    def predict(self, queries: np.ndarray) -> Votes:
        predicted = np.reshape(self.model.predict(queries), len(queries))
        if self.numbers is None:
            if not np.isfinite(predicted).all():
                raise ValueError("the regressor predicted a value that is not a finite number")
            return Votes(predicted[None].astype(float), None)
        labels = predicted.tolist()
        if unknown := [label for label in labels if label not in self.numbers]:
            raise ValueError(f"the classifier predicted {quoted(unknown[0])}, which is no class")
        shares = np.full((len(queries), len(self.numbers)), np.nan)
        if hasattr(self.model, "predict_proba"):
            # Without `classes_`, scikit-learn's convention is that the columns are sorted.
            order = getattr(self.model, "classes_", sorted(self.numbers))
            shares[:, [self.numbers[label] for label in order]] = self.model.predict_proba(queries)
        return Votes(np.array([[self.numbers[label] for label in labels]]), shares[None])

    def records(self, queries: np.ndarray) -> Records:
        return self.found


def classifier_engine(name: str, given: Any) -> Engine:
    """`given` is a classifier or regressor, or a function or class that makes one."""
    try:
        model = clone(given() if callable(given) else given)
    except Exception as error:
        raise InputError(f"The engine '{name}' is no scikit-learn model: {error}") from error
    shown = " ".join(repr(model).split())
    has_tags = hasattr(model, "__sklearn_tags__")
    if has_tags and is_classifier(model):
        return Classifier(kind=name, about=f"a scikit-learn classifier, {shown}", own_code=model)
    if has_tags and is_regressor(model):
        return Regressor(kind=name, about=f"a scikit-learn regressor, {shown}", own_code=model)
    raise InputError(f"The engine '{name}' is {shown}, which is not a classifier or a regressor.")
