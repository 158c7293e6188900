"""A study as plain task records, checked against its data before any work starts."""

import hashlib
import json
import logging
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from itertools import product
from typing import Any, NamedTuple

from knnlab.core.metrics import Metric
from knnlab.data.dataset import Dataset, load_datasets
from knnlab.data.summary import one_line
from knnlab.engine import Engine
from knnlab.escape import printable
from knnlab.files import code_hash
from knnlab.options.values import K
from knnlab.runner.limits import check_memory, check_task, fit_ks, split_sizes
from knnlab.study.cell import VARIED, Cell, Parameters
from knnlab.study.protocol import Protocol
from knnlab.study.study import Study


def engine_code() -> str:
    """A digest of all code between a dataset's arrays and a task's outcome."""
    methods = "knn", "gwo_knn", "optimisers", "selection", "ensemble", "plugins", "_fast", "core"
    running = "study/protocol.py", "runner/learning.py", "runner/work.py"
    return code_hash(
        *methods, "engine.py", "decision.py", "data/splits.py", "data/prepare.py", *running
    )


@dataclass(frozen=True)
class Setting:
    """One engine with one metric and set of parameters, on one dataset: a column of a table."""

    dataset: int  # its place in the study
    engine: Engine
    metric: Metric
    parameters: Parameters
    protocol: Protocol
    digest: str = ""  # of all that its outcomes depend on


class Task(NamedTuple):
    """One repeat. That of a cross-validation has all its folds, as they are scored together."""

    setting: Setting
    repeat: int  # from 1
    ks: tuple[K, ...]

    @property
    def key(self) -> str:
        return f"{self.setting.digest}/{self.repeat}"

    @property
    def cell_seed(self) -> tuple:
        """What the seed gains where each cell has its own splits. Otherwise it is empty."""
        if not self.setting.protocol.per_cell:
            return ()
        return self.setting.metric.name, *self.setting.parameters.columns().values(), *self.ks


@dataclass(frozen=True)
class Plan:
    study: Study
    datasets: list[Dataset]
    settings: list[Setting]

    def tasks(self, setting: Setting) -> Iterator[Task]:
        batches = self.study.grid(setting.engine).batches
        for repeat, ks in product(range(1, setting.protocol.repeats + 1), batches):
            yield Task(setting, repeat, ks)

    def cell(self, setting: Setting, k: K | None = None) -> Cell:
        dataset, engine = self.datasets[setting.dataset].name, setting.engine
        if engine.uses_neighbours or setting.protocol.per_cell:
            return Cell(dataset, engine.name, setting.metric.name, setting.parameters, k)
        return Cell(dataset, engine.name, None, setting.parameters)

    def name(self, task: Task) -> str:
        *names, k = self.cell(task.setting, task.ks[0] if len(task.ks) == 1 else None)
        parts = *names, k and f"k = {k}", f"repeat {task.repeat}"
        return ", ".join(str(part) for part in parts if part)


def _identity(engine: Engine) -> list[Any]:
    """All of an engine that its outcomes depend on. Its name is no part of that."""
    settings = {key: value for key, value in engine.written().items() if key not in VARIED}
    if engine.own_code is None:
        return [engine.kind, settings]
    from knnlab.core.fingerprint import fingerprint

    return [type(engine).__name__, fingerprint(engine.own_code)[0], settings]


def _settings(study: Study, place: int, dataset: Dataset) -> Iterator[Setting]:
    # Two keys are left out. More repeats only add tasks, and `duplicates` shows in the groups.
    protocol = asdict(replace(study.protocol, repeats=0, duplicates=""))
    for engine in study.engines:
        shared = [engine_code(), dataset.digest, protocol, _identity(engine)]
        if not engine.uses_neighbours:  # A user's model sees the classes' names.
            shared.append(dataset.classes)
        grid = study.grid(engine)
        for metric, parameters in product(grid.metrics, grid.variants):
            facts: list[object] = [*shared, parameters]
            if engine.uses_neighbours or study.protocol.per_cell:
                facts += [metric.name, metric.p if metric.name == "minkowski" else None]
            digest = hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:24]
            yield Setting(place, engine, metric, parameters, study.protocol, digest)


def tell_decisions(dataset: Dataset, protocol: Protocol) -> None:
    """Say how the dataset was read. As a warning, this shows in Python too."""
    for sentence in filter(None, [one_line(dataset.summary), protocol.about_copies(dataset)]):
        logging.getLogger("knnlab").warning(printable(sentence))


def make_plan(study: Study, jobs: int) -> Plan:
    datasets = list(map(study.protocol.with_copies_grouped, load_datasets(study.sources)))
    settings: list[Setting] = []
    for place, dataset in enumerate(datasets):
        tell_decisions(dataset, study.protocol)
        check_task(study, dataset)
        least_training, most_tested = split_sizes(study, dataset)
        study = fit_ks(study, dataset.name, least_training)
        own = list(_settings(study, place, dataset))
        tasks = len(own) * study.protocol.repeats
        if study.protocol.fold_count(dataset) > 1:
            most_tested = len(dataset.rows)
        check_memory(study, dataset, most_tested, min(jobs, tasks))
        settings += own
    return Plan(study, datasets, settings)
