"""A study's stored results: its frames and manifest, and their form on disk."""

import hashlib
import io
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from knnlab.errors import InputError
from knnlab.escape import spreadsheet

FRAMES = ("runs", "confusion", "curves", "features")
KEYS = ["dataset", "engine", "metric", "iterations"]
_NAMES = ("dataset", "engine", "baseline", "other", "actual", "predicted", "feature", "note")


def k_label(k: int) -> str:
    return str(k) if k else "auto"


def public(frame: pd.DataFrame) -> pd.DataFrame:
    """A frame as users see it, where inside 0 stands for `k: auto` and for no iterations."""
    shown = {
        name: frame[name].astype("Int64").mask(frame[name] == 0)
        for name in frame
        if name.endswith("iterations")
    }
    if "k" in frame and (frame["k"] == 0).any():
        shown["k"] = frame["k"].astype(object).mask(frame["k"] == 0, "auto")
    return frame.assign(**shown)


def csv_bytes(frame: pd.DataFrame) -> bytes:
    escaped = {}
    for name in frame.columns.intersection(_NAMES):
        if changes := {
            old: new for old in frame[name].dropna().unique() if (new := spreadsheet(old)) != old
        }:
            escaped[name] = frame[name].replace(changes)
    out = io.BytesIO()
    public(frame).assign(**escaped).to_csv(
        out, index=False, lineterminator="\n", errors="backslashreplace"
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
    def datasets(self) -> dict[str, dict[str, Any]]:
        return {summary["name"]: summary for summary in self.manifest["datasets"]}

    @cached_property
    def engines(self) -> dict[str, list[int]]:
        """Each engine's iteration counts; [0] if it has none."""
        return {engine["name"]: engine.get("iterations", [0]) for engine in self.config["engines"]}

    @property
    def metrics(self) -> list[str]:
        return self.config["metric"]

    @cached_property
    def ks(self) -> list[int]:
        return [0 if k == "auto" else k for k in self.config["k"]]

    @property
    def tables(self) -> list[int]:
        """The iteration count of each table, in order."""
        return self.config.get("iterations", [0])

    @property
    def splits(self) -> int:
        return self.config["repeats"] * self.config.get("folds", 1)

    @cached_property
    def starts(self) -> dict[tuple[str, str, str, int], int]:
        """Where each setting's rows start in `runs`."""
        settings = [
            (dataset, engine, metric, iterations)
            for dataset, engine, metric in product(self.datasets, self.engines, self.metrics)
            for iterations in self.engines[engine]
        ]
        return {setting: i * len(self.ks) * self.splits for i, setting in enumerate(settings)}

    def engines_at(self, iterations: int) -> list[str]:
        """The engines in the table for this count. One with no iterations is in every table."""
        return [
            name for name, counts in self.engines.items() if counts == [0] or iterations in counts
        ]

    def cells(
        self, dataset: str, engine: str, metric: str, iterations: int, measure: str = "accuracy"
    ) -> np.ndarray:
        """A measure as an array (ks, splits)."""
        start = self.starts[
            dataset, engine, metric, 0 if self.engines[engine] == [0] else iterations
        ]
        rows = self.frames["runs"][measure].iloc[start : start + len(self.ks) * self.splits]
        return rows.to_numpy(np.float64, na_value=np.nan).reshape(len(self.ks), self.splits)

    def overall(
        self, dataset: str, engine: str, measure: str = "accuracy", counts: Sequence[int] = ()
    ) -> np.ndarray:
        """A measure for each split, averaged over an engine's cells, or those at `counts`."""
        columns = product(self.metrics, counts or self.engines[engine])
        return np.mean(
            [self.cells(dataset, engine, *column, measure).mean(axis=0) for column in columns],
            axis=0,
        )

    def test_to_train(self, dataset: str) -> float:
        tested = self.cells(*next(s for s in self.starts if s[0] == dataset), "total").mean()
        return float(tested / (self.datasets[dataset]["rows"] - tested))

    def is_signed(self, engine: str, metric: str) -> bool:
        return metric == "manhattan" and self.manifest["engines"][engine]["signed_sum"]

    def part(self, frame: str, **keys: object) -> pd.DataFrame:
        """The rows of a frame that have the given values; none if the study has no such frame."""
        if frame not in self.frames:
            return pd.DataFrame()
        rows = self.frames[frame]
        return rows[
            np.logical_and.reduce([(rows[key] == value).to_numpy() for key, value in keys.items()])
        ]

    def frame(self, name: str) -> pd.DataFrame:
        return public(self.frames[name])

    def files(self) -> Iterator[tuple[str, bytes]]:
        return ((f"{name}.csv", csv_bytes(frame)) for name, frame in self.frames.items())


def _read_frame(content: bytes, names: dict[str, str]) -> pd.DataFrame:
    frame = pd.read_csv(
        io.BytesIO(content),
        dtype=dict.fromkeys(_NAMES, "str"),
        keep_default_na=False,
        na_values=[""],
        low_memory=False,
    )
    escaped = {new: old for new, old in names.items() if new != old}
    texts = {name: frame[name].replace(escaped) for name in frame.columns.intersection(_NAMES)}
    ks = frame["k"].replace("auto", "0").astype(int)
    return frame.assign(**texts, k=ks, iterations=frame["iterations"].fillna(0).astype(int))


def _check_runs(results: Results, path: Path) -> None:
    runs, size = results.frames["runs"], len(results.ks) * results.splits
    if len(runs) != size * len(results.starts):
        raise ValueError(
            f"it has {len(runs):,} rows and the manifest calls for {size * len(results.starts):,}"
        )
    sound = runs["k"].to_numpy() == np.tile(
        np.repeat(results.ks, results.splits), len(results.starts)
    )
    repeats = np.arange(len(runs)) % results.splits // results.config.get("folds", 1) + 1
    sound &= runs["repeat"].to_numpy() == repeats
    for key, expected in zip(KEYS, zip(*results.starts, strict=True), strict=True):
        sound &= runs[key].to_numpy() == np.repeat(np.array(expected, object), size)
    for measure in "total", "accuracy", "balanced_accuracy", "macro_f1":
        sound &= np.isfinite(pd.to_numeric(runs[measure], errors="coerce").to_numpy())
    if not sound.all():
        raise ValueError(f"line {sound.argmin() + 2} is out of order or lacks a number")


def read_results(folder: Path, manifest: dict[str, Any]) -> Results:
    results, path = Results(manifest, {}), folder / "manifest.json"
    try:
        summaries = results.datasets.values()
        known = [*results.datasets, *results.engines]
        known += [name for s in summaries for name in (*s["class_counts"], *s["feature_names"])]
        names = {spreadsheet(name): name for name in known}
        for name in FRAMES:
            if name == "runs" or f"{name}.csv" in manifest["files"]:
                digest, path = manifest["files"][f"{name}.csv"], folder / f"{name}.csv"
                content = path.read_bytes()
                results.frames[name] = _read_frame(content, names)
                if hashlib.sha256(content).hexdigest() != digest:
                    results.edited.append(path.name)
                    logging.getLogger("knnlab").warning(
                        f"{path} has changed since knnlab wrote it."
                    )
            if name == "runs":
                _check_runs(results, path)
    except (OSError, ValueError, KeyError, TypeError) as error:
        cause = (
            f"{error} is missing"
            if isinstance(error, KeyError)
            else getattr(error, "strerror", error)
        )
        raise InputError(
            f"{path}: cannot be used: {cause}. Run the study again to rewrite it."
        ) from error
    return results
