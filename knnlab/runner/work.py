"""Doing a task, on a thread or a remote worker. Its outcome is plain values that survive JSON."""

import json
import time
from collections.abc import Sequence
from concurrent.futures import CancelledError
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from knnlab.core.parallel import each
from knnlab.core.records import Records
from knnlab.core.scores import MOST_PARTS, SCORES, Score, Tested, all_scores, without_nan
from knnlab.core.target import Target, Votes, joined_votes
from knnlab.data.dataset import Dataset
from knnlab.data.splits import fold_numbers
from knnlab.options.values import K
from knnlab.runner.learning import learn
from knnlab.runner.plan import Task

_CURVE_POINTS, _SAMPLE_ROWS = 50, 300


class Outcome(NamedTuple):
    """Of one split. Its scores are those of its whole repeat."""

    ks: list[K]
    by_k: dict[str, list]  # columns of runs.csv, with a value for each k
    confusion: list[list[list[int]]]  # for each k: the cells that occur, and their counts
    sample: list[list[float]]  # of a regression: true values, and their predictions for each k
    scalars: dict[str, float]
    curves: dict[str, list[list]]  # the iterations, and the value after each
    kept: list[int] | None  # the features selected
    weights: list[float] | None  # of those features, if they are graded
    steps: tuple[str, ...]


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
    parts = fold_numbers(tested.truth.values, MOST_PARTS, False, 0, groups)
    scores = score.without_each(tested, parts).T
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
    return Outcome(
        ks, by_k, confusion, sample, records.scalars, curves, kept, weights, records.steps
    )


class Finished(NamedTuple):
    outcome: bytes | None  # JSON; None if the task failed
    seconds: float
    failure: str = ""


def _split(
    task: Task, dataset: Dataset, fold: int, held: np.ndarray
) -> tuple[Tested, dict[str, list], Records]:
    """Fit on all rows but those `held` out, and test on those or on the test file."""
    rows, labels, _ = dataset.test or (dataset.rows[held], dataset.labels[held], None)
    training = task.setting.protocol.training_rows(dataset, held)
    # This only spares the medians of columns that have no gap to fill. It changes no value.
    gappy = np.isnan(dataset.rows.sum(axis=0) + rows.sum(axis=0))
    learner = learn(task, dataset, training, gappy, fold)
    queries = learner.preparation.apply(rows)
    tested = Tested(
        *learner.predict(queries), Target(labels, dataset.target.classes), dataset.positive
    )

    sets, used = len(task.ks), learner.predictor.ks
    by_k: dict[str, list] = {"total": [tested.rows] * sets, "train": [int(training.sum())] * sets}
    if dataset.classes:
        by_k["correct"] = tested.hits.sum(axis=1).tolist()
    if used != list(task.ks):
        by_k["chosen_k"] = [
            None if k == asked else k for asked, k in zip(task.ks, used, strict=True)
        ]
    return tested, by_k, learner.predictor.records(queries)


def outcomes(task: Task, dataset: Dataset) -> list[Outcome]:
    """An outcome for each of the repeat's splits, whose predictions are scored together."""
    protocol = task.setting.protocol
    held = protocol.tested_rows(dataset, task.repeat, task.cell_seed)
    folds = enumerate(held, 1 if len(held) > 1 else 0)
    splits = each(lambda fold: _split(task, dataset, *fold), folds)
    votes = joined_votes([Votes(tested.predictions, tested.shares) for tested, _, _ in splits])
    labels = np.concatenate([tested.truth.values for tested, _, _ in splits])
    pooled = Tested(*votes, Target(labels, dataset.target.classes), dataset.positive)

    scores: dict[str, list] = all_scores(pooled)
    leading = SCORES[protocol.leading_score(dataset)]
    if dataset.test:
        scores["jackknife"] = jackknife(pooled, leading, dataset.test.groups)
    elif dataset.order and dataset.goes_forward:
        blocks = dataset.order.stretches(np.concatenate(held))
        scores["jackknife"] = jackknife(pooled, leading, blocks)
    elif len(held) > 1:
        parts = np.repeat(np.arange(len(held)) % MOST_PARTS, list(map(len, held)))
        without = np.full((len(held), len(task.ks)), np.nan)
        without[:MOST_PARTS] = leading.without_each(pooled, parts)
        for (_, by_k, _), row in zip(splits, without, strict=True):
            by_k["without_fold"] = without_nan(row)
    return [
        make_outcome(list(task.ks), by_k | scores, tested, records, sampled=task.repeat == 1)
        for tested, by_k, records in splits
    ]


def run_batch(tasks: Sequence[Task], dataset: Dataset) -> list[Finished]:
    finished = []
    for task in tasks:
        start = time.perf_counter()
        try:
            text = json.dumps(outcomes(task, dataset), separators=(",", ":"))
        except CancelledError:
            raise
        except Exception as error:
            finished.append(Finished(None, 0, f"{type(error).__name__}: {error}"))
        else:
            finished.append(Finished(text.encode(), time.perf_counter() - start))
    return finished
