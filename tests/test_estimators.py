import numpy as np
import pytest
from helpers import blobs, read
from sklearn.datasets import make_friedman1
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import knnlab
from knnlab.estimators import (
    GWOEnsembleClassifier,
    GWOEnsembleRegressor,
    GWOFeatureSelector,
    GWOKNNClassifier,
    GWOKNNRegressor,
)
from knnlab.study.engines import ENGINES


@parametrize_with_checks(
    [
        GWOKNNClassifier(),
        GWOKNNRegressor(),
        GWOFeatureSelector(iterations=4),
        GWOEnsembleClassifier(packs=2, iterations=2),
        GWOEnsembleRegressor(packs=2, iterations=2),
    ]
)
def test_scikit_learns_estimator_checks(estimator, check):
    check(estimator)


def test_the_estimators_work_in_a_grid_search():
    wine = read("wine")
    steps = [
        ("scale", MinMaxScaler()),
        ("select", GWOFeatureSelector(iterations=8)),
        ("knn", GWOKNNClassifier(n_jobs=-1)),
    ]
    grid = GridSearchCV(
        Pipeline(steps),
        {"knn__n_neighbors": np.array([1, 5]), "select__form": ["fresh", "sigmoid"]},
        cv=3,
        error_score="raise",
    )
    assert grid.fit(wine.rows, wine.labels).best_score_ > 0.88
    assert 0 < grid.best_estimator_["select"].get_support().sum() < 13


def test_the_largest_probability_is_the_prediction_even_in_a_tie():
    rows, labels = blobs(200, 2)
    model = GWOKNNClassifier(2).fit(rows[:100], np.array(["c", "a", "b"])[labels[:100]])
    shares = model.predict_proba(rows[100:])
    assert (shares.max(axis=1) < 0.6).any()
    assert np.array_equal(model.classes_[shares.argmax(axis=1)], model.predict(rows[100:]))


def test_a_switch_that_is_none_is_refused():
    with pytest.raises(knnlab.InputError, match="unknown switch 'iterations'"):
        GWOKNNClassifier(switches={"iterations": 500}).fit(*blobs(30, 2))


@pytest.mark.parametrize(
    ("estimator", "kind"),
    [(GWOEnsembleClassifier(), "gwo-ensemble"), (GWOFeatureSelector(), "gwo-select")],
)
def test_the_parameters_are_the_engines_options_with_their_defaults(estimator, kind):
    engine = ENGINES[kind]
    options = engine.written() | {"iterations": engine.settings["iterations"][0]}
    assert {key: estimator.get_params()[key] for key in options} == options


@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_the_hybrids_mean_of_0_and_1_is_its_share_of_votes_for_1(weights):
    rows, labels = blobs(120, 3, classes=2)
    regressor = GWOKNNRegressor(weights=weights).fit(rows[:90], labels[:90])
    classifier = GWOKNNClassifier(weights=weights).fit(rows[:90], labels[:90])
    means = regressor.predict(rows[90:])
    np.testing.assert_allclose(means, classifier.predict_proba(rows[90:])[:, 1], atol=1e-12)
    assert len(set(means)) > 2


def test_auto_chooses_the_k_that_leave_one_out_does():
    rows, amounts = make_friedman1(60, 5, noise=3, random_state=0)
    models = (KNeighborsRegressor(k).fit(rows, amounts) for k in range(1, 26))
    errors = [((model.predict(None) - amounts) ** 2).mean() for model in models]
    assert GWOKNNRegressor("auto").fit(rows, amounts).n_neighbors_ == np.argmin(errors) + 1 > 1


@pytest.mark.parametrize("model", [GWOKNNClassifier(), GWOEnsembleClassifier(iterations=2)])
def test_the_first_class_in_sorted_rows_does_not_take_the_ties(model):
    rows, labels = np.repeat([[0.0], [1.0]], 100, axis=0), np.zeros(200, int)
    labels[20:100] = labels[120:] = 1
    assert model.fit(rows, labels).predict_proba(rows)[:, 1].mean() > 0.55


def test_the_selector_does_regression():
    rows, amounts = make_friedman1(300, 10, random_state=0)
    by_itself = GWOFeatureSelector(iterations=30, scoring="r2").fit(rows, amounts)
    when_told = GWOFeatureSelector(iterations=30, task="regression").fit(rows, amounts.round())
    for selector in by_itself, when_told:
        assert {0, 1, 3} <= set(selector.get_support(indices=True)) <= set(range(5))
    assert 0.7 < by_itself.search_score_ < 1


def test_groups_keep_copies_from_judging_each_other():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(100), 2)
    rows, labels = rng.random((100, 4))[groups], rng.integers(2, size=100)[groups]
    selector = GWOFeatureSelector(1, iterations=2)
    assert selector.fit(rows, labels).search_accuracy_ == 1
    assert selector.fit(rows, labels, groups.astype(str)).search_accuracy_ < 0.7


def test_the_ensemble_takes_a_function_as_its_optimiser():
    def last_alone(problem):
        problem.fitness(np.arange(problem.features) == problem.features - 1)

    rows = np.random.default_rng(0).random((150, 6))
    model = GWOEnsembleRegressor(optimiser=last_alone, aids="none").fit(
        rows, np.sin(12 * rows[:, -1])
    )
    assert model.n_evaluations_ == 6
    assert model.feature_importances_.sum() == pytest.approx(1)
    assert model.feature_importances_[-1] > 0.9


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (GWOEnsembleClassifier(0), "n_neighbors: '0' is not allowed"),
        (GWOEnsembleClassifier(30), "needs 31 rows"),
        (GWOEnsembleClassifier(iterations=[5, 9]), "Give one number"),
        (GWOEnsembleClassifier(scoring="rmse"), "scoring: 'rmse' is not known"),
        (GWOEnsembleRegressor(optimiser="bees"), "optimiser: 'bees' is not known"),
        (GWOFeatureSelector(task="sorting"), "task: 'sorting' is not known"),
    ],
)
def test_bad_parameters_are_named(model, message):
    with pytest.raises(knnlab.InputError, match=message):
        model.fit(*blobs(30, 2))
