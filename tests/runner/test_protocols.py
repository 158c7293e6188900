import numpy as np
import pandas as pd
import pytest
from helpers import IRIS, blobs, read, table_file, training_mask, write
from hypothesis import given
from hypothesis import strategies as st
from sklearn.impute import SimpleImputer
from sklearn.metrics import make_scorer
from sklearn.model_selection import GridSearchCV, LeaveOneOut
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

import knnlab
from knnlab.core.metrics import METRICS
from knnlab.data.prepare import fit_preparation
from knnlab.data.splits import fold_numbers, hold_out
from knnlab.runner import limits
from knnlab.study.engines import ENGINES
from knnlab.study.load import load_study

class_sizes = st.lists(st.integers(1, 30), min_size=2, max_size=6)
EVERY_ENGINE = {"engines": list(ENGINES), "iterations": 6, "k": [3, "auto"], "metric": "euclidean"}


def held_out(keys, repeat=1, fold=None):
    return ~training_mask(load_study(keys), read("d.csv"), repeat, fold)


@given(class_sizes, st.floats(0.05, 0.9), st.integers(0, 2**40))
def test_a_stratified_hold_out_keeps_every_class_in_training(sizes, share, seed):
    labels, sizes = np.repeat(range(len(sizes)), sizes), np.array(sizes)
    tested = np.bincount(labels[hold_out(labels, share, True, seed)], minlength=len(sizes))
    assert (tested < sizes).all()
    assert tested.sum() == min(np.ceil(round(share * len(labels), 9)), (sizes - 1).sum())
    if (sizes * (1 - share) > 2).all():
        assert (np.abs(tested - sizes * tested.sum() / len(labels)) < 1).all()


@given(class_sizes, st.integers(2, 7), st.integers(0, 2**40))
def test_folds_are_even_overall_and_within_each_class(sizes, folds, seed):
    labels = np.repeat(range(len(sizes)), sizes)
    numbers = fold_numbers(labels, folds, True, seed)
    for rows in numbers, *(numbers[labels == c] for c in range(len(sizes))):
        assert np.ptp(np.bincount(rows, minlength=folds)) <= 1


@pytest.mark.parametrize("stratify", [True, False])
def test_every_row_is_as_likely_to_be_tested(stratify):
    labels = np.repeat([0, 1, 2], 7)
    rates = np.mean([hold_out(labels, 0.19, stratify, seed) for seed in range(3000)], axis=0)
    assert rates == pytest.approx(4 / 21, abs=0.03)


@pytest.mark.parametrize("protocol", [{"test_size": 0.3}, {"folds": 3}])
@pytest.mark.parametrize(
    ("scale", "scaler"),
    [("minmax", MinMaxScaler()), ("standard", StandardScaler()), ("none", "passthrough")],
)
def test_a_study_equals_a_scikit_learn_pipeline(protocol, scale, scaler):
    rows, labels = blobs(150, 5, classes=2)
    rows *= [1, 10, 100, 1, 1]
    rows[::7, 2] = np.nan
    keys = {
        "dataset": table_file("d.csv", rows, labels),
        "engines": "classic-knn",
        "k": [1, 7],
        "repeats": 2,
        "scale": scale,
        **protocol,
    }
    for row in knnlab.run(keys).itertuples():
        tested = held_out(keys, row.repeat, getattr(row, "fold", None))
        peer = make_pipeline(
            SimpleImputer(strategy="median"), scaler, KNeighborsClassifier(row.k, metric=row.metric)
        )
        assert row.correct / row.total == pytest.approx(
            peer.fit(rows[~tested], labels[~tested]).score(rows[tested], labels[tested])
        )


def fitted(train, categorical, scale="minmax"):
    gappy = np.ones(len(categorical), bool)
    return fit_preparation(np.array(train, float), np.array(categorical), gappy, scale, 32)


def test_categories_come_from_training_rows_alone():
    train = np.array([[2.0, 0], [1, 5], [1, 10], [1, 10]])
    preparation = fitted(train, [True, False])
    assert preparation.apply(train).tolist() == [[0, 1, 0], [1, 0, 0.5], [1, 0, 1], [1, 0, 1]]
    test = preparation.apply(np.array([[0.0, 20], [1, np.nan], [7, 0]]))
    assert test.tolist() == [[0, 0, 2], [1, 0, 0.75], [0, 0, 0]]
    assert preparation.feature_of_column.tolist() == [0, 0, 1]


@pytest.mark.parametrize("scale", ["minmax", "standard"])
@pytest.mark.parametrize("column", [[1, np.nan], [0, np.nan], [1e20, np.nan], [1e-200, 3e-200]])
def test_preparation_keeps_two_different_rows_apart(scale, column):
    rows = np.array(column)[:, None]
    assert 0.9 < np.ptp(fitted(rows, [False], scale).apply(rows)) < 2.1


@pytest.mark.parametrize("metric", METRICS)
def test_many_categories_are_measured_as_their_own_columns_would_be(metric):
    rows, labels = blobs(300, 2)
    towns = np.random.default_rng(0).integers(20, size=300) + 20 * labels
    frame = pd.DataFrame(rows).add_prefix("f").assign(town=towns.astype(str))
    spread = pd.get_dummies(frame, dtype=float)
    if metric == "hamming":  # which counts a differing category once
        spread = frame.assign(town=towns * 1.5)
    keys = {"k": 4, "metric": metric, "scale": "none", "weights": "distance"}
    coded = knnlab.fit(frame[:200], labels[:200], categorical="town", **keys)
    plain = knnlab.fit(spread[:200], labels[:200], **keys)
    assert coded.predict_proba(frame[200:]).to_numpy() == pytest.approx(
        plain.predict_proba(spread[200:]).to_numpy()
    )


