"""A study's stored results: its frames and manifest, and their form on disk."""

import hashlib
import io
import logging
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from knnlab.errors import InputError
from knnlab.escape import spreadsheet
from knnlab.parsing.values import AUTO
from knnlab.reports.runs import Iterations, Runs

FRAMES = ("runs", "confusion", "curves", "features")
_NAMES = ("dataset", "engine", "baseline", "other", "actual", "predicted", "feature", "note")


def csv_bytes(frame: pd.DataFrame) -> bytes:
    escaped = {}
    for column in frame.columns.intersection(_NAMES):
        names = frame[column].dropna().unique()
        escaped[column] = frame[column].map({name: spreadsheet(name) for name in names})
    out = io.BytesIO()
    frame.assign(**escaped).to_csv(out, index=False, lineterminator="\n", errors="backslashreplace")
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
        return Runs(self.frames["runs"])

    @cached_property
    def datasets(self) -> dict[str, dict[str, Any]]:
        return {summary["name"]: summary for summary in self.manifest["datasets"]}

    @property
    def iterations(self) -> list[Iterations]:
        """The iteration count of each numbered table."""
        return self.config.get("iterations", [None])

    def test_to_train(self, dataset: str) -> float:
        tested = self.runs.sizes(dataset).mean()
        return float(tested / (self.datasets[dataset]["rows"] - tested))

    def is_signed(self, engine: str, metric: str) -> bool:
        return metric == "manhattan" and self.manifest["engines"][engine]["signed_sum"]

    def part(self, frame: str, **keys: object) -> pd.DataFrame:
        """The rows of a frame that have the given values; none if the study has no such frame."""
        if frame not in self.frames:
            return pd.DataFrame()
        rows = self.frames[frame]
        for key, value in keys.items():
            rows = rows[rows[key].isna() if value is None else rows[key] == value]
        return rows

    def files(self) -> Iterator[tuple[str, bytes]]:
        return ((f"{name}.csv", csv_bytes(frame)) for name, frame in self.frames.items())


def _read_frame(content: bytes, escaped: dict[str, str]) -> pd.DataFrame:
    types = {**dict.fromkeys([*_NAMES, "k"], "str"), "iterations": "Int64"}
    frame = pd.read_csv(
        io.BytesIO(content), dtype=types, keep_default_na=False, na_values=[""], low_memory=False
    )
    texts = {name: frame[name].replace(escaped) for name in frame.columns.intersection(_NAMES)}
    ks = {k: k if k == AUTO else int(k) for k in frame["k"].unique()}
    return frame.assign(**texts, k=frame["k"].map(ks))


def _check_runs(results: Results) -> None:
    runs, config = results.runs, results.config
    engines = {engine["name"]: engine.get("iterations", [None]) for engine in config["engines"]}
    if (runs.engines, runs.metrics, runs.ks) != (engines, config["metric"], config["k"]):
        raise ValueError("its engines, metrics or values of k are not the manifest's")
    for measure in "total", "accuracy", "balanced_accuracy", "macro_f1":
        sound = np.isfinite(pd.to_numeric(runs.frame[measure], errors="coerce").to_numpy())
        if not sound.all():
            raise ValueError(f"line {sound.argmin() + 2} lacks a number")
    for dataset in results.datasets:
        np.stack([runs.overall(dataset, engine) for engine in engines])


def read_results(folder: Path, manifest: dict[str, Any]) -> Results:
    results, path = Results(manifest, {}), folder / "manifest.json"
    try:
        known = [*results.datasets, *manifest["engines"]]
        for summary in results.datasets.values():
            known += [*summary["class_counts"], *summary["feature_names"]]
        escaped = {spreadsheet(name): name for name in known if spreadsheet(name) != name}
        for name in FRAMES:
            if name == "runs" or f"{name}.csv" in manifest["files"]:
                digest, path = manifest["files"][f"{name}.csv"], folder / f"{name}.csv"
                content = path.read_bytes()
                results.frames[name] = _read_frame(content, escaped)
                if hashlib.sha256(content).hexdigest() != digest:
                    results.edited.append(path.name)
                    logging.getLogger("knnlab").warning(f"{path} has changed since it was written.")
            if name == "runs":
                _check_runs(results)
    except (OSError, ValueError, KeyError, TypeError) as error:
        cause = getattr(error, "strerror", error)
        if isinstance(error, KeyError):
            cause = f"{error} is missing"
        raise InputError(f"{path}: cannot be used: {cause}. Run the study again.") from error
    return results
