"""Scikit-learn estimators over the same code as the engines.

None scales its input, so put a scaler before it in a Pipeline.
"""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import check_is_fitted, validate_data

from knnlab.core.hashing import by_appearance
from knnlab.core.metrics import DEFAULT_P, METRICS, Metric
from knnlab.core.parallel import cores, on_threads
from knnlab.core.records import Records
from knnlab.core.scores import SCORES, Score
from knnlab.core.target import Target, Votes
from knnlab.data.numbers import LARGEST_VALUE
from knnlab.decision import fit_predictor
from knnlab.engine import Engine, Training
from knnlab.errors import InputError
from knnlab.gwo_knn.reading import READINGS, SWITCHES
from knnlab.options.keys import STUDY_KEYS
from knnlab.options.nodes import Node, from_python
from knnlab.options.values import AIDS, AUTO, MOST_K, K, one_of, whole
from knnlab.plugins.optimisers import optimiser_engine
from knnlab.study.cell import variants
from knnlab.study.engines import parse_engine

__all__ = [
    "GWOEnsembleClassifier",
    "GWOEnsembleRegressor",
    "GWOFeatureSelector",
    "GWOKNNClassifier",
    "GWOKNNRegressor",
]


def _measurable(name: str, numbers: np.ndarray) -> np.ndarray:
    if not np.abs(numbers).max() <= LARGEST_VALUE:
        raise InputError(f"{name} holds a value beyond ±{LARGEST_VALUE:g}. Scale it first.")
    return numbers


class _OverEngine(BaseEstimator):
    """Turns parameters into an engine, and X and y into its training rows."""

    random_state: Any
    n_jobs: int | None
    scoring: str | None = None

    def _task(self, y: np.ndarray) -> str:
        raise NotImplementedError

    def _node(self, key: str) -> Node:
        return replace(from_python(getattr(self, key), type(self).__name__), key=key)

    def _engine(
        self, given: Mapping[str, Any], *keys: str, own: Mapping[str, Engine] | None = None
    ) -> Engine:
        """The engine with the options `given`, and with the parameters that `keys` name."""
        options = {**given, **{key: getattr(self, key) for key in ("iterations", "weights", *keys)}}
        engine = parse_engine(from_python(options, type(self).__name__), {}, own or {})
        parameters, *others = variants(engine.settings)
        if others:
            raise self._node("iterations").error("is not allowed. Give one number.")
        return engine.with_settings(dict(parameters))

    def _k(self) -> K:
        node = self._node("n_neighbors")
        return AUTO if node.value == AUTO else whole(1, MOST_K)(node)

    def _score(self, task: str) -> Score:
        if self.scoring is None:
            return SCORES["rmse" if task == "regression" else "accuracy"]
        allowed = [name for name, score in SCORES.items() if score.task == task]
        return SCORES[one_of(*allowed)(self._node("scoring"))]

    def _target(self, y: np.ndarray, task: str) -> Target:
        if task == "regression":
            return Target(_measurable("y", y.astype(np.float64)), None)
        check_classification_targets(y)
        labels, firsts = by_appearance(y)
        self._classes = y[firsts]
        return Target(labels, len(self._classes))

    def _fit(self, engine: Engine, X: Any, y: Any, groups: Any = None) -> None:
        k, name = self._k(), one_of(*METRICS)(self._node("metric"))
        metric = Metric(name, STUDY_KEYS["p"].parse(self._node("p")))
        X, y = validate_data(self, X, y, dtype=np.float64, order="C")
        check_consistent_length(X, groups)
        task = self._task(y)
        target = self._target(y, task)
        needed = engine.rows_needed_for(k)
        if len(X) < needed:
            raise InputError(
                f"{type(self).__name__}: n_neighbors = {k} needs {needed} rows, "
                f"but n_samples = {len(X)}."
            )
        training = Training(
            rows=_measurable("X", X),
            target=target,
            feature_of_column=np.arange(X.shape[1]),
            metric=metric,
            seed=int(check_random_state(self.random_state).randint(2**31 - 1)),
            score=self._score(task),
            decides_by=self._score(task),
            groups=None if groups is None else by_appearance(column_or_1d(groups))[0],
        )
        self._fitted = self._on_threads(fit_predictor, engine, training, [k])
        (self.n_neighbors_,) = self._fitted.ks

    def _records(self) -> Records:
        return self._fitted.records(np.empty((0, self.n_features_in_)))

    def _votes(self, X: Any) -> Votes:
        check_is_fitted(self, "_fitted")
        X = validate_data(self, X, dtype=np.float64, order="C", reset=False)
        return self._on_threads(self._fitted.predict, _measurable("X", X))

    def _on_threads(self, work: Callable[..., Any], *arguments: Any) -> Any:
        count = self.n_jobs or 1
        return on_threads(count if count > 0 else max(1, cores() + 1 + count), work, *arguments)


