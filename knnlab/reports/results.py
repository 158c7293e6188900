"""A study's results: its frames and its manifest."""

import io
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from knnlab.escape import spreadsheet
from knnlab.stats.measure import Measure
from knnlab.stats.runs import Iterations, Runs

NAMES = [
    *("dataset", "engine", "baseline", "other", "actual", "predicted", "note"),
    *("feature", "x_feature", "y_feature"),
]
_FEW_DATASETS, _ROWS_AT_ONCE = 3, 50_000


def _spelled(frame: pd.DataFrame) -> pd.DataFrame:
    """With safe names, and floats as text. Values repeat, so each is spelled just once."""
    columns = {}
    for column in frame.select_dtypes(exclude="number").columns.intersection(NAMES):
        names = frame[column].dropna().unique()
        columns[column] = frame[column].map({name: spreadsheet(name) for name in names})
    for column in frame.select_dtypes("float64"):
        places, bits = pd.factorize(frame[column].to_numpy().view(np.int64))
        texts = ["" if math.isnan(x) else repr(x) for x in bits.view(np.float64).tolist()]
        columns[column] = pd.Series(np.array(texts, object)[places], frame.index, object)
    return frame.assign(**columns)


def csv_bytes(frame: pd.DataFrame) -> bytes:
    out = io.BytesIO()
    for start in range(0, max(len(frame), 1), _ROWS_AT_ONCE):
        _spelled(frame.iloc[start : start + _ROWS_AT_ONCE]).to_csv(
            out, header=not start, index=False, lineterminator="\n", errors="backslashreplace"
        )
    return out.getvalue()


@dataclass(frozen=True)
class Results:
    manifest: dict[str, Any]
    frames: dict[str, pd.DataFrame]
    edited: list[str] = field(default_factory=list)  # files changed since knnlab wrote them

    @property
    def config(self) -> dict[str, Any]:
        return self.manifest["config"]

    @cached_property
    def runs(self) -> Runs:
        config = self.config
        return Runs(self.frames["runs"], config["baseline"], config["metric"], config["k"])

    @cached_property
    def datasets(self) -> dict[str, dict[str, Any]]:
        return {summary["name"]: summary for summary in self.manifest["datasets"]}

    @property
    def has_many_datasets(self) -> bool:
        """Whether the summary must stand in for each dataset's details."""
        return len(self.datasets) > _FEW_DATASETS

    @property
    def iterations(self) -> list[Iterations]:
        """The iteration count of each numbered table."""
        return self.config.get("iterations", [None])

    @cached_property
    def own_iterations(self) -> dict[str, list[Iterations]]:
        """Each engine's counts; [None] if it has none, even if it ran in every table's cells."""
        return {own["name"]: own.get("iterations", [None]) for own in self.config["engines"]}

    def is_regression(self, dataset: str) -> bool:
        return self.datasets[dataset]["task"] == "regression"

    def layout_measure(self, dataset: str) -> Measure:
        """What the tables in the paper's layout show: accuracy, unless a score was asked for."""
        chosen = "score" in self.config or self.is_regression(dataset)
        return self.runs.measure(dataset, None if chosen else "accuracy")

    def guess(self, dataset: str, score: str) -> float:
        """What always guessing the majority, or the mean, scores."""
        value = self.datasets[dataset]["guess"].get(score)
        return np.nan if value is None else value

    def guessing(self, dataset: str) -> str:
        return "predicting the mean" if self.is_regression(dataset) else "guessing the majority"

    def is_signed(self, engine: str, metric: str) -> bool:
        return metric == "manhattan" and self.manifest["engines"][engine]["signed_sum"]

    def uses_neighbours(self, engine: str) -> bool:
        """Whether k and the metric mean anything to an engine. A user's classifier has neither."""
        described = self.manifest["engines"][engine]
        return described["uses_k"] or described["uses_metric"]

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

    def files(self) -> Iterator[tuple[str, bytes]]:
        return ((f"{name}.csv", csv_bytes(frame)) for name, frame in self.frames.items())
