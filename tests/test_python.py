import importlib
import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import blobs, cli, config, read, table_file, write
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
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
    for wine, share in (1, 12), (2, 14):  # the labels are the file's own, in every split
        constant = {"mine": DummyClassifier(strategy="constant", constant=wine)}
        assert set(knnlab.run(keys, classifiers=constant, out="out")["correct"]) == {share}
    with pytest.raises(knnlab.InputError, match="not a classifier"):
        knnlab.run(keys, classifiers={"mine": LinearRegression()})


OWN = """
import helper
from sklearn.dummy import DummyClassifier

class Own(DummyClassifier):
    def predict(self, X):
        return [helper.answer() for _ in X]
"""


def test_results_follow_the_code_that_is_loaded(monkeypatch):
    def run():
        keys = {"dataset": "wine", "engines": "own", "k": 1, "metric": "euclidean", "repeats": 1}
        runs = knnlab.run(keys, classifiers={"own": make_pipeline(own.Own())}, out="out")
        reused = json.loads(Path("out/manifest.json").read_text())["timings"]["tasks_reused"]
        return runs["correct"].item(), reused

    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    write("own.py", OWN)
    write("helper.py", "def answer(): return 1")
    monkeypatch.syspath_prepend(Path.cwd())
    own = importlib.import_module("own")
    assert run() == (12, 0)
    write("helper.py", "def answer(): return 2")
    assert run() == (12, 1)
    importlib.reload(own.helper)
    assert run() == (14, 0)
    write("helper.py", "def answer(): return -1")
    importlib.reload(own.helper)
    with pytest.raises(knnlab.KnnlabError, match="predicted '-1', which is no class"):
        run()


def test_a_shuffling_splitter_inside_a_classifier_is_seeded():
    grid = GridSearchCV(
        KNeighborsClassifier(), {"n_neighbors": [1, 3, 5, 9]}, cv=KFold(2, shuffle=True)
    )
    keys = {"dataset": table_file("d.csv", *blobs(90, 2)), "engines": "grid", "k": 1, "repeats": 8}
    pd.testing.assert_frame_equal(*(knnlab.run(keys, classifiers={"grid": grid}) for _ in range(2)))


def test_an_entry_point_is_loaded_only_when_named(monkeypatch):
    write(
        "site/mine.py",
        "open('imported', 'w').close()\nfrom sklearn import naive_bayes\n"
        "class GaussianNB(naive_bayes.GaussianNB):\n    def fit(self, X, y): "
        "return super().fit(X, y)\n",
    )
    write("site/mine-1.dist-info/METADATA", "Name: mine\nVersion: 1\n")
    write("site/mine-1.dist-info/entry_points.txt", "[knnlab.engines]\nbayes = mine:GaussianNB\n")
    monkeypatch.setenv("PYTHONPATH", "site")
    assert "Did you mean 'bayes'" in cli("sweep-k", "--engine", "bays", status=2).stderr
    cli("sweep-k", "--engine", "mine:GaussianNB", status=2)
    assert not Path("imported").exists()
    sweep = "sweep-k", "--engine", "bayes", "--k", 1, "--out", "out"
    assert "bayes" in cli(*sweep).stdout
    assert "computed 0" in cli(*sweep).stderr
