"""Scikit-learn estimators over the same code as the engines.

Neither scales its input, so put a scaler before it in a Pipeline.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np

from knnlab.algorithms.gwo_knn.reading import READINGS, SWITCHES
from knnlab.algorithms.neighbours.metrics import DEFAULT_P, LARGEST_P, METRICS, Metric
from knnlab.algorithms.neighbours.votes import Target, Votes
from knnlab.algorithms.parallel import cores, threads
from knnlab.config.engines import parse_engine
from knnlab.datasets.infer.columns import LARGEST_VALUE
from knnlab.datasets.prepare import by_first_row
from knnlab.engines.base import MOST_ITERATIONS, Fitted, Training
from knnlab.errors import InputError, missing_extra
from knnlab.parsing import values
from knnlab.parsing.nodes import from_python
from knnlab.scores import SCORES

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.feature_selection import SelectorMixin
    from sklearn.utils import check_random_state
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(str(missing_extra("knnlab.estimators", "sklearn"))) from error

__all__ = ["GWOFeatureSelector", "GWOKNNClassifier"]


def _measurable(rows: np.ndarray) -> np.ndarray:
    if np.abs(rows).max() > LARGEST_VALUE:
        raise InputError(f"X holds a value beyond the limit of ±{LARGEST_VALUE:g}. Scale it first.")
    return rows


def _fit(estimator: Any, X: Any, y: Any, options: Mapping[str, Any]) -> tuple[Fitted, np.ndarray]:
    """The fitted engine, and the class behind each label number."""
    place = type(estimator).__name__
    keys = "n_neighbors", "metric", "p", "iterations"
    fields = {key: replace(from_python(getattr(estimator, key), place), key=key) for key in keys}
    k = values.whole(fields["n_neighbors"], 1, values.MOST_K)
    metric = Metric(
        values.choice(fields["metric"], METRICS), values.number(fields["p"], 1, LARGEST_P)
    )
    iterations = values.whole(fields["iterations"], 1, MOST_ITERATIONS)
    engine = parse_engine(from_python({**options, "weights": estimator.weights}, place), {}, {})

    X, y = validate_data(estimator, X, y, dtype=np.float64, order="C")
    check_classification_targets(y)
    if len(X) < engine.rows_needed(k):
        raise InputError(
            f"{place}: n_neighbors = {k} needs {engine.rows_needed(k)} rows, "
            f"but n_samples = {len(X)}."
        )
    classes, labels = by_first_row(y)
    seed = int(check_random_state(estimator.random_state).randint(2**31 - 1))
    target, origin = Target(labels, len(classes)), np.arange(X.shape[1])
    training = Training(
        _measurable(X), target, origin, metric, iterations, seed, SCORES["accuracy"]
    )
    return _on_threads(estimator.n_jobs, engine.fit, training, [k]), classes


def _on_threads(n_jobs: int | None, work: Callable[..., Any], *arguments: Any) -> Any:
    count = n_jobs or 1
    with threads(count if count > 0 else max(1, cores() + 1 + count)) as pool:
        return pool.start(work, *arguments).result()


class GWOKNNClassifier(ClassifierMixin, BaseEstimator):
    """The GWO-KNN hybrid: `n_neighbors` hunts of `iterations` steps each cast one vote.

    `reading` is 'gwo-knn', 'gwo-knn-printed' or 'gwo-knn-reconstructed', and `switches` a dict
    that changes any of its switches. Equal votes go to the class that voted first. A row's
    prediction depends on its values and `random_state`, and not on the other rows predicted.
    """

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        iterations: int = 25,
        metric: str = "euclidean",
        p: float = DEFAULT_P,
        weights: str = "uniform",
        reading: str = "gwo-knn",
        switches: Mapping[str, str] | None = None,
        a_range: tuple[float, float] = (0, 2),
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.iterations = iterations
        self.metric = metric
        self.p = p
        self.weights = weights
        self.reading = reading
        self.switches = switches
        self.a_range = a_range
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        reading = values.choice(from_python(self.reading, "GWOKNNClassifier: reading"), READINGS)
        from_python(self.switches or {}, "GWOKNNClassifier: switches").fields(SWITCHES, "switch")
        options = {**(self.switches or {}), "engine": reading, "a_range": self.a_range}
        self._fitted, self._classes = _fit(self, X, y, options)
        self.classes_ = np.sort(self._classes)
        return self

    def _votes(self, X: Any) -> Votes:
        check_is_fitted(self)
        X = _measurable(validate_data(self, X, dtype=np.float64, order="C", reset=False))
        return _on_threads(self.n_jobs, self._fitted.predict, X)

    def predict(self, X: Any) -> np.ndarray:
        winners = self._votes(X).predictions[0]
        return self._classes[winners]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's share of the vote. The winner of a tie gets one rounding step more, so that
        the largest share is always the class predicted."""
        votes = self._votes(X)
        assert votes.shares is not None
        winners, shares = votes.predictions[0], votes.shares[0]
        largest = shares.max(axis=1)
        tied = np.flatnonzero((shares == largest[:, None]).sum(axis=1) > 1)
        shares[tied, winners[tied]] = np.nextafter(largest[tied], 1)
        return shares[:, np.argsort(self._classes)]


class GWOFeatureSelector(SelectorMixin, BaseEstimator):
    """Keeps the features that binary GWO finds best for KNN on the rows given to `fit`.

    After `fit`: `support_`, `n_evaluations_`, `history_` (the best fitness after each iteration)
    and `search_accuracy_`, a share of 1 that is measured inside the search and so is optimistic.
    """

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        wolves: int = 10,
        iterations: int = 100,
        form: str = "fresh",
        inner: str | float = "loo",
        metric: str = "euclidean",
        p: float = DEFAULT_P,
        weights: str = "uniform",
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.wolves = wolves
        self.iterations = iterations
        self.form = form
        self.inner = inner
        self.metric = metric
        self.p = p
        self.weights = weights
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        options = {
            "engine": "gwo-select",
            "wolves": self.wolves,
            "form": self.form,
            "inner": self.inner,
        }
        fitted, _ = _fit(self, X, y, options)
        records = fitted.records(np.empty((0, self.n_features_in_)))
        assert records.selection
        self.support_ = records.selection.weights > 0
        self.n_evaluations_ = records.scalars["evaluations"]
        self.history_ = records.curves["fitness"]
        self.search_accuracy_ = records.scalars["search_accuracy"] / 100
        return self

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
