"""A study as plain task records, checked against its data before any work starts."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import product
from typing import NamedTuple

import psutil

from knnlab.algorithms.neighbours.metrics import Metric
from knnlab.config.study import Protocol, Study
from knnlab.datasets.dataset import Dataset, load_dataset
from knnlab.datasets.splits import test_count
from knnlab.engines.catalog import AUTO, Engine
from knnlab.errors import InputError
from knnlab.files import code_hash


def engine_code() -> str:
    """A digest of all code between a dataset's arrays and a task's outcome."""
    return code_hash(
        "algorithms",
        "engines",
        "datasets/splits.py",
        "datasets/prepare.py",
        "runner/work.py",
        "scores.py",
    )


@dataclass(frozen=True)
class Setting:
    """One engine, metric and iteration count on one dataset: a column of a table."""

    dataset: int  # its place in the study
    engine: Engine
    metric: Metric
    iterations: int  # 0 for an engine that has none
    protocol: Protocol
    digest: str = ""  # of all that its outcomes depend on
    seconds: tuple[float, float] = (0, 0)  # a task's rough cost: fixed, and for each unit of k


class Task(NamedTuple):
    setting: Setting
    repeat: int  # from 1
    fold: int  # from 1; 0 for hold-out
    ks: tuple[int, ...]

    @property
    def key(self) -> str:
        return f"{self.setting.digest}/{self.repeat}/{self.fold}"

    @property
    def seconds(self) -> float:
        fixed, per_k = self.setting.seconds
        return fixed + per_k * (self.ks[-1] or 25)


@dataclass(frozen=True)
class Plan:
    study: Study
    datasets: list[Dataset]
    settings: list[Setting]

    def splits(self) -> list[tuple[int, int]]:
        folds = range(1, self.study.protocol.folds + 1) if self.study.protocol.folds else [0]
        return list(product(range(1, self.study.repeats + 1), folds))

    def tasks(self, setting: Setting) -> Iterator[Task]:
        for (repeat, fold), ks in product(self.splits(), setting.engine.batches(self.study.ks)):
            yield Task(setting, repeat, fold, ks)

    def name(self, task: Task) -> str:
        setting = task.setting
        parts = [self.datasets[setting.dataset].name, setting.engine.name, setting.metric.name]
        parts += [f"{setting.iterations} iterations"] if setting.iterations else []
        parts += [f"k = {task.ks[0] or 'auto'}"] if len(task.ks) == 1 else []
        parts += [f"repeat {task.repeat}"] + ([f"fold {task.fold}"] if task.fold else [])
        return ", ".join(parts)


def split_sizes(study: Study, dataset: Dataset) -> tuple[int, int]:
    """The smallest training set and the largest test set."""
    protocol, rows = study.protocol, len(dataset.rows)
    if protocol.test_size:
        tested = test_count(dataset.labels, protocol.test_size, protocol.stratify)
    else:
        tested = -(-rows // (protocol.folds or 1))
    if not 0 < tested < rows or rows < (protocol.folds or 0):
        cause = (
            "leaves no rows to train on or to test: "
            f"{dataset.name} has {rows:,} rows in {len(dataset.classes):,} classes."
        )
        if node := study.written.get("folds") or study.written.get("test_size"):
            raise node.error(f"{cause} Choose another value, or use more rows.")
        raise InputError(
            f"{study.origin}: keeping a training row of each class {cause} Check the label, "
            "or use more rows."
        )
    return rows - tested, tested


def fit_ks(study: Study, training_rows: Sequence[tuple[str, int]]) -> Study:
    """Refuse a k that a training set is too small for. The default range shrinks to fit."""
    for (name, rows), engine in product(training_rows, study.engines):
        fitting = tuple(k for k in study.ks if engine.rows_needed(k) <= rows)
        if fitting == study.ks:
            continue
        if fitting and "k" not in study.written:
            study = replace(study, ks=fitting)
            continue
        most = next(
            (k for k in range(min(rows, max(study.ks)), 0, -1) if engine.rows_needed(k) <= rows), 0
        )
        k = max(set(study.ks) - set(fitting))
        allowed = f"Allowed: k from 1 to {most}." if most else "Use more rows."
        cause = (
            f"{name} has {rows:,} training rows, and {engine.name} needs "
            f"{engine.rows_needed(k):,} for k = {'auto' if k == AUTO else k}. {allowed}"
        )
        node = study.written.get("k")
        raise (
            node.error(f"is too large: {cause}") if node else InputError(f"{study.origin}: {cause}")
        )
    return study


def check_memory(study: Study, dataset: Dataset, queries: int, at_once: int) -> None:
    """Refuse work that cannot fit: copies of the encoded rows, and the rankings."""
    rows, k = len(dataset.rows), max(*study.ks, 25)
    searched = any(engine.family == "search" for engine in study.engines) or AUTO in study.ks
    task = 8 * (
        4 * rows * dataset.width + (rows if searched else queries) * (3 * k + 6 * len(study.ks))
    )
    needed, available = task * at_once, psutil.virtual_memory().available
    if needed > available:
        raise InputError(
            f"{study.origin}: {dataset.name} needs about {needed / 1e9:,.1f} GB and "
            f"{available / 1e9:.1f} GB are free ({rows:,} rows, "
            f"{dataset.width:,} columns once text is "
            f"encoded, k up to {k:,}, {at_once} at a time). Lower --jobs or k, "
            "or drop rows or text columns."
        )


def _settings(study: Study, place: int, dataset: Dataset) -> Iterator[Setting]:
    train, test = split_sizes(study, dataset)
    for engine in study.engines:
        facts = [engine_code(), dataset.digest, asdict(study.protocol), engine.options]
        if engine.family == "external":
            from knnlab.engines.fingerprint import fingerprint

            facts += [fingerprint(engine.classifier)[0], dataset.classes]
        elif engine.family == "search":
            facts.append(engine.engine)
        for metric, iterations in product(study.metrics, engine.iterations or [0]):
            own = [metric.name, metric.p if metric.name == "minkowski" else None, iterations]
            text = json.dumps([*facts, [] if engine.family == "external" else own], sort_keys=True)
            one, two = (engine.seconds(train, test, dataset.width, k, iterations) for k in (1, 2))
            digest = hashlib.sha256(text.encode()).hexdigest()[:24]
            yield Setting(
                place,
                engine,
                metric,
                iterations,
                study.protocol,
                digest,
                (2 * one - two, two - one),
            )


def make_plan(study: Study, jobs: int) -> Plan:
    datasets = [load_dataset(source) for source in study.sources]
    sizes = [split_sizes(study, dataset) for dataset in datasets]
    study = fit_ks(study, [(d.name, train) for d, (train, _) in zip(datasets, sizes, strict=True)])
    settings = [
        setting for i, dataset in enumerate(datasets) for setting in _settings(study, i, dataset)
    ]
    plan = Plan(study, datasets, settings)
    for dataset, (_, tested) in zip(datasets, sizes, strict=True):
        check_memory(study, dataset, tested, min(jobs, len(settings) * len(plan.splits())))
    return plan