def test_k_auto_is_leave_one_out_on_the_training_rows():
    rows, labels = blobs(60, 2, classes=2, seed=4)
    keys = {
        "dataset": table_file("d.csv", rows, labels),
        "engines": "classic-knn",
        "k": "auto",
        "metric": "euclidean",
        "scale": "none",
        "repeats": 1,
        "weights": "distance",
    }
    (row,) = knnlab.run(keys).itertuples()
    tested = held_out(keys)
    brier = make_scorer(
        lambda y, shares: -((shares - y) ** 2).sum(), response_method="predict_proba"
    )
    grid = {"n_neighbors": range(1, 26)}
    peer = GridSearchCV(
        KNeighborsClassifier(weights="distance"), grid, scoring=brier, cv=LeaveOneOut()
    )
    peer.fit(rows[~tested], labels[~tested])
    assert (row.k, row.chosen_k) == ("auto", peer.best_params_["n_neighbors"])
    assert row.accuracy == pytest.approx(
        100 * peer.best_estimator_.score(rows[tested], labels[tested])
    )


def test_changing_test_rows_changes_nothing_that_was_fitted():
    rows, labels = blobs(90, 6)
    rows[::5, 0] = np.nan
    keys = {**EVERY_ENGINE, "repeats": 1, "stratify": False, "leak_check": False}
    before = knnlab.run({**keys, "dataset": table_file("d.csv", rows, labels)})
    tested = held_out({**keys, "dataset": "d.csv"})
    rows[tested], labels[tested] = rows[tested] * 50 - 7, (labels[tested] + 1) % 4
    after = knnlab.run({**keys, "dataset": table_file("d.csv", rows, labels)})
    fitted = ["chosen_k", "features", "feature_weights", "search_accuracy", "evaluations"]
    pd.testing.assert_frame_equal(before[fitted], after[fitted])
    assert not before["correct"].equals(after["correct"])


def test_on_shuffled_labels_every_engine_stays_at_chance():
    rng = np.random.default_rng(0)
    files = [
        table_file(f"{i}.csv", rng.normal(size=(100, 12)), rng.permutation(100) % 2)
        for i in range(24)
    ]
    means = (
        knnlab.run({**EVERY_ENGINE, "dataset": files, "repeats": 2, "test_size": 0.4})
        .groupby("engine")
        .mean(numeric_only=True)
    )
    assert means["accuracy"].to_numpy() == pytest.approx(50, abs=4)
    assert means.loc["gwo-select", "search_accuracy"] > 60  # what a leaky study would report


def test_renaming_classes_changes_nothing():
    write("iris.csv", IRIS.replace("setosa", "zz").replace("virginica", "0"))
    keys = {**EVERY_ENGINE, "k": [2, 4], "repeats": 3}
    pd.testing.assert_frame_equal(
        knnlab.run({**keys, "dataset": "iris.csv"}), knnlab.run({**keys, "dataset": "iris"})
    )


@pytest.mark.parametrize(
    "protocol", [{}, {"folds": 5}, {"stratify": False}, {"inner": 3}, {"inner": 0.3}]
)
def test_classes_with_one_or_two_rows(protocol):
    write("d.csv", IRIS + "9,9,9,9,lone\n1,1,1,1,pair\n1,1,1,1.1,pair\n")
    runs = knnlab.run({**EVERY_ENGINE, "dataset": "d.csv", "repeats": 2, **protocol})
    assert runs[runs["engine"] != "gwo-knn-printed"].groupby("engine")["accuracy"].mean().min() > 85


def test_the_default_k_shrinks_to_fit_a_small_file():
    runs = knnlab.run({"dataset": table_file("d.csv", *blobs(10, 2, classes=2))})
    assert runs["k"].max() == 6  # 8 training rows, and the last hunt needs three wolves


def test_a_study_that_cannot_fit_in_memory_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "free_memory", lambda: 100_000)
    with pytest.raises(knnlab.InputError, match=r"digits needs about.*--jobs"):
        knnlab.run({"dataset": "digits"})


def test_per_cell_splits_differ_between_cells_and_pair_all_engines():
    """A classifier that knows no k, metric or iterations shows what each split was."""
    keys = {
        "dataset": table_file("d.csv", *blobs(200, 3, classes=2)),
        "engines": ["classic-knn", "gwo-knn"],
        "iterations": [2, 3],
        "k": [1, 5],
        "repeats": 3,
        "splits": "per-cell",
    }
    runs = knnlab.run(keys, classifiers={"peer": KNeighborsClassifier(5)})
    areas = runs.groupby(["engine", "metric", "iterations", "k"])["auc"].agg(tuple)
    assert areas["peer"].nunique() == 8
    for iterations in 2, 3:
        cell = "euclidean", iterations, 5
        assert areas["peer"][cell] == areas["classic-knn"][cell]
    part = knnlab.run({**keys, "iterations": 3, "k": 5, "metric": "manhattan"})
    assert len(part.merge(runs)) == len(part) == 6


def test_per_cell_splits_need_the_baseline_in_every_table():
    keys = {"dataset": "iris", "engines": ["gwo-knn", "gwo-select"], "splits": "per-cell"}
    with pytest.raises(knnlab.InputError, match="same iterations"):
        load_study(keys)
