"""The rows of runs.csv, looked up by their cell."""

import json
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from knnlab.core.scores import MOST_PARTS, SCORES
from knnlab.options.values import AUTO, K
from knnlab.stats.measure import Measure
from knnlab.stats.statistics import Sample, average, deviation, fold_values
from knnlab.study.cell import CELL_COLUMNS, VARIED, Cell, Parameters

_ABSENT = -1  # This is the place of a row that the frame lacks.


def parsed_ks(column: pd.Series) -> pd.Series:
    """A column of k as whole numbers and "auto", however it was read."""
    ks = {k: k if k == AUTO else int(k) for k in column.dropna().unique()}
    return column.map(pd.Series(ks, dtype=object)) if ks else column.astype(object)


def _cell_of(row: pd.Series) -> Cell:
    parameters = Parameters.of(**{key: int(row[key]) for key in VARIED if pd.notna(row[key])})
    return Cell(row["dataset"], row["engine"], row.dropna().get("metric"), parameters)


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
        self.engines: dict[str, list[Parameters]] = {}  # with the variants that each ran in
        self.without_k = set(frame["engine"][given.isna()])
        self._rows_of: dict[Any, np.ndarray] = frame.groupby("dataset", sort=False).indices
        self.datasets: list[str] = list(frame["dataset"].unique())
        self.per_cell = "splits" in frame and bool((frame["splits"] == "per-cell").any())
        self._columns: dict[str, np.ndarray] = {}
        self._measures: dict[tuple[str, str], Measure] = {}
        self._places: dict[Cell, np.ndarray] = {}
        self._splits: dict[str, int] = {}
        self._folds: dict[str, int] = {}
        self._place_rows(pd.Index(self.ks, dtype=object).get_indexer(given))

    def _place_rows(self, k_numbers: np.ndarray) -> None:
        split_numbers = np.empty(len(self.frame), np.intp)
        for dataset, rows in self._rows_of.items():
            repeats = np.unique(self._column("repeat")[rows], return_inverse=True)[1]
            folds = np.unique(self._column("fold")[rows], return_inverse=True)[1]
            self._folds[dataset] = int(folds.max()) + 1
            split_numbers[rows] = repeats * self._folds[dataset] + folds
            self._splits[dataset] = (int(repeats.max()) + 1) * self._folds[dataset]
        keys = self.frame[CELL_COLUMNS[:-1]]
        numbers = keys.groupby(list(keys), dropna=False, sort=False).ngroup()
        for rows in numbers.groupby(numbers.to_numpy()).indices.values():
            cell = _cell_of(keys.iloc[rows[0]])
            if cell.parameters not in self.engines.setdefault(cell.engine, []):
                self.engines[cell.engine].append(cell.parameters)
            grid = np.full((len(self.ks), self._splits[cell.dataset]), _ABSENT)
            grid[k_numbers[rows], split_numbers[rows]] = rows
            if np.count_nonzero(grid != _ABSENT) < len(rows):
                raise ValueError(f"a cell and split of {cell.engine} occur twice")
            if (k_numbers[rows] < 0).all():
                grid[:] = grid[-1]
            self._places[cell] = grid

    @property
    def rivals(self) -> list[str]:
        return [engine for engine in self.engines if engine != self.baseline]

    def engines_at(self, table: Parameters) -> list[str]:
        """The engines in a numbered table. One that has no parameters is in every table."""
        return [name for name, own in self.engines.items() if any(x.within(table) for x in own)]

    def cells(self, dataset: str, engine: str) -> list[Cell]:
        """An engine's columns of cells."""
        return [Cell(dataset, engine, *own) for own in product(self.metrics, self.engines[engine])]

    def places(self, cell: Cell) -> np.ndarray:
        """The places of a column's rows in the frame, as (ks, splits). A missing row has -1."""
        own = [x for x in self.engines[cell.engine] if x.within(cell.parameters)]
        for metric, parameters in product([cell.metric, None], own):
            if (key := Cell(cell.dataset, cell.engine, metric, parameters)) in self._places:
                return self._places[key]
        return np.full((len(self.ks), self._splits[cell.dataset]), _ABSENT)

    def by_k(self, cell: Cell, column: str) -> np.ndarray:
        """The values (ks, splits) of a column of runs.csv, with NaN where there are none."""
        return self._column(column)[self.places(cell)]

    def by_split(self, cell: Cell, column: str) -> np.ndarray:
        """Those at the cell's own k."""
        return self.by_k(cell, column)[self.ks.index(cell.k)]

    def all_cells(self, dataset: str, engine: str, column: str) -> np.ndarray:
        """Those of all of an engine's cells, as an array (cells, splits)."""
        return np.vstack([self.by_k(cell, column) for cell in self.cells(dataset, engine)])

    def sample(self, cell: Cell) -> Sample:
        """The leading score for each k, with all that a test must know of its splits."""
        dataset, rows, measure = cell.dataset, self.places(cell), self.measure(cell.dataset)
        own = self._rows_of[dataset] if (rows == _ABSENT).all() else rows[rows != _ABSENT]
        scores, folds = self._column(measure.score.name)[rows], self.pooled_folds(dataset)
        test_to_train = self._column("total")[own].sum() / self._column("train")[own].sum()
        if self.goes_forward(dataset):
            scores = scores[:, ::folds]
        elif folds > 1:
            by_repeat = (
                x.reshape(len(rows), -1, folds)
                for x in (scores, self._column("without_fold")[rows])
            )
            scores = fold_values(*by_repeat).reshape(rows.shape)
            test_to_train = max(test_to_train, 1 / (MOST_PARTS - 1))
        return Sample(
            scores=scores,
            test_to_train=test_to_train,
            left_out=self._left_out(dataset, rows) if self.has_fixed_test(dataset) else None,
            point=measure.point,
            groups=self.groups(dataset),
            per_cell=self.per_cell,
            forward=self.goes_forward(dataset),
        )

    def _column(self, name: str) -> np.ndarray:
        """A column's numbers, with one more NaN at the end for the rows that are absent."""
        if name not in self._columns:
            self._columns[name] = np.full(len(self.frame) + 1, np.nan)
            if name in self.frame:
                self._columns[name][:-1] = self.frame[name].to_numpy(float, na_value=np.nan)
        return self._columns[name]

    def overall(self, dataset: str, engine: str, column: str) -> np.ndarray:
        """A column's value for each split, averaged over an engine's cells."""
        return average(self.all_cells(dataset, engine, column), axis=0)

    def mean(self, dataset: str, engine: str, column: str | None = None) -> float:
        """The mean of a column, or else of the leading score."""
        return float(average(self.overall(dataset, engine, column or self.leading(dataset))))

    def splits(self, dataset: str) -> int:
        return self._splits[dataset]

    def groups(self, dataset: str) -> float:
        """How many groups of rows the splits dealt out. Without `group` there is no such limit."""
        return np.nan_to_num(self._column("groups")[self._rows_of[dataset][0]], nan=np.inf)

    def pooled_folds(self, dataset: str) -> int:
        """How many adjacent splits share the score of their repeat. Earlier formats pooled none."""
        is_pooled = "without_fold" in self.frame or self.goes_forward(dataset)
        return self._folds[dataset] if is_pooled else 1

    def goes_forward(self, dataset: str) -> bool:
        first = self._rows_of[dataset][0]
        return "splits" in self.frame and self.frame["splits"].iloc[first] == "forward"

    def spread(self, dataset: str, scores: np.ndarray) -> np.ndarray:
        """The standard deviation of `scores` (..., splits), in which a pooled one counts once."""
        return deviation(scores[..., :: self.pooled_folds(dataset)])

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

    def has_fixed_test(self, dataset: str) -> bool:
        """Whether every repeat tests the same rows: those of a test file, or the future."""
        first = self._rows_of[dataset][0]
        return "jackknife" in self.frame and pd.notna(self.frame["jackknife"].iloc[first])

    def _left_out(self, dataset: str, rows: np.ndarray) -> np.ndarray:
        """The jackknife's scores (ks, parts), averaged over the repeats in `rows` (ks, splits)."""
        texts = self.frame["jackknife"]
        parts = len(json.loads(texts.iloc[self._rows_of[dataset][0]]))
        means = np.full((len(rows), parts), np.nan)
        for cell, own in enumerate(rows):
            if lists := [json.loads(text) for text in texts.iloc[own[own != _ABSENT]]]:
                means[cell] = average(np.array(lists, float), axis=0)
        return means
