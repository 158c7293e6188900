from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import blobs, config, read
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import knnlab
from knnlab.estimators import GWOFeatureSelector, GWOKNNClassifier


@parametrize_with_checks([GWOKNNClassifier(), GWOFeatureSelector(iterations=4)])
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


def test_run_returns_runs_csv_and_writes_only_when_asked():
    path = config(k=[1, 3], repeats=2)
    runs = knnlab.run(path)
    assert list(Path().iterdir()) == [path]
    knnlab.run({"dataset": "iris", "k": range(1, 4, 2), "repeats": 2}, out="out")
    pd.testing.assert_frame_equal(runs, pd.read_csv("out/runs.csv", dtype={"iterations": "Int64"}))


def test_a_switch_that_is_none_is_refused():
    with pytest.raises(knnlab.InputError, match="unknown switch 'iterations'"):
        GWOKNNClassifier(switches={"iterations": 500}).fit(*blobs(30, 2))
