"""Stored outcomes -> the frames that reports are made from, in a fixed order."""

import json
from collections import Counter, defaultdict
from typing import Any

import numpy as np
import pandas as pd

from knnlab.datasets.dataset import Dataset
from knnlab.runner.plan import Plan, Setting, Task
from knnlab.runner.store import Store

_SCORES = ("correct", "total", "balanced_accuracy", "macro_f1")
_OPTIONAL = ("chosen_k", "search_accuracy", "evaluations")
_CURVES = ("width", "fitness")


class _Column:
    """The outcomes of one setting, as arrays (ks, splits) and sums over the splits."""

    def __init__(self, plan: Plan, setting: Setting, store: Store) -> None:
        self.ks, splits = plan.study.ks, plan.splits()
        shape = len(self.ks), len(splits)
        self.numbers: dict[str, np.ndarray] = defaultdict(lambda: np.full(shape, np.nan))
        self.lists: dict[str, np.ndarray] = defaultdict(lambda: np.empty(shape, object))
        self.confusion: list[Counter[int]] = [Counter() for _ in self.ks]
        self.curves: dict[tuple[str, int], tuple[list[int], list[np.ndarray]]] = {}
        stored, row_of = store.under(setting.digest), {k: row for row, k in enumerate(self.ks)}
        for split, (repeat, fold) in enumerate(splits):
            wanted = dict(row_of)
            for record in reversed(stored.pop(Task(setting, repeat, fold, self.ks).key)):
                outcome = json.loads(record.outcome)
                pairs = [(i, wanted.pop(k)) for i, k in enumerate(outcome["k"]) if k in wanted]
                if pairs:
                    self._add(outcome, pairs, split)

    def _add(self, outcome: dict[str, Any], pairs: list[tuple[int, int]], split: int) -> None:
        for name, entries in outcome.items():
            if name in _SCORES or name in _OPTIONAL:
                column = self.numbers[name][:, split]
                column[[row for _, row in pairs]] = [entries[i] for i, _ in pairs]
            elif name == "confusion":
                for i, row in pairs:
                    tally = self.confusion[row]
                    for cell, count in zip(*entries[i], strict=True):
                        tally[cell] += count
            elif name == "width":  # one hunt, whatever the k
                self._add_curve((name, 0), entries[0])
            elif name == "fitness":
                self._add_curve((name, pairs[0][1]), entries[0])
            elif name != "k":
                self.lists[name][pairs[0][1], split] = entries[0]

    def _add_curve(self, key: tuple[str, int], curve: list[list]) -> None:
        self.curves.setdefault(key, (curve[0], []))[1].append(np.array(curve[1]))


def _runs(plan: Plan, column: _Column, dataset: Dataset, weighted: bool) -> dict[str, Any]:
    repeats, folds = np.array(plan.splits()).T
    flat = {name: values.ravel() for name, values in column.numbers.items()}
    runs = {
        "k": np.repeat(column.ks, len(repeats)),
        "repeat": np.tile(repeats, len(column.ks)),
        **({"fold": np.tile(folds, len(column.ks))} if plan.study.protocol.folds else {}),
        "correct": flat["correct"].astype(int),
        "total": flat["total"].astype(int),
        "accuracy": 100 * flat["correct"] / flat["total"],
        **{
            name: flat[name]
            for name in (*_SCORES[2:], *_OPTIONAL)
            if not np.isnan(flat.get(name, np.nan)).all()
        },
    }
    if column.lists:
        names = [feature.name for feature in dataset.features]
        kept, weights = column.lists["kept"].ravel(), column.lists["feature_weights"].ravel()
        runs["features_kept"] = [len(places) for places in kept]
        runs["features"] = [
            json.dumps([names[i] for i in places], ensure_ascii=False) for places in kept
        ]
        if weighted:
            runs["feature_weights"] = [
                json.dumps([w[i] for i in places]) for w, places in zip(weights, kept, strict=True)
            ]
    return runs


def collect(plan: Plan, store: Store) -> dict[str, pd.DataFrame]:
    """Frames named runs, confusion, curves and features. In them 0 stands for `k: auto`, and for
    the iterations of an engine that has none."""
    runs, searches = [], len(plan.splits())
    records: dict[str, list[tuple]] = {"confusion": [], "curves": [], "features": []}
    for setting in plan.settings:
        dataset, column = plan.datasets[setting.dataset], _Column(plan, setting, store)
        keys = {
            "dataset": dataset.name,
            "engine": setting.engine.name,
            "metric": setting.metric.name,
            "iterations": setting.iterations,
        }
        weighted = setting.engine.engine == "gwo-weights"
        runs.append(pd.DataFrame({**keys, **_runs(plan, column, dataset, weighted)}))
        for row, k in enumerate(column.ks):
            cell = (*keys.values(), k)
            for code, count in sorted(column.confusion[row].items()):
                actual, predicted = divmod(code, len(dataset.classes))
                records["confusion"].append(
                    (*cell, dataset.classes[actual], dataset.classes[predicted], count)
                )
            for name in _CURVES:
                if (name, row) in column.curves:
                    steps, series = column.curves[name, row]
                    middle = np.median(series, axis=0)
                    records["curves"] += [
                        (*cell, name, *point) for point in zip(steps, middle, strict=True)
                    ]
            if column.lists:
                kept = np.bincount(
                    np.concatenate(column.lists["kept"][row]), minlength=len(dataset.features)
                )
                means = np.mean(column.lists["feature_weights"][row].tolist(), axis=0).round(4)
                records["features"] += [
                    (*cell, feature.name, kept[i], searches, means[i])
                    for i, feature in enumerate(dataset.features)
                ]
    cell_names = ["dataset", "engine", "metric", "iterations", "k"]
    own_names = {
        "confusion": ["actual", "predicted", "count"],
        "curves": ["measure", "iteration", "median"],
        "features": ["feature", "kept", "searches", "mean_weight"],
    }
    frames = {
        name: pd.DataFrame(rows, columns=cell_names + own_names[name])
        for name, rows in records.items()
        if rows
    }
    table = pd.concat(runs, ignore_index=True)
    counts = {
        name: "Int64" for name in ("chosen_k", "evaluations", "features_kept") if name in table
    }
    return {"runs": table.astype(counts), **frames}
