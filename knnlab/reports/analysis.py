"""A study's results, and all that is worked out from them, each part only when asked for."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from knnlab.options.values import AUTO, K
from knnlab.reports.document import Table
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
    setting: str = ""  # If this is one of a study's `headlines`, which it is in words.
    suffix: str = ""  # of its files' names

    @property
    def config(self) -> Config:
        return self.manifest.config

    @cached_property
    def runs(self) -> Runs:
        return Runs(self.frames["runs"], self.config.baseline, self.config.metric, self.config.k)

    @cached_property
    def datasets(self) -> dict[str, DatasetRecord]:
        return {dataset.name: dataset for dataset in self.manifest.datasets}

    @property
    def typical_k(self) -> K:
        """The k that stands for the study. No test score has a say, so it is not the luckiest."""
        return AUTO if AUTO in self.config.k else min(self.config.k, key=lambda k: abs(int(k) - 5))

    @cached_property
    def headlines(self) -> list["Analysis"]:
        """For each metric, the study cut down to one real model of each engine.

        A rerun of published tables on their own splits is about all their cells, and stays whole.
        """
        if self.manifest.claims and self.runs.per_cell:
            return [self]
        metrics = self.config.metric
        if not any(map(self.uses_neighbours, self.runs.engines)):
            metrics = metrics[:1]
        return [
            self._headline(metric, f"-{metric}" if i else "") for i, metric in enumerate(metrics)
        ]

    def _headline(self, metric: str, suffix: str) -> "Analysis":
        """The cells with this metric, the typical k, and the first of each engine's parameters."""
        firsts = {name: dict(own[0]) for name, own in self.runs.engines.items()}
        frames = {name: frame for name, frame in self.frames.items() if "k" in frame}
        for name, frame in frames.items():
            wanted: dict[str, Any] = {"metric": metric, "k": self.typical_k}
            for key in VARIED:
                wanted[key] = frame["engine"].map({e: own.get(key, 0) for e, own in firsts.items()})
            fits = [frame[key].isna() | (frame[key] == value) for key, value in wanted.items()]
            frames[name] = frame[np.all(fits, axis=0)]
        words = []
        if (
            any(map(self.uses_neighbours, firsts))
            and len(self.config.metric) * len(self.config.k) > 1
        ):
            words = [f"{metric.title()} distance", f"k = {self.typical_k}"]
        words += {str(own[0]): None for own in self.runs.engines.values() if len(own) > 1}
        config = msgspec.structs.replace(self.config, metric=[metric], k=[self.typical_k])
        manifest = msgspec.structs.replace(self.manifest, config=config)
        return Analysis(manifest, frames, setting=", ".join(words), suffix=suffix)

    def titled(self, table: Table) -> Table:
        """With the setting in its title and its files' names."""
        title = f"{table.title} ({self.setting})" if self.setting else table.title
        return replace(table, title=title, name=table.name + self.suffix)

    def introduced(self, sentence: str) -> str:
        return f"With {self.setting}: {sentence}" if self.setting else sentence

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
        return across_datasets(
            self.runs, self.config.baseline if self.manifest.names_baseline else None
        )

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
