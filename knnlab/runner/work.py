"""Doing tasks. This runs on a thread or a remote worker, and writes nothing."""

import json
import time
from collections.abc import Sequence
from concurrent.futures import CancelledError
from typing import NamedTuple

import numpy as np

from knnlab.core.scores import SCORES, Tested, all_scores
from knnlab.core.target import Target
from knnlab.data.dataset import Dataset
from knnlab.runner.learning import learn
from knnlab.runner.outcome import Outcome, jackknife, make_outcome
from knnlab.runner.plan import Task


class Finished(NamedTuple):
    outcome: bytes | None  # JSON; None if the task failed
    seconds: float
    failure: str = ""


def outcome(task: Task, dataset: Dataset) -> Outcome:
    split = task.setting.protocol.split(dataset, task.repeat, task.fold, task.cell)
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
