"""The rows of runs.csv, looked up by key."""

import json
from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from knnlab.core.scores import SCORES
from knnlab.options.values import AUTO, K
from knnlab.stats.measure import Measure
from knnlab.stats.statistics import Sample, average

KEYS = ["dataset", "engine", "metric", "iterations"]
Iterations = int | None
_ABSENT = -1  # the place of a row that the frame lacks


class Cell(NamedTuple):
    metric: str
    iterations: Iterations
    k: K


def parsed_ks(column: pd.Series) -> pd.Series:
    """A column of k as whole numbers and "auto", however it was read."""
    ks = {k: k if k == AUTO else int(k) for k in column.dropna().unique()}
    return column.map(pd.Series(ks, dtype=object)) if ks else column.astype(object)


class Runs:
    """A row with no k, or no metric, is of an engine that uses none, and stands for every one."""

    def __init__(
        self,
        frame: pd.DataFrame,
        baseline: str,
        metrics: Sequence[str] = (),
        ks: Sequence[K] = (),
    ) -> None:
        self.frame, self.baseline = frame, baseline
        given = parsed_ks(frame["k"]) if frame["k"].dtype != int else frame["k"]
        ks = ks or given.dropna().unique().tolist()
        self.fixed_ks: list[int] = sorted(int(k) for k in ks if k != AUTO)
        self.ks: list[Any] = ([*self.fixed_ks, AUTO] if AUTO in ks else self.fixed_ks) or [None]
        self.metrics: list[Any] = list(metrics or frame["metric"].dropna().unique()) or [None]
        self.engines: dict[str, list[Iterations]] = {}  # each one's counts; [None] if it has none
        self.without_k = set(frame["engine"][given.isna()])
        self._rows_of: dict[Any, np.ndarray] = frame.groupby("dataset", sort=False).indices
        self.datasets: list[str] = list(frame["dataset"].unique())
        self.per_cell = "splits" in frame and bool((frame["splits"] == "per-cell").any())
        self._columns: dict[str, np.ndarray] = {}
        self._measures: dict[tuple[str, str], Measure] = {}
        self._places: dict[tuple, np.ndarray] = {}  # each setting's rows, as (ks, splits)
        self._widths: dict[str, int] = {}  # each dataset's number of splits
        self._place_rows(pd.Index(self.ks, dtype=object).get_indexer(given))

    def _place_rows(self, k_numbers: np.ndarray) -> None:
        splits = self.frame.filter(["dataset", "repeat", "fold"])
        split_numbers = splits.groupby(list(splits), dropna=False).ngroup().to_numpy(copy=True)
        for dataset, rows in self._rows_of.items():
            split_numbers[rows] -= split_numbers[rows].min()
            self._widths[dataset] = int(split_numbers[rows].max()) + 1
        settings = self.frame.groupby(KEYS, dropna=False).indices
        for key, rows in sorted(settings.items(), key=lambda item: item[1][0]):
            dataset, engine, metric, count = key
            metric = None if pd.isna(metric) else metric
            iterations = None if pd.isna(count) else int(count)
            if iterations not in self.engines.setdefault(engine, []):
                self.engines[engine].append(iterations)
            grid = np.full((len(self.ks), self._widths[dataset]), _ABSENT)
            grid[k_numbers[rows], split_numbers[rows]] = rows
            if len(twice := rows[grid[k_numbers[rows], split_numbers[rows]] != rows]):
                raise ValueError(f"the cell and split of line {twice[0] + 2} occur twice")
            if (k_numbers[rows] < 0).all():
                grid[:] = grid[-1]
            self._places[dataset, engine, metric, iterations] = grid

    def has_iterations(self, engine: str) -> bool:
        return self.engines[engine] != [None]

    def engines_at(self, iterations: Iterations) -> list[str]:
        """The engines in the table for this count. One with no iterations is in every table."""
        return [name for name, counts in self.engines.items() if {None, iterations} & set(counts)]

    def places(self, dataset: str, engine: str, metric: str, count: Iterations) -> np.ndarray:
        """The places of a setting's rows in the frame, as (ks, splits). A missing row has -1."""
        iterations = count if self.has_iterations(engine) else None
        for key in (dataset, engine, metric, iterations), (dataset, engine, None, iterations):
            if key in self._places:
                return self._places[key]
        return np.full((len(self.ks), self._widths[dataset]), _ABSENT)

    def _column(self, name: str) -> np.ndarray:
        """A column's numbers, with one more NaN at the end for the rows that are absent."""
        if name not in self._columns:
            self._columns[name] = np.full(len(self.frame) + 1, np.nan)
            if name in self.frame:
                self._columns[name][:-1] = self.frame[name].to_numpy(float, na_value=np.nan)
        return self._columns[name]

    def cells(
        self, dataset: str, engine: str, metric: str, count: Iterations, column: str
    ) -> np.ndarray:
        """A column's values as an array (ks, splits), with NaN where there are none."""
        return self._column(column)[self.places(dataset, engine, metric, count)]

    def cell(self, dataset: str, engine: str, cell: Cell, column: str) -> np.ndarray:
        """A column's value for each split."""
        values = self.cells(dataset, engine, cell.metric, cell.iterations, column)
        return values[self.ks.index(cell.k)]

    def all_cells(self, dataset: str, engine: str, column: str) -> np.ndarray:
        """A column's values in all of an engine's cells, as an array (cells, splits)."""
        settings = product(self.metrics, self.engines[engine])
        return np.vstack([self.cells(dataset, engine, m, count, column) for m, count in settings])

    def overall(self, dataset: str, engine: str, column: str) -> np.ndarray:
        """A column's value for each split, averaged over an engine's cells."""
        return average(self.all_cells(dataset, engine, column), axis=0)

    def mean(self, dataset: str, engine: str, column: str) -> float:
        return float(average(self.overall(dataset, engine, column)))

    def splits(self, dataset: str) -> int:
        return self._widths[dataset]

    def leading(self, dataset: str) -> str:
        """The name of the score that verdicts go by."""
        if "score" not in self.frame:
            return "accuracy"
        return self.frame["score"].iloc[self._rows_of[dataset][0]]

    def measure(self, dataset: str, name: str | None = None) -> Measure:
        """The named score on a dataset, or else the leading one."""
        name = name or self.leading(dataset)
        if (dataset, name) not in self._measures:
            baseline = self.mean(dataset, self.baseline, name)
            self._measures[dataset, name] = Measure(SCORES[name], baseline)
        return self._measures[dataset, name]

    def has_test_file(self, dataset: str) -> bool:
        first = self._rows_of[dataset][0]
        return "jackknife" in self.frame and pd.notna(self.frame["jackknife"].iloc[first])

    def sample(self, dataset: str, engine: str, metric: str, count: Iterations) -> Sample:
        """The leading score for each k, with all that a test must know of its splits."""
        rows, measure = self.places(dataset, engine, metric, count), self.measure(dataset)
        own = self._rows_of[dataset] if (rows == _ABSENT).all() else rows[rows != _ABSENT]
        return Sample(
            scores=self._column(measure.score.name)[rows],
            test_to_train=self._column("total")[own].sum() / self._column("train")[own].sum(),
            left_out=self._left_out(dataset, rows) if self.has_test_file(dataset) else None,
            point=measure.point,
            groups=np.nan_to_num(self._column("groups")[own[0]], nan=np.inf),
            per_cell=self.per_cell,
        )

    def _left_out(self, dataset: str, rows: np.ndarray) -> np.ndarray:
        """The jackknife's scores (ks, parts), averaged over the repeats in `rows` (ks, splits)."""
        texts = self.frame["jackknife"]
        parts = len(json.loads(texts.iloc[self._rows_of[dataset][0]]))
        means = np.full((len(rows), parts), np.nan)
        for cell, own in enumerate(rows):
            if lists := [json.loads(text) for text in texts.iloc[own[own != _ABSENT]]]:
                means[cell] = average(np.array(lists, float), axis=0)
        return means
