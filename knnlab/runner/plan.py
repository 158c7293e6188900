"""A study as plain task records, checked against its data before any work starts."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

from knnlab.algorithms.neighbours.metrics import Metric
from knnlab.config.study import Protocol, Study
from knnlab.datasets.dataset import Dataset, load_dataset
from knnlab.engines.base import Engine
from knnlab.files import code_hash
from knnlab.parsing.values import K
from knnlab.runner.limits import check_memory, fit_ks, split_sizes


def engine_code() -> str:
    """A digest of all code between a dataset's arrays and a task's outcome."""
    splitting = "datasets/splits.py", "datasets/dealing.py", "datasets/prepare.py"
    running = "runner/work.py", "runner/outcome.py"
    return code_hash("algorithms", "engines", "scores.py", "records.py", *splitting, *running)


@dataclass(frozen=True)
class Setting:
    """One engine, metric and iteration count on one dataset: a column of a table."""

    dataset: int  # its place in the study
    engine: Engine
    metric: Metric
    iterations: int | None
    protocol: Protocol
    digest: str = ""  # of all that its outcomes depend on

    @cached_property
    def splits(self) -> list[tuple[int, int | None]]:
        """Each repeat and fold."""
        repeats = range(1, self.protocol.repeats + 1)
        return list(product(repeats, self.protocol.splitting.folds()))


class Task(NamedTuple):
    setting: Setting
    repeat: int  # from 1
    fold: int | None  # from 1
    ks: tuple[K, ...]

    @property
    def key(self) -> str:
        return f"{self.setting.digest}/{self.repeat}/{self.fold}"


@dataclass(frozen=True)
class Plan:
    study: Study
    datasets: list[Dataset]
    settings: list[Setting]

    def tasks(self, setting: Setting) -> Iterator[Task]:
        for (repeat, fold), ks in product(setting.splits, setting.engine.batches(self.study.ks)):
            yield Task(setting, repeat, fold, ks)

    def name(self, task: Task) -> str:
        setting = task.setting
        parts = [self.datasets[setting.dataset].name, setting.engine.name, setting.metric.name]
        if setting.iterations:
            parts.append(f"{setting.iterations} iterations")
        if len(task.ks) == 1:
            parts.append(f"k = {task.ks[0]}")
        parts.append(f"repeat {task.repeat}")
        if task.fold:
            parts.append(f"fold {task.fold}")
        return ", ".join(parts)


def _settings(study: Study, place: int, dataset: Dataset) -> Iterator[Setting]:
    protocol = study.protocol
    for engine in study.engines:
        shared = [engine_code(), dataset.digest, protocol.identity(), engine.identity()]
        if engine.uses_class_names:
            shared.append(dataset.classes)
        for metric, iterations in product(study.metrics, engine.iterations or [None]):
            facts: list[object] = [*shared, iterations]
            if engine.uses_metric:
                facts += [metric.name, metric.p if metric.name == "minkowski" else None]
            digest = hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:24]
            yield Setting(place, engine, metric, iterations, protocol, digest)


def make_plan(study: Study, jobs: int) -> Plan:
    datasets = [load_dataset(source) for source in study.sources]
    sizes = [split_sizes(study, dataset) for dataset in datasets]
    for dataset, size in zip(datasets, sizes, strict=True):
        study = fit_ks(study, dataset.name, size.training)
    settings = [
        setting for i, dataset in enumerate(datasets) for setting in _settings(study, i, dataset)
    ]
    at_once = min(jobs, len(settings) * len(settings[0].splits))
    for dataset, size in zip(datasets, sizes, strict=True):
        check_memory(study, dataset, size.tested, at_once)
    return Plan(study, datasets, settings)
