"""The rows of runs.csv, looked up by key."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd

from knnlab.parsing.values import AUTO, K

KEYS = ["dataset", "engine", "metric", "iterations"]
Iterations = int | None


class Runs:
    def __init__(self, frame: pd.DataFrame) -> None:
        self.frame = frame
        self.metrics: list[str] = list(frame["metric"].unique())
        self.engines: dict[str, list[Iterations]] = {}  # each one's counts; [None] if it has none
        given = frame["k"].unique().tolist()
        self.fixed_ks: list[int] = sorted(k for k in given if k != AUTO)
        self.ks: list[K] = [*self.fixed_ks, AUTO] if AUTO in given else [*self.fixed_ks]
        self._places: dict[tuple, np.ndarray] = {}  # each setting's rows, as (ks, splits)

        k_numbers = pd.Index(self.ks).get_indexer(frame["k"])
        splits = frame.filter(["dataset", "repeat", "fold"])
        split_numbers = splits.groupby(list(splits), dropna=False).ngroup().to_numpy()
        settings = frame.groupby(KEYS, dropna=False).indices
        for (*names, count), rows in sorted(settings.items(), key=lambda item: item[1][0]):
            iterations = None if pd.isna(count) else int(count)
            if iterations not in self.engines.setdefault(names[1], []):
                self.engines[names[1]].append(iterations)
            self._places[*names, iterations] = _grid(rows, k_numbers, split_numbers, len(self.ks))

    def has_iterations(self, engine: str) -> bool:
        return self.engines[engine] != [None]

    def engines_at(self, iterations: Iterations) -> list[str]:
        """The engines in the table for this count. One with no iterations is in every table."""
        return [name for name, counts in self.engines.items() if {None, iterations} & set(counts)]

    def cells(
        self, dataset: str, engine: str, metric: str, count: Iterations, measure: str = "accuracy"
    ) -> np.ndarray:
        """A measure as an array (ks, splits)."""
        rows = self._places[dataset, engine, metric, count if self.has_iterations(engine) else None]
        values = self.frame[measure].array.take(rows.ravel())
        return values.to_numpy(np.float64, na_value=np.nan).reshape(rows.shape)

    def overall(
        self, dataset: str, engine: str, measure: str = "accuracy", counts: Sequence = ()
    ) -> np.ndarray:
        """A measure for each split, averaged over an engine's cells, or those at `counts`."""
        means = [
            self.cells(dataset, engine, metric, count, measure).mean(axis=0)
            for metric, count in product(self.metrics, counts or self.engines[engine])
        ]
        return np.mean(means, axis=0)

    def sizes(self, dataset: str, measure: str = "total") -> np.ndarray:
        """How many rows each split of a dataset tests on."""
        _, engine, metric, count = next(key for key in self._places if key[0] == dataset)
        return self.cells(dataset, engine, metric, count, measure)[0]


def _grid(rows: np.ndarray, ks: np.ndarray, splits: np.ndarray, height: int) -> np.ndarray:
    columns = splits[rows] - splits[rows].min()
    grid = np.full((height, columns.max() + 1), -1)
    grid[ks[rows], columns] = rows
    if grid.size != len(rows) or grid.min() < 0:
        raise ValueError(f"the setting on line {rows[0] + 2} lacks a row, or has one twice")
    return grid
