"""Forward splits and blocks."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import cli, read
from hypothesis import given
from hypothesis import strategies as st
from reading import noise, saved
from simulation import forward_rate
from sklearn.model_selection import TimeSeriesSplit
from sklearn.neighbors import KNeighborsClassifier

import knnlab
from knnlab.data.order import Order, file_blocks, rows_before
from knnlab.study.engines import ENGINES

KNN = {"engines": "classic-knn", "k": 5, "metric": "euclidean", "repeats": 1}


def walk(seed, count=400, ahead=10):
    levels = np.random.default_rng(seed).normal(size=(count + ahead, 4)).cumsum(axis=0)
    future = np.random.default_rng(seed + 99).normal(size=count + ahead).cumsum()
    frame = pd.DataFrame(levels[:count].round(3)).add_prefix("m")
    return frame.assign(label=np.where(future[ahead:] > future[:count], "up", "down"))


@given(st.integers(60, 300), st.integers(2, 6), st.integers(0, 7))
def test_forward_splits_are_those_of_scikit_learn(rows, folds, gap):
    order = Order(np.arange(rows), gap, True)
    theirs = TimeSeriesSplit(folds, gap=gap).split(order.places)
    for held, (train, test) in zip(order.futures(folds, None), theirs, strict=True):
        assert np.array_equal(held, test)
        assert np.array_equal(np.flatnonzero(order.may_train(held)), train)


@given(st.lists(st.integers(0, 30), min_size=40, max_size=90), st.integers(0, 5))
def test_rows_of_one_time_stay_together_and_the_gap_lies_between(times, gap):
    times = np.array(times)
    order = Order(rows_before(times), gap, True)
    for held in filter(len, order.futures(3, None)):
        trained = times[order.may_train(held)]
        assert set(times[held]).isdisjoint(np.delete(times, held))
        if len(trained):
            assert trained.max() < times[held].min()
            assert ((times > trained.max()) & (times < times[held].min())).sum() >= gap


@given(st.integers(100, 900), st.integers(0, 12))
def test_no_judged_row_has_a_voter_within_the_gap(rows, gap):
    blocks, inner = Order(np.arange(rows), gap, True).inner(np.ones(rows, bool), None)
    apart = np.abs(np.arange(rows)[inner, None] - np.arange(rows))
    assert apart[blocks[inner, None] != blocks].min() > gap
    assert inner.mean() > 0.5


def test_a_study_in_time_scores_as_scikit_learn_does_in_any_order_of_the_file():
    frame = walk(0).assign(day=pd.date_range("2021-01-01", periods=400))
    dataset = {"data": frame.sample(frac=1, random_state=0), "time": "day", "gap": 10}
    runs = knnlab.run({**KNN, "dataset": dataset, "scale": "none"})
    rows, labels, correct = frame.iloc[:, :4], frame["label"], []
    for train, test in TimeSeriesSplit(5, gap=10).split(rows):
        model = KNeighborsClassifier(5).fit(rows.iloc[train], labels[train])
        correct.append((model.predict(rows.iloc[test]) == labels[test]).sum())
    assert runs["correct"].tolist() == correct


@pytest.mark.parametrize("keys", [{"time": "rows"}, {"blocks": True}])
def test_on_a_walk_every_engine_stays_at_chance_outside_and_inside(keys):
    walks = [{"data": walk(seed), "name": f"w{seed}", "gap": 10, **keys} for seed in range(8)]
    study = {**KNN, "k": "auto", "iterations": 3, "folds": 2, "engines": list(ENGINES)}
    means = knnlab.run({**study, "dataset": walks}).groupby("engine").mean(numeric_only=True)
    assert means["accuracy"].to_numpy() == pytest.approx(50, abs=9)
    leaky = {"data": walk(0), "leak_check": False}
    leaky = knnlab.run({**study, "engines": "gwo-select", "dataset": leaky}).mean(numeric_only=True)
    assert means["search_accuracy"].max() < 72 < 78 < leaky["search_accuracy"]
    assert means.loc["classic-knn", "chosen_k"] > 10


def test_blocks_of_a_file_sorted_by_class_hold_every_class():
    labels = np.repeat([0, 1, 2], [30, 20, 10])
    assert np.array_equal(np.bincount(file_blocks(labels, 5) * 3 + labels), [6, 4, 2] * 5)
    assert np.array_equal(file_blocks(np.arange(60) % 3, 5), np.arange(60) // 12)


def test_the_report_and_compare_use_the_test_for_time():
    study = {**KNN, "engines": ["classic-knn", "anova-select"], "repeats": 2}
    runs = knnlab.run({**study, "dataset": {"data": walk(1), "time": "rows", "gap": 10}}, out="out")
    report = Path("out/report.md").read_text()
    for words in "training on the past by rows", "gap of 10 rows", "8 stretches of the tested time":
        assert words in report
    assert knnlab.compare(runs)["p"].tolist() == pytest.approx(
        pd.read_csv("out/comparisons.csv")["p"]
    )
    cli("report", "out")
    assert Path("out/report.md").read_text() == report


def test_the_test_keeps_its_level_on_forward_splits():
    assert forward_rate(0.9, 5, 1, 5, studies=300, rows=240) <= 0.05


def test_times_that_cannot_be_used_are_named():
    frame = noise(40).assign(day=pd.date_range("2021-01-01", periods=40).astype(str))
    frame.loc[7, "day"] = "soon"
    with pytest.raises(
        knnlab.InputError, match="line 9, column 'day': 'soon' is empty, or no time"
    ):
        read(saved(frame), time="day")
    with pytest.raises(knnlab.InputError, match="day or month comes first"):
        read(
            saved(
                noise(4).assign(
                    label=list("abab"), day=["1/2/2020", "2/1/2020", "3/4/2020", "1/3/2020"]
                )
            ),
            time="day",
        )
    with pytest.raises(knnlab.InputError, match="needs time or blocks"):
        read("iris", gap=3)
    with pytest.raises(knnlab.InputError, match="together with group"):
        read("iris", group=1, time="rows")
    with pytest.raises(knnlab.InputError, match="a gap of 140"):
        knnlab.run({**KNN, "dataset": {"path": "iris", "time": "rows", "gap": 140}})


def test_blocks_are_a_flag_or_a_number():
    for arguments, count in (
        (["--blocks"], 10),
        (["--blocks", 4], 4),
        (["--blocks", "--gap", 2], 10),
    ):
        assert f"{count} blocks of adjacent rows" in cli("inspect", "iris", *arguments).stdout


@pytest.mark.parametrize(
    "form", ["%m.%Y", "%Y%m%d", "%d-%b-%y", "%b %d, %Y", "%d.%m.%y", "%m/%d/%y"]
)
def test_dates_as_people_write_them_give_the_order(form):
    days = pd.date_range("1995-01-01", periods=200, freq="33D").strftime(form)
    frame = noise(200).assign(day=days).sample(frac=1, random_state=0)
    assert np.array_equal(read(saved(frame), time="day").order.places, frame.index)


def test_a_test_file_must_be_the_future_and_the_gap_comes_before_it():
    frame = noise(100).assign(day=range(100))
    dataset = {
        "path": saved(frame[:70]),
        "time": "day",
        "gap": 9,
        "test": saved(frame[70:], "t.csv"),
    }
    assert knnlab.run({**KNN, "dataset": dataset})["train"].tolist() == [61]
    saved(noise(20, seed=1).assign(day=range(60, 80)), "t.csv")
    with pytest.raises(knnlab.InputError, match="line 2, column 'day': '60' is not later"):
        knnlab.run({**KNN, "dataset": dataset})