class _Classifier(ClassifierMixin, _OverEngine):
    def _task(self, y: np.ndarray) -> str:
        return "classification"

    @property
    def classes_(self) -> np.ndarray:
        return np.sort(self._classes)

    def predict(self, X: Any) -> np.ndarray:
        winners = self._votes(X).predictions[0]
        return self._classes[winners]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's share. The winner of a tie gets one rounding step more.

        So the largest share is the prediction, unless `scoring` gives the classes weights.
        """
        votes = self._votes(X)
        assert votes.shares is not None
        winners, shares = votes.predictions[0], votes.shares[0]
        largest = shares.max(axis=1)
        leading = shares == largest[:, None]
        tied = np.flatnonzero((leading.sum(axis=1) > 1) & leading[np.arange(len(shares)), winners])
        shares[tied, winners[tied]] = np.nextafter(largest[tied], 1)
        return shares[:, np.argsort(self._classes)]


class _Regressor(RegressorMixin, _OverEngine):
    def _task(self, y: np.ndarray) -> str:
        return "regression"

    def predict(self, X: Any) -> np.ndarray:
        return self._votes(X).predictions[0]


@dataclass(repr=False, eq=False)
class _Hybrid(_OverEngine):
    n_neighbors: K = 5
    _: KW_ONLY
    iterations: int = 25
    metric: str = "euclidean"
    p: float = DEFAULT_P
    weights: str = "uniform"
    reading: str = "gwo-knn"
    switches: Mapping[str, str] | None = None
    a_range: tuple[float, float] = (0, 2)
    random_state: Any = 0
    n_jobs: int | None = None

    def fit(self, X: Any, y: Any) -> Self:
        reading = one_of(*READINGS)(self._node("reading"))
        if self.switches:
            self._node("switches").fields(SWITCHES, "switch")
        self._fit(self._engine({**(self.switches or {}), "engine": reading}, "a_range"), X, y)
        return self


class GWOKNNClassifier(_Classifier, _Hybrid):
    """The GWO-KNN hybrid: `n_neighbors` hunts of `iterations` steps each cast one vote.

    `reading` is the name of a gwo-knn engine, and `switches` a dict that changes any of its
    switches. A row's prediction depends on its values and `random_state`, and not on the other
    rows predicted.
    """


class GWOKNNRegressor(_Regressor, _Hybrid):
    """The GWO-KNN hybrid for numbers. Its parameters are those of `GWOKNNClassifier`."""


@dataclass(repr=False, eq=False)
class _Ensemble(_OverEngine):
    n_neighbors: K = AUTO
    _: KW_ONLY
    optimiser: str | Mapping[str, Any] | Callable[[Any], object] = "gwo"
    packs: int = 6
    wolves: int = 10
    iterations: int = 100
    aids: str | tuple[str, ...] = AIDS
    metric: str = "euclidean"
    p: float = DEFAULT_P
    weights: str = "distance"
    scoring: str | None = None
    random_state: Any = 0
    n_jobs: int | None = None

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Rows with the same value in `groups` never judge each other."""
        options, own = {"engine": "gwo-ensemble", "optimiser": self.optimiser}, {}
        if callable(self.optimiser):
            options["optimiser"], own["own"] = "own", optimiser_engine("own", self.optimiser)
        self._fit(self._engine(options, "packs", "wolves", "aids", own=own), X, y, groups)
        records = self._records()
        assert records.selection
        self.feature_importances_ = records.selection.weights / records.selection.weights.sum()
        self.n_evaluations_ = records.scalars["evaluations"]
        return self


class GWOEnsembleClassifier(_Classifier, _Ensemble):
    """Many KNN classifiers vote, on subsets of the features that several packs of wolves found.

    `optimiser` is a name, a dict of a `name` and options, or a function of a problem. After `fit`:
    `feature_importances_`, which sum to 1, and `n_evaluations_`.
    """


class GWOEnsembleRegressor(_Regressor, _Ensemble):
    """The ensemble for numbers. Its parameters are those of `GWOEnsembleClassifier`."""


@dataclass(repr=False, eq=False)
class GWOFeatureSelector(SelectorMixin, _OverEngine):
    """Keeps the features that binary GWO finds best for KNN on the rows given to `fit`.

    With `task='auto'`, a y that has fractions is a regression. After `fit`: `support_`,
    `n_evaluations_`, `history_` (the best fitness after each iteration) and `search_score_`, which
    is measured inside the search and so is optimistic. So is `search_accuracy_`, a share of 1.
    """

    n_neighbors: K = 5
    _: KW_ONLY
    wolves: int = 10
    iterations: int = 100
    aids: str | tuple[str, ...] = AIDS
    form: str = "fresh"
    transfer: str = "auto"
    a_range: tuple[float, float] = (0, 2)
    inner: str | float = "loo"
    error_weight: float = 0.99
    tiebreak: str = "auto"
    screen: str | int = "auto"
    metric: str = "euclidean"
    p: float = DEFAULT_P
    weights: str = "uniform"
    task: str = "auto"
    scoring: str | None = None
    random_state: Any = 0
    n_jobs: int | None = None

    def _task(self, y: np.ndarray) -> str:
        task = one_of("auto", "classification", "regression")(self._node("task"))
        if task != "auto":
            return task
        return "regression" if type_of_target(y) == "continuous" else "classification"

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Rows with the same value in `groups` never judge each other."""
        of_gwo = "wolves", "aids", "form", "transfer", "a_range"
        of_fitness = "inner", "error_weight", "tiebreak", "screen"
        self._fit(self._engine({"engine": "gwo-select"}, *of_gwo, *of_fitness), X, y, groups)
        records = self._records()
        del self._fitted  # It holds the training rows, which a selector has no use for.
        assert records.selection
        self.support_ = records.selection.weights > 0
        self.n_evaluations_ = records.scalars["evaluations"]
        self.history_ = records.curves["fitness"]
        self.search_score_ = records.scalars["search_score"]
        self.search_accuracy_ = records.scalars.get("search_accuracy", np.nan) / 100
        return self

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
