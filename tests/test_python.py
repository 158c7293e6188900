from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import blobs, cli, config, read, table_file, write
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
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


def test_a_scikit_learn_classifier_sees_the_same_splits():
    keys = {
        "dataset": table_file("d.csv", *blobs(120, 3, classes=2)),
        "engines": "classic-knn",
        "k": 5,
        "metric": "euclidean",
    }
    runs = (
        knnlab.run(keys, classifiers={"peer": KNeighborsClassifier(5)})
        .groupby("engine")["correct"]
        .agg(list)
    )
    assert runs["peer"] == runs["classic-knn"]


def test_a_classifier_is_seeded_and_its_parameters_key_its_results():
    keys = {"dataset": "wine", "engines": "mine", "k": 1, "metric": "euclidean", "repeats": 3}
    forests = [knnlab.run(keys, classifiers={"mine": RandomForestClassifier(1)}) for _ in range(2)]
    pd.testing.assert_frame_equal(*forests)
    scores = [
        knnlab.run(
            keys, classifiers={"mine": DummyClassifier(strategy="constant", constant=c)}, out="out"
        )["correct"]
        for c in (0, 1)
    ]
    assert not scores[0].equals(scores[1])
    with pytest.raises(knnlab.InputError, match="not a classifier"):
        knnlab.run(keys, classifiers={"mine": LinearRegression()})


def test_an_entry_point_is_loaded_only_when_named(monkeypatch):
    write(
        "site/mine.py",
        "open('imported', 'w').close()\nfrom sklearn.naive_bayes import GaussianNB\n",
    )
    write("site/mine-1.dist-info/METADATA", "Name: mine\nVersion: 1\n")
    write("site/mine-1.dist-info/entry_points.txt", "[knnlab.engines]\nbayes = mine:GaussianNB\n")
    monkeypatch.setenv("PYTHONPATH", "site")
    assert "Did you mean 'bayes'" in cli("sweep-k", "--engine", "bays", status=2).stderr
    cli("sweep-k", "--engine", "mine:GaussianNB", status=2)
    assert not Path("imported").exists()
    assert "bayes" in cli("sweep-k", "--engine", "bayes", "--k", 1).stdout
