import numpy as np
import pandas as pd
import pytest
from helpers import blobs, read, table_file
from hypothesis import given
from hypothesis import strategies as st
from knnlab.engines.problem import Problem
from knnlab.engines.search import inner_error
from scipy.optimize import Bounds, rosen
from sklearn.model_selection import LeaveOneOut, PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

import knnlab
from knnlab.algorithms.neighbours.metrics import Metric
from knnlab.algorithms.optimisers.minimize import Leaders
from knnlab.algorithms.selection.feature_search import search
from knnlab.config.load import load_study
from knnlab.datasets.splits import fold_numbers, hold_out

METHODS = ["fresh", "sigmoid", "weights", "random"]


def sphere(x):
    return (x**2).sum(axis=-1)


def ackley(x):
    return (
        -20 * np.exp(-0.2 * np.sqrt((x**2).mean(axis=-1)))
        - np.exp(np.cos(2 * np.pi * x).mean(axis=-1))
        + 20
        + np.e
    )


# The function, its bound, and the range that the mean of 30 runs should lie in.
FUNCTIONS = {
    "sphere": (sphere, 100, 0, 1e-26),
    "Ackley": (ackley, 32, 0, 1e-12),
    "Rosenbrock": (lambda x: rosen(x.T), 30, 26, 28),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_minimize_matches_the_2014_means(name):
    f, bound, low, high = FUNCTIONS[name]
    runs = [
        knnlab.minimize(f, [(-bound, bound)] * 30, seed=seed, vectorized=True).fun
        for seed in range(30)
    ]
    assert low <= np.mean(runs) <= high


def test_minimize_gives_a_scipy_result():
    def spoiling(x):
        value, x[:] = np.nan if x[0] > 1.8 else sphere(x), 99
        return value

    result = knnlab.minimize(spoiling, Bounds([1, -1], [2, 1]), wolves=8, iterations=40, seed=3)
    assert (result.nit, result.nfev, result.success, len(result.history)) == (40, 320, True, 40)
    assert result.x == pytest.approx([1, 0], abs=1e-3)
    assert result.fun == sphere(result.x) == result.history[-1]
    assert (np.diff(result.history) <= 0).all()
    assert not knnlab.minimize(lambda x: np.nan, [(0, 1)], iterations=2).success


@pytest.mark.parametrize(
    "wrong",
    [
        {"bounds": [(1, 0)]},
        {"bounds": [(0, None)]},
        {"bounds": []},
        {"wolves": 2},
        {"iterations": 0},
    ],
)
def test_minimize_refuses_bad_arguments(wrong):
    with pytest.raises(knnlab.InputError, match=next(iter(wrong))):
        knnlab.minimize(sphere, **{"bounds": [(0, 1)], **wrong})


def test_a_beaten_leader_moves_down_and_is_a_copy():
    leaders, pack = Leaders(1), np.array([[1.0], [2], [3]])
    leaders.consider(pack, np.array([1.0, 2, 3]))
    pack[:] = 7
    leaders.consider(pack, np.array([0.0, 2, 9]))
    assert leaders.positions.ravel().tolist() == [7, 1, 2]


@given(st.sampled_from(METHODS), st.integers(1, 7), st.integers(1, 12), st.integers(0, 999))
def test_a_search_scores_nothing_empty_or_twice_and_keeps_the_best(
    method, features, iterations, seed
):
    scored = []

    def error(weights):
        scored.append(tuple(weights))
        return hash(scored[-1]) % 3 / 10  # many ties

    found = search(
        lambda pack: np.array([error(w) for w in pack]), features, method, 4, iterations, seed
    )
    assert len(set(scored)) == len(scored) == found.evaluations <= 4 * iterations
    assert all(any(weights) for weights in scored)
    fitness = [0.99 * (hash(w) % 3 / 10) + 0.01 * (np.array(w) > 0).mean() for w in scored]
    assert found.history[-1] == pytest.approx(min(fitness))
    assert tuple(found.weights) == scored[np.argmin(np.round(fitness, 12))]


@pytest.mark.parametrize("method", ["fresh", "weights"])
def test_the_origin_does_not_pull_a_search(method):
    """A target is as easy to find as its mirror image."""

    def misses(target):
        ends = [
            search(lambda w: 100 * np.abs(w - target).mean(axis=1), 60, method, 10, 12, seed)
            for seed in range(60)
        ]
        return np.mean([found.error for found in ends])

    target = (np.arange(60) % 4 == 0) * 1.0
    assert misses(target) == pytest.approx(misses(1 - target), rel=0.15)


@pytest.mark.parametrize("inner", ["loo", 4, 0.3])
def test_the_inner_error_equals_scikit_learns(inner):
    rows, labels = blobs(80, 5, classes=2)
    weights = np.array([1, 0, 0.5, 0, 0.1])
    (engine,) = load_study({"dataset": "iris", "engines": "gwo-select", "inner": inner}).engines
    ours = inner_error(
        engine, Problem(rows, labels, rows[:0], np.arange(5), Metric("euclidean"), 1, 9), 5
    )(np.array([np.ones(5), weights]))[1]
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
