"""Stored outcomes -> the frames and the manifest that reports are made from."""

import json
import platform
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from importlib.metadata import version
from itertools import product
from statistics import fmean
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from knnlab import __version__
from knnlab.core.records import CURVES, SCALARS
from knnlab.core.scores import SCORES, all_scores, guessing
from knnlab.data.dataset import Dataset
from knnlab.options.values import AUTO, K
from knnlab.runner.plan import Plan, Setting, Task, engine_code
from knnlab.runner.store import Store
from knnlab.runner.work import Outcome
from knnlab.study.cell import CELL_COLUMNS, VARIED
from knnlab.study.manifest import Config, DatasetRecord, EngineRecord, Manifest, Timings
from knnlab.study.protocol import Protocol

_MOST_PAIRS = 1000
_WHOLE = [
    *VARIED,
    "fold",
    "correct",
    "groups",
    *(name for name, scalar in SCALARS.items() if scalar.whole),
]
_SUMMARIES = {
    "confusion": ["actual", "predicted", "count"],
    "curves": ["measure", "iteration", "median"],
    "predictions": ["actual", "predicted"],
    "features": ["feature", "kept", "searches", "mean_weight"],
}


class _CellOutcomes:
    """The outcomes of one setting at one k, gathered over its splits."""

    def __init__(self, dataset: Dataset, is_first: bool) -> None:
        self.dataset, self.is_first = dataset, is_first
        self.pairs: list[tuple[float, float]] = []  # true and predicted values
        self.columns: dict[str, list] = defaultdict(list)  # of runs.csv
        self.counts: Counter[int] = Counter()
        self.series: dict[str, list[list[list]]] = defaultdict(list)
        self.selections: list[tuple[list[int], list[float] | None]] = []

    def add(self, outcome: Outcome, place: int) -> None:
        """Take in one split. `place` is this cell's among the outcome's values of k."""
        for name, values in outcome.by_k.items():
            if name != "chosen_k" or values[place]:
                self.columns[name].append(values[place])
        for name, value in outcome.scalars.items():
            self.columns[name].append(value)
        if outcome.confusion:
            for code, count in zip(*outcome.confusion[place], strict=True):
                self.counts[code] += count
        if outcome.sample:
            self.pairs += zip(outcome.sample[0], outcome.sample[1 + place], strict=True)
        for name, curve in outcome.curves.items():
            if self.is_first or CURVES[name].depends_on_k:
                self.series[name].append(curve)
        if outcome.kept is not None:
            names = [self.dataset.features[i].name for i in outcome.kept]
            self.selections.append((outcome.kept, outcome.weights))
            self.columns["features_kept"].append(len(names))
            self.columns["features"].append(json.dumps(names, ensure_ascii=False))
        if outcome.weights is not None:
            self.columns["feature_weights"].append(json.dumps(outcome.weights))

    def confusion(self) -> Iterator[tuple]:
        classes = self.dataset.classes
        for code, count in sorted(self.counts.items()):
            actual, predicted = divmod(code, len(classes))
            yield classes[actual], classes[predicted], count

    def curves(self) -> Iterator[tuple]:
        for name, curves in self.series.items():
            medians = np.median([values for _, values in curves], axis=0)
            for iteration, median in zip(curves[0][0], medians, strict=True):
                yield name, iteration, median

    def predictions(self) -> Iterator[tuple]:
        yield from self.pairs[:: 1 + len(self.pairs) // _MOST_PAIRS]

    def features(self) -> Iterator[tuple]:
        if not self.selections:
            return
        features, searches = self.dataset.features, len(self.selections)
        times, sums = np.zeros(len(features), int), np.zeros(len(features))
        for kept, weights in self.selections:
            times[kept] += 1
            sums[kept] += 1 if weights is None else np.array(weights)
        for feature, count, mean in zip(features, times, (sums / searches).round(4), strict=True):
            yield feature.name, count, searches, mean


@dataclass
class Seen:
    """What the tasks of one engine on one dataset tell, apart from their results."""

    seconds: list[float] = field(default_factory=list)  # for a split
    # The splits in which it took each step.
    steps: dict[str, set[tuple[int, int]]] = field(default_factory=lambda: defaultdict(set))


def _cells(plan: Plan, setting: Setting, store: Store, seen: Seen) -> dict[K, _CellOutcomes]:
    ks, stored = plan.study.grid(setting.engine).ks, store.under(setting.digest)
    cells = {k: _CellOutcomes(plan.datasets[setting.dataset], k == ks[0]) for k in ks}
    for repeat in range(1, setting.protocol.repeats + 1):
        waiting = dict(cells)
        for record in reversed(stored.pop(Task(setting, repeat, ks).key)):
            outcomes = [Outcome(*values) for values in json.loads(record.outcome)]
            wanted = [
                (place, waiting.pop(k)) for place, k in enumerate(outcomes[0].ks) if k in waiting
            ]
            for (place, cell), (fold, outcome) in product(wanted, enumerate(outcomes)):
                cell.add(outcome, place)
                is_auto = outcome.ks[place] == AUTO
                for step in outcome.steps:
                    if is_auto or "k: auto" not in step:  # A stored task may have served more k.
                        seen.steps[step].add((repeat, fold))
            if wanted:
                seen.seconds.append(record.seconds / len(outcomes))
    return cells


def _runs(plan: Plan, setting: Setting, cells: dict[K, _CellOutcomes]) -> pd.DataFrame:
    dataset, protocol = plan.datasets[setting.dataset], setting.protocol
    repeats, folds = 1 + np.indices((protocol.repeats, protocol.fold_count(dataset))).reshape(2, -1)
    keys = pd.DataFrame([plan.cell(setting, k).row() for k in cells], columns=CELL_COLUMNS)
    columns: dict[str, Any] = {"repeat": np.tile(repeats, len(cells))}
    columns["score"] = setting.protocol.leading_score(dataset)
    if groups := dataset.summary.groups:
        columns["groups"] = groups
    if setting.protocol.per_cell:
        columns["splits"] = setting.protocol.splits
    if dataset.goes_forward:
        columns["splits"] = "forward"
    if folds.max() > 1:
        columns["fold"] = np.tile(folds, len(cells))
    for name in {name for cell in cells.values() for name in cell.columns}:
        values = [cell.columns.pop(name, []) or [None] * len(repeats) for cell in cells.values()]
        is_number = name in SCORES or name in SCALARS or name == "without_fold"
        columns[name] = np.array(values, np.float64 if is_number else None).ravel()
    return keys.loc[keys.index.repeat(len(repeats))].assign(**columns)


def _typed(frame: pd.DataFrame, columns: list[str], ks: tuple[K, ...]) -> pd.DataFrame:
    frame = frame[[name for name in columns if name in frame]]
    kinds: dict[str, Any] = {name: "Int64" for name in _WHOLE if name in frame}
    if "correct" in frame and frame["correct"].notna().all():
        kinds["correct"] = int
    kinds["k"] = object if AUTO in ks else "Int64" if frame["k"].isna().any() else int
    return frame.astype(kinds).assign(metric=frame["metric"].infer_objects())


def collect(
    plan: Plan, store: Store
) -> tuple[dict[str, pd.DataFrame], dict[tuple[str, str], Seen]]:
    """The frames that have rows, and what else was seen of each dataset and engine."""
    runs = []
    summaries: dict[str, list[tuple]] = defaultdict(list)
    seen: dict[tuple[str, str], Seen] = defaultdict(Seen)
    for setting in plan.settings:
        cells = _cells(plan, setting, store, seen[plan.cell(setting)[:2]])
        runs.append(_runs(plan, setting, cells))
        for k, cell in cells.items():
            keys = plan.cell(setting, k).row()
            for name in _SUMMARIES:
                summaries[name] += [(*keys, *row) for row in getattr(cell, name)()]
    columns = [*CELL_COLUMNS, "repeat", "fold", "correct", "total", *SCORES, *SCALARS]
    columns += ["features", "feature_weights", "train", "groups", "splits", "score"]
    columns += ["jackknife", "without_fold"]
    frames = {"runs": _typed(pd.concat(runs, ignore_index=True), columns, plan.study.ks)}
    for name, rows in summaries.items():
        if rows:
            columns = CELL_COLUMNS + _SUMMARIES[name]
            frames[name] = _typed(pd.DataFrame(rows, columns=columns), columns, plan.study.ks)
    return frames, seen


_LIBRARIES = ["numpy", "numba", "llvmlite", "scipy", "pandas", "matplotlib"]


def _record(dataset: Dataset, protocol: Protocol) -> DatasetRecord:
    truth = replace(dataset.target, values=dataset.test.labels) if dataset.test else dataset.target
    guess = all_scores(guessing(dataset.target, truth, dataset.positive))
    return DatasetRecord(
        **msgspec.structs.asdict(dataset.summary),
        sha256=dataset.digest,
        protocol=protocol.sentence(dataset),
        score=protocol.leading_score(dataset),
        copies=protocol.about_copies(dataset),
        guess={name: values[0] for name, values in guess.items()},
    )


def make_manifest(plan: Plan, timings: Timings, seen: dict[tuple[str, str], Seen]) -> Manifest:
    study, used = plan.study, _LIBRARIES
    if not all(engine.uses_neighbours for engine in study.engines):
        used = [*used, "scikit-learn"]
    libraries = {name: version(name) for name in used}
    engines = {engine.name: EngineRecord(**engine.described()) for engine in study.engines}
    for dataset, name in product(plan.datasets, engines):
        own = seen[dataset.name, name]
        timings.task_seconds.setdefault(dataset.name, {})[name] = round(fmean(own.seconds), 6)
        splits = study.protocol.repeats * study.protocol.fold_count(dataset)
        for step, taken in own.steps.items():
            where = "" if len(taken) == splits else f", in {len(taken):,} of {splits:,} splits"
            engines[name].steps.setdefault(step + where, []).append(dataset.name)
    return Manifest(
        config=msgspec.convert(study.resolved(), Config),
        datasets=[_record(dataset, study.protocol) for dataset in plan.datasets],
        engines=engines,
        claims=study.claims,
        names_baseline="baseline" in study.written,
        versions={"knnlab": __version__, "python": platform.python_version(), **libraries},
        engine_code=engine_code(),
        finished=datetime.now(UTC).isoformat(timespec="seconds"),
        timings=timings,
    )
