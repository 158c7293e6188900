"""A study's results, and all that is worked out from them, each part only when asked for."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from knnlab.stats import comparisons
from knnlab.stats.across import Across, across_datasets
from knnlab.stats.claims import check_claims
from knnlab.stats.runs import Runs
from knnlab.study.cell import CELL_COLUMNS, VARIED, Cell, Parameters
from knnlab.study.manifest import Config, DatasetRecord, Manifest

_FEW_DATASETS = 3


@dataclass(frozen=True)
class Analysis:
    manifest: Manifest
    frames: dict[str, pd.DataFrame]
    edited: list[str] = field(default_factory=list)  # files changed since knnlab wrote them

    @property
    def config(self) -> Config:
        return self.manifest.config

    @cached_property
    def runs(self) -> Runs:
        return Runs(self.frames["runs"], self.config.baseline, self.config.metric, self.config.k)

    @cached_property
    def datasets(self) -> dict[str, DatasetRecord]:
        return {dataset.name: dataset for dataset in self.manifest.datasets}

    @cached_property
    def by_cell(self) -> pd.DataFrame:
        return comparisons.by_cell(self.runs)

    @cached_property
    def significant(self) -> set[tuple]:
        """The cells that differ from the baseline, each as its `row`."""
        rows = self.by_cell[self.by_cell["verdict"].isin([comparisons.BETTER, comparisons.WORSE])]
        rows = rows.fillna({key: rows[f"baseline_{key}"] for key in VARIED})
        return set(map(tuple, rows[CELL_COLUMNS].to_numpy(object, na_value=None)))

    @cached_property
    def overall(self) -> pd.DataFrame:
        return comparisons.overall(self.runs)

    @cached_property
    def claims(self) -> pd.DataFrame:
        return check_claims(self.runs, self.manifest)

    @cached_property
    def across(self) -> Across | None:
        return across_datasets(self.runs)

    def own_parameters(self, cell: Cell) -> Parameters:
        """Those that the engine has. With splits per cell, a cell has its table's too."""
        (own,) = (engine for engine in self.config.engines if engine["name"] == cell.engine)
        return Parameters(pair for pair in cell.parameters if pair[0] in own)

    def uses_neighbours(self, engine: str) -> bool:
        """Whether k and the metric mean anything to an engine. A user's classifier has neither."""
        return self.manifest.engines[engine].uses_k

    @property
    def has_many_datasets(self) -> bool:
        """Whether the summary must stand in for each dataset's details."""
        return len(self.datasets) > _FEW_DATASETS

    def is_regression(self, dataset: str) -> bool:
        return self.datasets[dataset].task == "regression"

    def guess(self, dataset: str, score: str | None = None) -> float:
        """What always guessing the majority, or the mean, gets in this or the leading score."""
        value = self.datasets[dataset].guess.get(score or self.runs.leading(dataset))
        return np.nan if value is None else value

    def guessing(self, dataset: str) -> str:
        return "predicting the mean" if self.is_regression(dataset) else "guessing the majority"

    def is_signed(self, engine: str, metric: str | None) -> bool:
        return metric == "manhattan" and self.manifest.engines[engine].signed_sum

    @cached_property
    def _by_dataset(self) -> dict[tuple[str, Any], pd.DataFrame]:
        return {
            (name, dataset): rows
            for name, frame in self.frames.items()
            if name != "runs"
            for dataset, rows in frame.groupby("dataset")
        }

    def part(self, frame: str, dataset: str, **keys: object) -> pd.DataFrame:
        """A dataset's rows in a frame that have these keys, or none where a key does not apply."""
        rows = self._by_dataset.get((frame, dataset), pd.DataFrame())
        for key, value in keys.items() if len(rows) else ():
            rows = rows[rows[key].isin([value]) | rows[key].isna()]
        return rows

    def in_cell(self, frame: str, cell: Cell) -> pd.DataFrame:
        return self.part(frame, **dict(zip(CELL_COLUMNS, cell.row(), strict=True)))
