"""A user's optimiser, well or badly behaved."""

import re
import runpy
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, write

import knnlab

pytestmark = pytest.mark.usefixtures("no_figures")
STUDY = {
    "dataset": "wine",
    "engines": "random-select",
    "k": 5,
    "metric": "euclidean",
    "iterations": 4,
    "aids": "none",
    "repeats": 2,
}
GUIDE = (ROOT / "docs/compare-your-optimiser.md").read_text()
FIRST_SCRIPT, *WRAPPERS = re.findall(r"^```python\n(.*?)^```", GUIDE, re.M | re.S)


def runs_of(optimiser, **keys):
    runs = knnlab.run(STUDY, optimisers={"mine": optimiser}, **keys)
    return runs[runs["engine"] == "mine"]


def in_packs(problem):
    for _ in range(problem.iterations):
        problem.fitness(problem.rng.random((problem.population, problem.features)))


def one_at_a_time_for_ever(problem):
    while True:
        with suppress(Exception):
            problem.fitness(problem.rng.random(problem.features).tolist())


def all_at_once(problem):
    problem.fitness(problem.rng.random((5000, problem.features)))


@pytest.mark.parametrize("greedy", [one_at_a_time_for_ever, all_at_once])
def test_asking_for_more_gains_nothing(greedy):
    pd.testing.assert_frame_equal(runs_of(greedy), runs_of(in_packs))


@pytest.mark.parametrize("times", [1, 10**12])
def test_returning_early_or_repeating_for_ever_leaves_the_best_so_far(times):
    def stuck(problem):
        assert problem.fitness(np.full(problem.features, 0.5)) == 1  # which keeps nothing
        for _ in range(times):
            problem.fitness(np.arange(problem.features) == 6)

    runs = runs_of(stuck, out="out")
    assert set(zip(runs["features"], runs["evaluations"], strict=True)) == {('["flavanoids"]', 1)}
    errors = 1 - runs["search_accuracy"] / 100
    assert runs["fitness"].tolist() == pytest.approx((0.99 * errors + 0.01 / 13).tolist())
    curve = pd.read_csv("out/curves.csv").query("engine == 'mine'")
    assert curve["iteration"].tolist() == [1, 2, 3, 4]


def swallows_errors(problem):
    everything = np.ones((1, problem.features))
    problem.fitness(everything)
    while True:
        with suppress(Exception):
            problem.fitness(everything * np.nan)


FAULTS = {
    r"at test_optimisers.py, line \d+, with ZeroDivisionError": lambda problem: 1 / 0,
    "SystemExit: 3": lambda problem: sys.exit(3),
    r"line \d+.*holds NaN": lambda problem: problem.fitness(np.full(13, np.nan)),
    "holds NaN": swallows_errors,
    r"shape \(13, 10\).*\(count, 13\)": lambda problem: problem.fitness(np.ones((13, 10))),
    r"shape \(0, 13\)": lambda problem: problem.fitness(np.ones((0, 13))),
    r"shape \(\)": lambda problem: problem.fitness(None),
    "an array of numbers": lambda problem: problem.fitness([[1] * 13, [1]]),
    "without scoring a subset": lambda problem: np.ones(13),
    "a value above 0.5": lambda problem: problem.fitness(np.zeros(13)),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_fault_is_named(message):
    with pytest.raises(knnlab.KnnlabError, match=f"(?s)mine.*{message}"):
        runs_of(FAULTS[message])


@pytest.mark.parametrize("wrong", ["mine.py", lambda: None, lambda fitness, bounds: None])
def test_what_is_no_optimiser_is_refused_before_any_work(wrong):
    with pytest.raises(knnlab.InputError, match=r"'mine'.*function of one argument"):
        runs_of(wrong)


def test_only_a_changed_optimiser_runs_again():
    def computed(optimiser):
        runs_of(optimiser, out="out")
        return pd.read_json("out/manifest.json", typ="series")["timings"]["tasks_computed"]

    with pytest.raises(knnlab.KnnlabError):
        computed(lambda problem: 1 / 0)
    assert [computed(in_packs), computed(in_packs), computed(all_at_once)] == [2, 0, 2]


def test_the_guide_leads_from_an_empty_folder_to_its_tables():
    runpy.run_path(write("compare.py", FIRST_SCRIPT), run_name="__main__")
    names = re.findall(r"^\| `(summary-\w+)`", GUIDE, re.M)
    assert len(names) == 4
    for name in names:
        table = Path(f"results/tables/{name}.tex").read_text()
        assert re.search(r"(?s)mine.*bgwo.*breast", table)


@pytest.mark.parametrize("code", WRAPPERS, ids=["mealpy", "niapy"])
def test_the_guides_wrappers_are_short_and_repeatable(code):
    assert len([line for line in code.splitlines() if line]) < 20
    first, second = (runpy.run_path(write("wrap.py", code))["runs"] for _ in range(2))
    pd.testing.assert_frame_equal(first, second)
    assert first["engine"].nunique() == 2
    assert first["evaluations"].between(10, 100).all()
