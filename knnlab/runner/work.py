"""Doing tasks. This runs on a thread or a remote worker, and writes nothing."""

import json
import time
from collections.abc import Sequence
from concurrent.futures import CancelledError
from typing import Any, NamedTuple

import numpy as np

from knnlab.config.study import Protocol
from knnlab.datasets.dataset import Dataset
from knnlab.datasets.prepare import prepare
from knnlab.datasets.splits import fold_numbers, hold_out
from knnlab.engines.problem import Answer, Problem, by_first_row
from knnlab.engines.solve import solve
from knnlab.runner.plan import Task
from knnlab.scores import score


class Finished(NamedTuple):
    outcome: bytes | None  # JSON; None if the task failed
    seconds: float
    failure: str = ""


def derive_seed(*content: object) -> int:
    """A seed from what a draw is for, and never from its place in the study."""
    entropy = int.from_bytes(json.dumps(content).encode())
    return int(np.random.SeedSequence(entropy).generate_state(1, np.uint64)[0]) >> 1


def tested_rows(labels: np.ndarray, protocol: Protocol, repeat: int, fold: int) -> np.ndarray:
    seed = derive_seed("split", protocol.seed, repeat)
    if protocol.test_size:
        return hold_out(labels, protocol.test_size, protocol.stratify, seed)
    return fold_numbers(labels, protocol.folds or 1, protocol.stratify, seed) == fold - 1


def answer(task: Task, dataset: Dataset, training: np.ndarray, queries: np.ndarray) -> Answer:
    """Prepare and solve, with the rows in the mask `training` to learn from."""
    setting = task.setting
    engine, metric, protocol = setting.engine, setting.metric, setting.protocol
    metric_name = None if engine.family == "external" else metric.name
    train = dataset.rows.compress(training, axis=0)
    train, queries, origin = prepare(
        train, queries, dataset.categorical, protocol.scale, metric_name != "hamming"
    )
    classes, labels = by_first_row(dataset.labels[training])
    seed = derive_seed(
        "engine", protocol.seed, task.repeat, task.fold, metric_name, setting.iterations
    )
    names = tuple(dataset.classes[number] for number in classes)
    problem = Problem(train, labels, queries, origin, metric, setting.iterations, seed, names)
    found = solve(engine, problem, task.ks)
    return Answer(classes[found.predictions], found.shares, found.details)


def outcome(task: Task, dataset: Dataset) -> dict[str, Any]:
    """A task's scores and details, each as a list over its values of k."""
    tested = tested_rows(dataset.labels, task.setting.protocol, task.repeat, task.fold)
    found = answer(task, dataset, ~tested, dataset.rows.compress(tested, axis=0))
    return {
        "k": task.ks,
        "total": [int(tested.sum())] * len(task.ks),
        **score(found.predictions, dataset.labels[tested], len(dataset.classes)),
        **found.details,
    }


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
