"""Doing a task, on a thread or a remote worker. Its outcome is plain values that survive JSON."""

import json
import time
from collections.abc import Sequence
from concurrent.futures import CancelledError
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from knnlab.core.records import Records
from knnlab.core.scores import SCORES, Score, Tested, all_scores, without_nan
from knnlab.core.target import Target
from knnlab.data.dataset import Dataset
from knnlab.data.splits import fold_numbers
from knnlab.options.values import K
from knnlab.runner.learning import learn
from knnlab.runner.plan import Task

_CURVE_POINTS, _JACKKNIFE_PARTS, _SAMPLE_ROWS = 50, 100, 300


class Outcome(NamedTuple):
    ks: list[K]
    by_k: dict[str, list]  # columns of runs.csv, with a value for each k
    confusion: list[list[list[int]]]  # for each k: the cells that occur, and their counts
    sample: list[list[float]]  # of a regression: true values, and their predictions for each k
    scalars: dict[str, float]
    curves: dict[str, list[list]]  # the iterations, and the value after each
    kept: list[int] | None  # the features selected
    weights: list[float] | None  # of those features, if they are graded


def _confusion(tested: Tested) -> list[list[list[int]]]:
    """A cell is numbered actual · classes + predicted."""
    sets, classes = tested.called.shape
    starts = np.arange(sets + 1) * classes**2
    cells = starts[:-1, None] + tested.truth.values * classes + tested.predictions
    cells, counts = np.unique(cells, return_counts=True)
    edges = np.searchsorted(cells, starts).tolist()
    cell_list, count_list = (cells % classes**2).tolist(), counts.tolist()
    return [[cell_list[a:b], count_list[a:b]] for a, b in pairwise(edges)]


def _evenly(count: int, most: int) -> np.ndarray:
    return np.unique(np.linspace(0, count - 1, most).round().astype(int))


def _rounded(values: np.ndarray, digits: int) -> np.ndarray:
    return np.array([float(f"{value:.{digits}g}") for value in values])


def _thinned(curve: np.ndarray) -> list[list]:
    steps = _evenly(len(curve), _CURVE_POINTS)
    return [(steps + 1).tolist(), _rounded(curve[steps], 5).tolist()]


def _sample(tested: Tested) -> list[list[float]]:
    rows = _evenly(tested.rows, _SAMPLE_ROWS)
    return [_rounded(x[rows], 10).tolist() for x in [tested.truth.values, *tested.predictions]]


def jackknife(tested: Tested, score: Score, groups: np.ndarray | None) -> list[str]:
    """For each set of votes, a JSON list of the score with each part of the rows left out.

    The parts are the same for every engine, so these lists allow a paired test on one test set.
    """
    parts = fold_numbers(tested.truth.values, _JACKKNIFE_PARTS, False, 0, groups)
    scores = np.full((len(tested.predictions), parts.max() + 1), np.nan)
    for part in range(scores.shape[1]):
        if (rest := parts != part).any():
            shares = None
            if score.uses_shares and tested.shares is not None:
                shares = tested.shares[:, rest]
            truth = tested.truth.take(rest)
            others = Tested(tested.predictions[:, rest], shares, truth, tested.positive)
            scores[:, part] = score.function(others)
    return [json.dumps(without_nan(_rounded(row, 9)), separators=(",", ":")) for row in scores]


def make_outcome(
    ks: list[K], by_k: dict[str, list], tested: Tested, records: Records, sampled: bool
) -> Outcome:
    confusion, sample = [], []
    if tested.truth.classes:
        confusion = _confusion(tested)
    elif sampled:
        sample = _sample(tested)
    kept = weights = None
    if selection := records.selection:
        kept = np.flatnonzero(selection.weights).tolist()
        if selection.graded:
            weights = selection.weights[kept].round(4).tolist()
    curves = {name: _thinned(curve) for name, curve in records.curves.items()}
    return Outcome(ks, by_k, confusion, sample, records.scalars, curves, kept, weights)


class Finished(NamedTuple):
    outcome: bytes | None  # JSON; None if the task failed
    seconds: float
    failure: str = ""


def outcome(task: Task, dataset: Dataset) -> Outcome:
    split = task.setting.protocol.split(dataset, task.repeat, task.fold, task.cell_seed)
    # This only spares the medians of columns that have no gap to fill. It changes no value.
    gappy = np.isnan(dataset.rows.sum(axis=0) + split.test_rows.sum(axis=0))
    learner = learn(task, dataset, split.training, gappy)
    queries = learner.preparation.apply(split.test_rows)
    votes = learner.predict(queries)
    tested = Tested(*votes, Target(split.test_labels, dataset.target.classes), dataset.positive)

    sets = len(task.ks)
    by_k: dict[str, list] = {
        "total": [tested.rows] * sets,
        "train": [int(split.training.sum())] * sets,
        **all_scores(tested),
    }
    if dataset.classes:
        by_k["correct"] = tested.hits.sum(axis=1).tolist()
    if dataset.test:
        score = SCORES[task.setting.protocol.leading_score(dataset)]
        by_k["jackknife"] = jackknife(tested, score, dataset.test.groups)
    if learner.ks != list(task.ks):
        pairs = zip(task.ks, learner.ks, strict=True)
        by_k["chosen_k"] = [None if used == asked else used for asked, used in pairs]
    records = learner.fitted.records(queries)
    return make_outcome(list(task.ks), by_k, tested, records, sampled=task.repeat == 1)


def run_batch(tasks: Sequence[Task], dataset: Dataset) -> list[Finished]:
    finished = []
    for task in tasks:
        start = time.perf_counter()
        try:
            text = json.dumps(outcome(task, dataset), separators=(",", ":"))
        except CancelledError:
            raise
        except Exception as error:
            finished.append(Finished(None, 0, f"{type(error).__name__}: {error}"))
        else:
            finished.append(Finished(text.encode(), time.perf_counter() - start))
    return finished
