"""Stored outcomes -> the frames that reports are made from, in a fixed order."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from knnlab.datasets.dataset import Dataset
from knnlab.parsing.values import AUTO, K
from knnlab.records import CURVES, SCALARS
from knnlab.runner.outcome import Outcome
from knnlab.runner.plan import Plan, Setting, Task
from knnlab.runner.store import Store
from knnlab.scores import SCORES

_CELL = ["dataset", "engine", "metric", "iterations", "k"]
_WHOLE = ["iterations", "fold", *(name for name, scalar in SCALARS.items() if scalar.whole)]
_SUMMARIES = {
    "confusion": ["actual", "predicted", "count"],
    "curves": ["measure", "iteration", "median"],
    "features": ["feature", "kept", "searches", "mean_weight"],
}


class _Cell:
    """The outcomes of one setting at one k, gathered over its splits."""

    def __init__(self, dataset: Dataset, is_first: bool) -> None:
        self.dataset, self.is_first = dataset, is_first
        self.columns: dict[str, list] = defaultdict(list)  # of runs.csv
        self.counts: Counter[int] = Counter()
        self.series: dict[str, list[list[list]]] = defaultdict(list)
        self.selections: list[tuple[list[int], list[float] | None]] = []

    def add(self, outcome: Outcome, place: int) -> None:
        """Take in one split. `place` is this cell's among the outcome's values of k."""
        for name, values in outcome.by_k.items():
            self.columns[name].append(values[place])
        for name, value in outcome.scalars.items():
            self.columns[name].append(value)
        for code, count in zip(*outcome.confusion[place], strict=True):
            self.counts[code] += count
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


def _cells(plan: Plan, setting: Setting, store: Store) -> dict[K, _Cell]:
    ks, stored = plan.study.ks, store.under(setting.digest)
    cells = {k: _Cell(plan.datasets[setting.dataset], k == ks[0]) for k in ks}
    for repeat, fold in setting.splits:
        waiting = dict(cells)
        for record in reversed(stored.pop(Task(setting, repeat, fold, ks).key)):
            outcome = Outcome(*json.loads(record.outcome))
            for place, k in enumerate(outcome.ks):
                if k in waiting:
                    waiting.pop(k).add(outcome, place)
    return cells


def _runs(keys: dict[str, Any], setting: Setting, cells: dict[K, _Cell]) -> pd.DataFrame:
    repeats, folds = zip(*setting.splits, strict=True)
    columns: dict[str, Any] = {**keys, "k": [k for k in cells for _ in repeats]}
    columns["repeat"] = np.tile(repeats, len(cells))
    if any(folds):
        columns["fold"] = np.tile(folds, len(cells))
    for name in {name for cell in cells.values() for name in cell.columns}:
        columns[name] = []
        for cell in cells.values():
            values = cell.columns.pop(name, [])
            columns[name] += values if len(values) == len(repeats) else [None] * len(repeats)
    return pd.DataFrame(columns).dropna(axis="columns", how="all")


def _typed(frame: pd.DataFrame, columns: list[str], ks: tuple[K, ...]) -> pd.DataFrame:
    frame = frame.reindex(columns=[name for name in columns if name in frame or name in _CELL])
    kinds: dict[str, Any] = {name: "Int64" for name in _WHOLE if name in frame}
    return frame.astype({**kinds, "k": object if AUTO in ks else int})


def collect(plan: Plan, store: Store) -> dict[str, pd.DataFrame]:
    """The frame `runs`, and those of `confusion`, `curves` and `features` that have rows."""
    runs = []
    summaries: dict[str, list[tuple]] = defaultdict(list)
    for setting in plan.settings:
        cells, dataset = _cells(plan, setting, store), plan.datasets[setting.dataset]
        names = dataset.name, setting.engine.name, setting.metric.name, setting.iterations
        runs.append(_runs(dict(zip(_CELL, names, strict=False)), setting, cells))
        for k, cell in cells.items():
            for name in _SUMMARIES:
                summaries[name] += [(*names, k, *row) for row in getattr(cell, name)()]
    columns = [*_CELL, "repeat", "fold", "correct", "total", *SCORES, *SCALARS]
    columns += ["features", "feature_weights"]
    frames = {"runs": _typed(pd.concat(runs, ignore_index=True), columns, plan.study.ks)}
    for name, rows in summaries.items():
        if rows:
            columns = _CELL + _SUMMARIES[name]
            frames[name] = _typed(pd.DataFrame(rows, columns=columns), columns, plan.study.ks)
    return frames
