"""Doing tasks. This runs on a thread or a remote worker, and writes nothing."""

import json
import pickle
import time
from collections.abc import Sequence
from concurrent.futures import CancelledError
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from knnlab.algorithms.metrics import Metric
from knnlab.algorithms.scores import score
from knnlab.config.study import Protocol
from knnlab.datasets.dataset import Dataset
from knnlab.datasets.prepare import prepare
from knnlab.datasets.splits import fold_numbers, hold_out
from knnlab.engines.catalog import Engine
from knnlab.engines.problem import Answer, Problem, by_first_row
from knnlab.engines.solve import solve
from knnlab.runner.plan import Task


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


def answer(
    engine: Engine,
    metric: Metric,
    iterations: int,
    ks: Sequence[int],
    protocol: Protocol,
    split: tuple[int, int],
    data: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
) -> Answer:
    """Prepare and solve. `data` is training rows, labels, queries and the categorical mask."""
    train, labels, queries, categorical = data
    external = engine.family == "external"
    one_hot = external or metric.name != "hamming"
    train, queries, origin = prepare(train, queries, categorical, protocol.scale, one_hot)
    classes, numbers = by_first_row(labels)
    seed = derive_seed(
        "engine", protocol.seed, *split, None if external else metric.name, iterations
    )
    found = solve(engine, Problem(train, numbers, queries, origin, metric, iterations, seed), ks)
    return Answer(classes[found.predictions], found.shares, found.details)


def outcome(task: Task, dataset: Dataset) -> dict[str, Any]:
    """A task's scores and details, each as a list over its values of k."""
    setting, rows, labels = task.setting, dataset.rows, dataset.labels
    tested = tested_rows(labels, setting.protocol, task.repeat, task.fold)
    data = (
        rows.compress(~tested, axis=0),
        labels[~tested],
        rows.compress(tested, axis=0),
        dataset.categorical,
    )
    split = task.repeat, task.fold
    found = answer(
        setting.engine, setting.metric, setting.iterations, task.ks, setting.protocol, split, data
    )
    return {
        "k": task.ks,
        "total": [int(tested.sum())] * len(task.ks),
        **score(found.predictions, labels[tested], len(dataset.classes)),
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


_unpacked = lru_cache(1)(pickle.loads)


def run_packed(tasks: bytes, dataset: bytes) -> list[Finished]:
    """`run_batch` on a cluster's worker, for what the study's own client sent."""
    return run_batch(pickle.loads(tasks), _unpacked(dataset))
