"""A user's scikit-learn model as an engine."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn import config_context
from sklearn.base import BaseEstimator, clone, is_classifier, is_regressor
from sklearn.ensemble import StackingClassifier, StackingRegressor
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from knnlab.core.records import Records, Selection
from knnlab.core.target import Votes
from knnlab.engine import Engine, Fitted, Training
from knnlab.errors import InputError, quoted


def seeded(model: Any, seed: int) -> Any:
    """An unfitted copy in which `seed` stands wherever there was none."""
    model = clone(model)
    for key, value in model.get_params().items():
        if key.endswith("random_state") and value is None:
            model.set_params(**{key: seed})
        elif hasattr(value, "get_n_splits") and getattr(value, "random_state", 0) is None:
            value.random_state = seed  # a splitter, which has no set_params
    return model


def _splits_by_groups(part: Any) -> bool:
    is_splitter = hasattr(part, "get_n_splits")
    return is_splitter and bool(get_routing_for_object(part).consumes("split", ["groups"]))


def _asks_for_groups(model: Any) -> bool:
    """Whether a part splits by groups, or takes them in `fit` and is now set to request them."""
    asks = False
    for part in model, *model.get_params().values():
        asks |= _splits_by_groups(part)
        is_consumer = isinstance(part, BaseEstimator) and hasattr(part, "set_fit_request")
        if is_consumer and has_fit_parameter(part, "groups"):
            part.set_fit_request(groups=True)
            asks = True
    return asks


def _split_for_stacking(model: Any, labels: np.ndarray, groups: np.ndarray) -> None:
    """scikit-learn routes nothing to a stack's splitter, so that gets its splits ready made."""
    while isinstance(model, Pipeline):
        model = model[-1]
    if isinstance(model, StackingClassifier | StackingRegressor) and _splits_by_groups(model.cv):
        model.cv = list(model.cv.split(labels, labels, groups))


def _fit(model: Any, rows: np.ndarray, labels: np.ndarray, groups: np.ndarray | None) -> None:
    """scikit-learn keeps its settings for each thread, so its routing is turned on here."""
    if groups is not None:
        _split_for_stacking(model, labels, groups)
    with config_context(enable_metadata_routing=True):
        if groups is not None and _asks_for_groups(model):
            model.fit(rows, labels, groups=groups)
            return
    model.fit(rows, labels)


def _steps(model: Any) -> list[Any]:
    if hasattr(model, "best_estimator_"):
        return _steps(model.best_estimator_)
    if isinstance(model, Pipeline):
        return [part for _, step in model.steps for part in _steps(step)]
    return [model] if hasattr(model, "fit") else []


def selected_columns(fitted: Any, columns: int) -> np.ndarray | None:
    """The columns that its selectors pass; None if it has none that sees the columns themselves."""
    places = {f"x{place}": place for place in range(columns)}  # scikit-learn's default names
    names, selected = np.array(list(places), object), None
    for step in _steps(fitted):
        if not hasattr(step, "get_feature_names_out"):
            break
        names = step.get_feature_names_out(names)
        if not all(name in places for name in names):  # it mixes columns, as PCA does
            break
        if hasattr(step, "get_support"):
            selected = np.array([places[name] for name in names], int)
    return selected


class External(Engine):
    uses_neighbours = False

    def rows_needed(self, k: int) -> int:
        return 1

    def fitted(self, training: Training, labels: np.ndarray) -> tuple[Any, Records]:
        model = seeded(self.own_code, training.seed % 2**32)
        _fit(model, training.rows, labels, training.groups)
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


def _from_margins(margins: np.ndarray, classes: int) -> np.ndarray | float:
    """Shares that rank the rows as a classifier's margins do, for the decision to work on."""
    if margins.ndim == 1:
        margins = np.column_stack([-margins, margins])
    # The margins of pairs of classes cannot be told apart here.
    return softmax(margins, axis=1).clip(1e-200) if margins.shape[1] == classes else 0.0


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
        winners = np.array([self.numbers[label] for label in labels])
        shares = np.zeros((len(queries), len(self.numbers)))
        # Without `classes_`, scikit-learn's convention is that the columns are sorted.
        order = [self.numbers[x] for x in getattr(self.model, "classes_", sorted(self.numbers))]
        if self.gives_probabilities:
            shares[:, order] = self.model.predict_proba(queries)
        elif hasattr(self.model, "decision_function"):
            shares[:, order] = _from_margins(self.model.decision_function(queries), len(order))
        if not np.isfinite(shares).all():
            raise ValueError("the classifier gave a probability that is not a finite number")
        silent = ~shares.any(axis=1)
        shares[silent, winners[silent]] = 1
        return Votes(winners[None], shares[None].clip(0))

    @property
    def gives_probabilities(self) -> bool:
        return hasattr(self.model, "predict_proba")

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
