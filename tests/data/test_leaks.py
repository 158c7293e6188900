"""The leak check, on tables that hold nothing but noise and one leak."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, cli, read, write
from reading import answered, asked, load, noise, offered, saved
from sklearn import datasets

import knnlab

RNG = np.random.default_rng
ONE_NN = {"engines": "classic-knn", "k": 1, "metric": "euclidean", "repeats": 3, "folds": 4}


def amounts(count=300, width=4, seed=0):
    return pd.DataFrame(RNG(seed).normal(size=(count, width)).round(3)).add_prefix("m")


def scores_shown(path, **keys):
    """The two scores in the one question, in percent or as R²."""
    (question,) = asked(path, **keys).questions
    return [float(a or b) for a, b in re.findall(r"(\d+)%|R² (-?[\d.]+\d)", question.problem)]


def giveaways():
    rng = RNG(1)
    score, kind = rng.normal(size=300).round(3), rng.integers(4, size=300)
    price, extra = np.exp(score).round(3), rng.uniform(0, 2, 300).round(2)
    faults = rng.random((3, 300)) < 0.05
    yield {"margin": score}, np.where(score > 0.3, "won", "lost")
    yield {"state": np.where(kind == 0, "up", "down")}, kind == 0
    yield {"soil": kind // 2, "shade": kind % 2}, kind
    yield {name: (kind == i) * 1 for i, name in enumerate("abc")}, kind
    yield {"pay": np.where(kind < 2, price, np.nan)}, np.where(kind < 2, "hired", "not")
    yield dict(zip(["heat", "wear", "power"], faults * 1, strict=True)), faults.any(axis=0)
    yield {"logarithm": score}, price
    yield {"logarithm": np.where(extra < 0.2, np.nan, score)}, price
    yield {"margin": np.where(extra < 0.2, np.nan, score)}, score > 1.5
    yield {"band": np.where(price > 1, "dear", "cheap")}, price
    yield {"base": price, "extra": extra}, (price + extra).round(3)


@pytest.mark.parametrize(("columns", "label"), list(giveaways()))
def test_columns_that_give_the_label_away_are_asked_about_together(columns, label):
    path = saved(amounts().assign(**columns, label=label))
    assert offered(path) == [("drop", ",".join(columns))]
    leaky, honest = scores_shown(path)
    assert leaky > honest
    assert answered(path).summary.feature_names == list(amounts())
    assert read(path, keep=list(columns)).summary.features == 4 + len(columns)


def test_a_strong_measurement_is_no_giveaway():
    frame = amounts()
    for label in (
        (10 * frame["m0"] + amounts(seed=1)["m0"]).round(3),
        frame["m0"] + frame["m1"] / 3 > 0,
    ):
        assert read(saved(frame.assign(label=label))).summary.features == 4


def speakers(count=30, each=12, numeric=False):
    who, rng = np.arange(count * each) // each, RNG(2)
    voices = amounts(count, seed=3).to_numpy()[who] + 0.1 * amounts(len(who)).to_numpy()
    label = rng.normal(size=count).round(2) if numeric else rng.choice(["ill", "well"], count)
    names = np.array(
        [f"{chr(97 + i % 26)}{chr(97 + i // 26 % 26)}{chr(97 + i // 676)}" for i in range(count)]
    )
    return pd.DataFrame(voices.round(3)).add_prefix("m").assign(voice=names[who], label=label[who])


@pytest.mark.parametrize("numeric", [False, True])
@pytest.mark.parametrize("count", [30, 1500])
def test_subjects_are_found_by_no_name_and_in_any_order(count, numeric):
    path = saved(speakers(count, numeric=numeric).sample(frac=1, random_state=0))
    assert offered(path) == [("group", "voice")]
    leaky, honest = scores_shown(path)
    assert (leaky > 0.9 and honest < 0.3) if numeric else (leaky > 90 and honest < 70)
    assert answered(path).summary.groups == count


def walk(count=600):
    levels = RNG(4).normal(size=(count + 20, 4)).cumsum(axis=0).round(2)
    future = np.where(levels[20:, 0] > levels[:-20, 0], "up", "down")
    return pd.DataFrame(levels[:-20]).add_prefix("m").assign(label=future)


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y %H:%M", "%d-%b-%y"])
def test_a_walk_is_offered_its_dates_as_the_time_also_when_shuffled(form):
    days = pd.date_range("2020-01-01", periods=600).strftime(form)
    frame = walk().assign(day=days).sample(frac=1, random_state=0)
    assert offered(saved(frame)) == [("time", "day")]
    assert np.array_equal(answered("d.csv").order.places, frame.index)


def test_a_walk_without_dates_is_offered_blocks():
    assert offered(saved(walk())) == [("blocks", "10")]
    assert read(saved(walk().sample(frac=1, random_state=0))).summary.features == 4


def test_oversampled_copies_of_ratings_stay_together():
    rng = RNG(5)
    ratings = pd.DataFrame(rng.integers(1, 6, (340, 5))).add_prefix("q")
    frame = ratings.assign(label=np.where(np.arange(340) < 40, "yes", "no"))
    assert read(saved(frame)).summary.copies_are_chance
    more = pd.concat([frame, frame[:40].sample(260, replace=True, random_state=0)])
    path = saved(more.sample(frac=1, random_state=0))
    assert knnlab.run({**ONE_NN, "dataset": path})["accuracy"].mean() < 65
    assert knnlab.run({**ONE_NN, "dataset": path, "duplicates": "apart"})["accuracy"].mean() > 85


def test_rows_made_by_smote_stop_the_study_with_no_answer_filled_in():
    rng, real = RNG(6), amounts(360, 6).to_numpy()
    rare = real[:60]
    near = np.argsort(((rare[:, None] - rare) ** 2).sum(axis=2), axis=1)[:, 1:6]
    starts = rng.integers(60, size=240)
    ends = near[starts, rng.integers(5, size=240)]
    made = rare[starts] + rng.random((240, 1)) * (rare[ends] - rare[starts])
    frame = pd.DataFrame(np.vstack([real, made]).round(4)).add_prefix("m")
    labels = np.repeat(["rare", "usual", "rare"], [60, 300, 240])
    error = asked(saved(frame.assign(label=labels).sample(frac=1, random_state=0)))
    assert "SMOTE" in str(error)
    assert not error.options


def test_test_rows_that_were_copied_from_training_are_asked_about():
    train, fresh = noise(300), noise(80, seed=1)
    saved(pd.concat([train[:40], fresh]), "t.csv")
    assert "40 of the 120 test rows" in str(asked(saved(train), test="t.csv"))
    assert read("d.csv", test=saved(fresh, "t.csv")).summary.test_rows == 80
    few = (
        pd.DataFrame(RNG(0).integers(3, size=(500, 3)))
        .add_prefix("q")
        .assign(label=noise(500)["label"])
    )
    assert read(saved(few[:400]), test=saved(few[400:], "t.csv")).summary.test_rows == 100


@pytest.mark.parametrize("seed", range(12))
def test_independent_rows_raise_no_question(seed):
    rng = RNG(seed)
    count, width = int(rng.integers(40, 3000)), int(rng.integers(4, 25))
    rows, classes = datasets.make_classification(count, width, random_state=seed)
    frame = pd.DataFrame(rows.round(3)).add_prefix("m")
    frame = frame.assign(
        age=rng.integers(18, 80, count), town=rng.choice(list("abcdefghijkl"), count)
    )
    label = classes if seed % 2 else (rows[:, 0] + rng.normal(size=count)).round(3)
    frame = frame.assign(label=label)
    for table in frame, frame.sort_values("label"), frame.sort_values("age"):
        assert read(saved(table)).summary.features == width + 2


@pytest.mark.parametrize("name", ["iris", "wine", "breast-cancer", "diabetes"])
def test_copies_of_the_bundled_files_raise_no_question(name):
    assert read(write("d.csv", (ROOT / f"data/{name}.csv").read_text())).digest == read(name).digest


def test_the_check_has_one_switch_and_the_report_says_that_it_was_off():
    path = saved(speakers())
    cli("sweep-k", path, "--k", 1, status=2)
    cli("sweep-k", path, "--k", 1, "--no-leak-check")
    knnlab.run({**ONE_NN, "dataset": path, "leak_check": False}, out="out")
    assert "The leak check was turned off for d." in Path("out/report.md").read_text()


def test_two_leaks_at_once_are_both_asked_about():
    frame = speakers()
    margin = np.where(frame["label"] == "ill", 1, -1) * RNG(0).random(len(frame)).round(3)
    assert offered(saved(frame.assign(margin=margin))) == [("drop", "margin"), ("group", "voice")]


def test_wide_noise_and_rare_words_give_nothing_away():
    rng, labels = RNG(7), np.arange(30) < 5
    assert len(load(rng.normal(size=(30, 30_000)), label=labels).features) == 30_000
    words, is_spam = rng.random((400, 300)) < 0.08, np.arange(400) % 3 == 0
    words[~is_spam, :60] = False
    assert len(load(words * 1, label=is_spam).features) == 300
