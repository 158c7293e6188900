"""Doing tasks. This runs on a thread or a remote worker, and writes nothing."""

import json
import time
from collections.abc import Sequence
from concurrent.futures import CancelledError
from typing import NamedTuple

import numpy as np

from knnlab.algorithms.neighbours.votes import Target, Votes
from knnlab.config.study import Protocol
from knnlab.datasets.dataset import Dataset
from knnlab.datasets.prepare import by_first_row, prepare
from knnlab.datasets.splits import Split
from knnlab.engines.base import Training
from knnlab.parsing.values import AUTO, K, in_order
from knnlab.records import Records
from knnlab.runner.outcome import Outcome, make_outcome
from knnlab.runner.plan import Task
from knnlab.scores import SCORES, Tested


class Finished(NamedTuple):
    outcome: bytes | None  # JSON; None if the task failed
    seconds: float
    failure: str = ""


class Answer(NamedTuple):
    votes: Votes  # a set for each of the task's k, in the dataset's class numbers
    used: list[K]  # those k, with the one chosen in place of AUTO
    records: Records


def derive_seed(*content: object) -> int:
    """A seed from what a draw is for, and never from its place in the study."""
    entropy = int.from_bytes(json.dumps(content).encode())
    return int(np.random.SeedSequence(entropy).generate_state(1, np.uint64)[0]) >> 1


def split_of(dataset: Dataset, protocol: Protocol, repeat: int, fold: int | None) -> Split:
    return protocol.splitting.split(dataset, derive_seed("split", protocol.seed, repeat), fold)


def answer(task: Task, dataset: Dataset, mask: np.ndarray, queries: np.ndarray) -> Answer:
    """Prepare, fit and predict, with the rows in `mask` to learn from."""
    setting = task.setting
    engine, protocol, iterations = setting.engine, setting.protocol, setting.iterations
    metric = setting.metric.name if engine.uses_metric else None
    rows = dataset.rows.compress(mask, axis=0)
    rows, queries, origin = prepare(
        rows, queries, dataset.categorical, protocol.scale, one_hot=metric != "hamming"
    )
    classes, labels = by_first_row(dataset.labels[mask])
    training = Training(
        rows=rows,
        target=Target(labels, len(classes)),
        origin=origin,
        metric=setting.metric,
        iterations=iterations,
        seed=derive_seed(
            "engine", protocol.seed, task.repeat, task.fold or 0, metric, iterations or 0
        ),
        score=SCORES["accuracy"],
        class_names=tuple(dataset.classes[number] for number in classes),
    )
    used = [engine.choose_k(training) if k == AUTO else k for k in task.ks]
    places = {k: place for place, k in enumerate(in_order(used))}
    fitted = engine.fit(training, list(places))
    votes, order = fitted.predict(queries), [places[k] for k in used]
    shares = np.zeros((len(used), len(queries), len(dataset.classes)))
    assert votes.shares is not None
    shares[:, :, classes] = votes.shares[order]
    return Answer(Votes(classes[votes.predictions[order]], shares), used, fitted.records(queries))


def outcome(task: Task, dataset: Dataset) -> Outcome:
    split = split_of(dataset, task.setting.protocol, task.repeat, task.fold)
    found = answer(task, dataset, split.training, split.test_rows)
    chosen = [None if used == k else used for k, used in zip(task.ks, found.used, strict=True)]
    tested = Tested(found.votes, Target(split.test_labels, len(dataset.classes)))
    return make_outcome(list(task.ks), chosen, tested, found.records)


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
