import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import blobs, read, table_file, write
from sklearn.model_selection import LeaveOneOut, PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

import knnlab
from knnlab.algorithms.neighbours.metrics import Metric
from knnlab.algorithms.neighbours.votes import Target
from knnlab.config.load import load_study
from knnlab.datasets.dealing import fold_numbers, hold_out
from knnlab.engines.base import Training
from knnlab.scores import SCORES


@pytest.mark.parametrize("inner", ["loo", 4, 0.3])
def test_the_inner_error_equals_scikit_learns(inner):
    rows, labels = blobs(80, 5, classes=2)
    weights = np.array([1, 0, 0.5, 0, 0.1])
    (engine,) = load_study({"dataset": "iris", "engines": "gwo-select", "inner": inner}).engines
    training = Training(
        rows, Target(labels, 2), np.arange(5), Metric("euclidean"), 1, 9, SCORES["accuracy"]
    )
    ours = engine.inner_error(training, 5)(np.array([np.ones(5), weights]))[1]
    peer, rows = KNeighborsClassifier(5), rows * weights
    if inner == 0.3:
        held = hold_out(labels, 0.3, True, 9)
        assert ours == pytest.approx(
            1 - peer.fit(rows[~held], labels[~held]).score(rows[held], labels[held])
        )
    else:
        folds = (
            LeaveOneOut() if inner == "loo" else PredefinedSplit(fold_numbers(labels, 4, True, 9))
        )
        assert ours == pytest.approx(
            (cross_val_predict(peer, rows, labels, cv=folds) != labels).mean()
        )


def test_the_search_sheds_noise_columns():
    iris = read("iris")
    path = table_file(
        "d.csv", np.hstack([iris.rows, np.random.default_rng(0).random((150, 20))]), iris.labels
    )
    runs = knnlab.run(
        {
            "dataset": path,
            "engines": ["classic-knn", "gwo-select", "random-select"],
            "k": 5,
            "metric": "euclidean",
            "repeats": 6,
        }
    )
    means = runs.groupby("engine").mean(numeric_only=True)
    assert means.loc["gwo-select", "accuracy"] > means.loc["classic-knn", "accuracy"] + 8
    assert (
        means.loc["gwo-select", "search_accuracy"] > means.loc["random-select", "search_accuracy"]
    )
    assert means.loc[["gwo-select", "random-select"], "evaluations"].tolist() == [1000, 1000]


def test_the_search_finds_a_hidden_parity_and_reports_it():
    bits = np.random.default_rng(0).integers(2, size=(400, 11))
    path = table_file("d.csv", bits, bits[:, [1, 4, 5, 9]].sum(axis=1) % 2)
    runs = knnlab.run(
        {"dataset": path, "engines": "gwo-select", "k": 5, "metric": "euclidean", "repeats": 3},
        out="out",
    )
    assert set(runs["features"]) == {'["f1", "f4", "f5", "f9"]'}
    assert pd.read_csv("out/features.csv")["kept"].tolist() == [0, 3, 0, 0, 3, 3, 0, 0, 0, 3, 0]


NEW_OPTIMISER = """
import numpy as np

def pairs(problem, gap):
    singles = np.eye(problem.features)
    problem.fitness(singles[:-gap] + singles[gap:])
"""
NEW_ROW = """
OPTIMISERS["pairs"] = Optimiser("pairs", "pairs", {"gap": Option(1, lambda n: int(n.text()))})
"""
STUDY = """
import sys
import knnlab.algorithms.optimisers as folder
from knnlab.algorithms.optimisers import catalog

folder.__path__.append("new")
exec(sys.argv[1], vars(catalog))
import knnlab

study = {"dataset": "iris", "k": 5, "metric": "euclidean", "repeats": 1}
runs = knnlab.run({**study, "engines": {"engine": "pairs-select", "gap": 3}})
print(*runs["features"], *runs["evaluations"])
"""


def test_a_new_optimiser_is_one_file_and_one_row():
    write("new/pairs.py", NEW_OPTIMISER)
    done = subprocess.run([sys.executable, "-c", STUDY, NEW_ROW], capture_output=True, text=True)
    assert done.stdout == '["sepal_length", "petal_width"] 1\n', done.stderr
