"""A study as plain task records, checked against its data before any work starts."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from knnlab.core.metrics import Metric
from knnlab.core.scores import leading_score
from knnlab.core.target import Target
from knnlab.data.dataset import Dataset, load_datasets
from knnlab.data.splits import GivenTest
from knnlab.engine import Engine
from knnlab.files import code_hash
from knnlab.options.values import K
from knnlab.runner.copies import with_copies_grouped
from knnlab.runner.limits import check_memory, check_task, fit_ks, split_sizes
from knnlab.study.study import Protocol, Study


def engine_code() -> str:
    """A digest of all code between a dataset's arrays and a task's outcome."""
    methods = "knn", "gwo_knn", "optimisers", "selection", "ensemble", "plugins", "_fast", "core"
    running = "study/study.py", "runner/learning.py", "runner/work.py", "runner/outcome.py"
    splitting = "data/splits.py", "data/dealing.py", "data/prepare.py"
    return code_hash(*methods, "engine.py", "records.py", *splitting, *running)


@dataclass(frozen=True)
class Setting:
    """One engine, metric and iteration count on one dataset: a column of a table."""

    dataset: int  # its place in the study
    engine: Engine
    metric: Metric
    iterations: int | None
    protocol: Protocol
    score: str  # the one that leads for the dataset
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

    @property
    def cell(self) -> tuple:
        """What, beside the repeat, decides its split: nothing, unless each cell has its own."""
        if not self.setting.protocol.per_cell:
            return ()
        return self.setting.metric.name, self.setting.iterations, *self.ks


@dataclass(frozen=True)
class Plan:
    study: Study
    datasets: list[Dataset]
    protocols: list[Protocol]  # for each dataset
    settings: list[Setting]

    def tasks(self, setting: Setting) -> Iterator[Task]:
        batches = self.study.grid(setting.engine).batches
        for (repeat, fold), ks in product(setting.splits, batches):
            yield Task(setting, repeat, fold, ks)

    def name(self, task: Task) -> str:
        setting = task.setting
        parts = [self.datasets[setting.dataset].name, setting.engine.name]
        if setting.engine.uses_metric:
            parts.append(setting.metric.name)
        if setting.iterations:
            parts.append(f"{setting.iterations} iterations")
        if setting.engine.uses_k and len(task.ks) == 1:
            parts.append(f"k = {task.ks[0]}")
        parts.append(f"repeat {task.repeat}")
        if task.fold:
            parts.append(f"fold {task.fold}")
        return ", ".join(parts)


def target_of(dataset: Dataset, labels: np.ndarray) -> Target:
    return Target(labels, len(dataset.classes) or None)


def score_of(dataset: Dataset, protocol: Protocol) -> str:
    """The score that leads the dataset's verdicts."""
    return leading_score(target_of(dataset, dataset.labels), protocol.score).name


def _settings(study: Study, protocol: Protocol, place: int, dataset: Dataset) -> Iterator[Setting]:
    score = score_of(dataset, protocol)
    for engine in study.engines:
        shared = [engine_code(), dataset.digest, protocol.identity(), engine.identity()]
        if engine.uses_class_names:
            shared.append(dataset.classes)
        grid = study.grid(engine)
        for metric, iterations in product(grid.metrics, grid.iterations):
            facts: list[object] = [*shared, iterations]
            if engine.uses_metric or protocol.per_cell:
                facts += [metric.name, metric.p if metric.name == "minkowski" else None]
            digest = hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:24]
            yield Setting(place, engine, metric, iterations, protocol, score, digest)


def _protocol(study: Study, dataset: Dataset) -> Protocol:
    if dataset.test is None:
        return study.protocol
    for key in "test_size", "folds":
        if key in study.written and len(study.sources) == 1:
            raise study.written[key].error("cannot go with a test file. Keep one of the two.")
    return replace(study.protocol, splitting=GivenTest())


def make_plan(study: Study, jobs: int) -> Plan:
    duplicates = study.protocol.duplicates
    datasets = [with_copies_grouped(data, duplicates) for data in load_datasets(study.sources)]
    protocols = [_protocol(study, dataset) for dataset in datasets]
    settings: list[Setting] = []
    for place, (dataset, protocol) in enumerate(zip(datasets, protocols, strict=True)):
        check_task(study, dataset)
        sizes = split_sizes(study, protocol, dataset)
        study = fit_ks(study, dataset.name, sizes.least_training)
        own = list(_settings(study, protocol, place, dataset))
        check_memory(study, dataset, sizes.most_tested, min(jobs, len(own) * len(own[0].splits)))
        settings += own
    return Plan(study, datasets, protocols, settings)
