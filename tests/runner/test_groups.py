"""Subjects, copies and test files: rows that must stay on one side of a split."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import blobs, cli, table_file
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

import knnlab
from knnlab.data.splits import fold_numbers, hold_out, merge_groups
from knnlab.study.engines import ENGINES

pytestmark = pytest.mark.usefixtures("no_figures")
ONE_NN = {"engines": "classic-knn", "k": 1, "metric": "euclidean"}


@given(st.lists(st.integers(1, 9), min_size=8, max_size=40), st.booleans(), st.integers(0, 2**40))
def test_groups_stay_whole_and_every_class_is_trained_on(sizes, stratify, seed):
    groups = np.random.default_rng(seed).permutation(np.repeat(range(len(sizes)), sizes))
    labels = groups % 3
    tested, folds = (
        deal(labels, size, stratify, seed, groups)
        for deal, size in [(hold_out, 0.25), (fold_numbers, 4)]
    )
    for sides in tested, folds:
        assert len(set(zip(groups, sides, strict=True))) == len(sizes)
    assert set(tested) == {True, False}
    assert set(folds) == {0, 1, 2, 3}
    if stratify:
        for training in ~tested, *(folds != fold for fold in range(4)):
            assert set(labels[training]) == {0, 1, 2}
        for label in range(3):
            own = labels == label
            assert abs(tested[own].sum() - 0.25 * own.sum()) <= max(sizes)


def test_groups_with_a_rare_class_are_spread_over_the_folds():
    groups = np.arange(400) // 10
    labels = (np.arange(400) % 80 == 0).astype(int)  # one row in each of five groups
    seen = set()
    for seed in range(20):
        folds = fold_numbers(labels, 5, True, seed, groups)
        assert sorted(folds[labels == 1]) == [0, 1, 2, 3, 4]
        assert hold_out(labels, 0.2, True, seed, groups)[labels == 1].sum() == 1
        seen.add(folds.tobytes())
    assert len(seen) == 20


def test_merged_groups_follow_chains():
    merged = merge_groups(np.array([0, 0, 1, 1, 2, 3]), np.array([0, 1, 1, 2, 3, 3]))
    assert pd.factorize(merged)[0].tolist() == [0, 0, 0, 0, 1, 1]


def subjects(name, seed):
    """Each subject has its own corner of the space and a random label."""
    rng, owners = np.random.default_rng(seed), np.arange(160) // 4
    rows = rng.normal(size=(40, 6))[owners] + rng.normal(0, 0.05, (160, 6))
    frame = pd.DataFrame(rows).add_prefix("f").assign(who=owners)
    frame.assign(label=rng.permutation(40)[owners] % 2).to_csv(name, index=False)
    return name


def test_with_a_random_label_for_each_subject_every_engine_stays_at_chance():
    files = [subjects(f"{seed}.csv", seed) for seed in range(24)]
    keys = {"iterations": 4, "k": "auto", "metric": "euclidean", "repeats": 1, "folds": 2}
    grouped = [{"path": path, "group": "who"} for path in files]
    runs = knnlab.run({**keys, "engines": list(ENGINES), "dataset": grouped})
    means = runs.groupby("engine").mean(numeric_only=True)
    assert means["accuracy"].to_numpy() == pytest.approx(50, abs=6)
    # Inside, too: a row that could see its own subject would make k = 1 perfect.
    assert means["search_accuracy"].max() < 90
    assert means.loc["classic-knn", "chosen_k"] > 3
    leaky = knnlab.run(
        {**ONE_NN, "dataset": {"path": files[0], "drop": "who"}, "leak_check": False}
    )
    assert leaky["accuracy"].mean() > 95


def test_too_few_groups_are_named():
    message = cli("sweep-k", subjects("d.csv", 0), "--group", "who", "--folds", 41, status=2).stderr
    assert "40 groups" in message


@pytest.mark.parametrize(
    ("duplicates", "low", "high", "words"),
    [(None, 40, 60, "stay together"), ("together", 40, 60, "stay"), ("apart", 85, 100, "ordinary")],
)
def test_copies_of_continuous_rows_stay_together(duplicates, low, high, words):
    rng = np.random.default_rng(0)
    path = table_file("d.csv", np.tile(rng.random((300, 5)), (2, 1)), np.arange(600) % 2)
    runs = knnlab.run({**ONE_NN, "dataset": path, "duplicates": duplicates}, out="out")
    assert low < runs["accuracy"].mean() <= high
    assert words in Path("out/report.md").read_text()


def test_rows_that_repeat_by_chance_are_ordinary_samples():
    bits = np.random.default_rng(0).integers(2, size=(200, 2))
    keys = {**ONE_NN, "dataset": table_file("d.csv", bits, bits[:, 0] ^ bits[:, 1])}
    assert set(knnlab.run(keys)["accuracy"]) == {100}


def test_a_test_file_is_scored_as_scikit_learn_does():
    rows, labels = blobs(200, 4, classes=2)
    rows[150:] *= 1.5  # scaling on these would change the result
    table_file("test.csv", rows[150:], labels[150:])
    dataset = {"path": table_file("train.csv", rows[:150], labels[:150]), "test": "test.csv"}
    runs = knnlab.run({**ONE_NN, "dataset": dataset, "k": 3, "repeats": 2})
    peer = make_pipeline(MinMaxScaler(), KNeighborsClassifier(3)).fit(rows[:150], labels[:150])
    assert runs["accuracy"].tolist() == pytest.approx(
        [100 * peer.score(rows[150:], labels[150:])] * 2
    )
    assert runs[["train", "total"]].to_numpy().tolist() == [[150, 50]] * 2
    with pytest.raises(knnlab.InputError, match="cannot go with a test file"):
        knnlab.run({"dataset": dataset, "folds": 3})
