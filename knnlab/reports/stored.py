"""Results read back from a folder. Damage is reported with its file and its cause."""

import hashlib
import io
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from knnlab.errors import InputError
from knnlab.escape import spreadsheet
from knnlab.reports import damage
from knnlab.reports.methods import about_datasets, data_and_splits
from knnlab.reports.results import NAMES, Results
from knnlab.stats.runs import parsed_ks

Completion = Callable[[pd.DataFrame, dict[str, Any]], pd.DataFrame]


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Report what goes wrong in reading a stored file as damage to that file."""
    try:
        yield
    except InputError:
        raise
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        cause = str(getattr(error, "strerror", error)).strip().rstrip(".")
        if isinstance(error, KeyError):
            cause = f"{error} is missing"
        advice = "Restore it, or run the study again to rewrite it."
        raise InputError(f"{path}: cannot be used: {cause}. {advice}") from error


def _unescaped(manifest: dict[str, Any]) -> dict[str, str]:
    """The study's names that CSV files give with an apostrophe, by that form."""
    names = list(manifest["engines"])
    for summary in manifest["datasets"]:
        names += [summary["name"], *summary["class_counts"], *summary["feature_names"]]
    return {spreadsheet(name): name for name in names if spreadsheet(name) != name}


def _frame(
    name: str, content: bytes, manifest: dict[str, Any], complete: Completion
) -> pd.DataFrame:
    texts = [column for column in NAMES if column not in damage.NUMBERS.get(name, [])]
    frame = pd.read_csv(
        io.BytesIO(content),
        dtype=dict.fromkeys([*texts, "metric", "k"], "str"),
        keep_default_na=False,
        na_values=[""],
        low_memory=False,
    )
    if not isinstance(frame.index, pd.RangeIndex):
        raise ValueError("line 2 has more cells than the header")
    unescaped = _unescaped(manifest)
    for column in frame.columns.intersection(texts):
        frame[column] = frame[column].replace(unescaped)
    if name == "runs":
        frame = complete(frame, manifest)
    damage.check_frame(name, frame, manifest)
    if name == "hunt":
        return frame
    return frame.assign(k=parsed_ks(frame["k"])).astype({"iterations": "Int64"})


def _check_whole(results: Results) -> None:
    """That runs.csv has every measurement that the manifest calls for."""
    runs, config = results.runs, results.config
    planned = {
        engine: results.iterations if runs.per_cell and counts == [None] else counts
        for engine, counts in results.own_iterations.items()
    }
    if runs.per_cell != (config.get("splits") == "per-cell"):
        raise ValueError("its column 'splits' does not say what manifest.json does")
    repeats = runs.frame.groupby("dataset")["repeat"].nunique()
    for dataset in results.datasets:
        if repeats.get(dataset, 0) != config["repeats"]:
            raise ValueError(f"it lacks the {config['repeats']} repeats that manifest.json gives")
    for engine, counts in planned.items():
        if set(runs.engines.get(engine, ())) != set(counts):
            raise ValueError(f"its rows for {engine} are not those that manifest.json calls for")
        for dataset, metric, count in product(results.datasets, runs.metrics, counts):
            if runs.places(dataset, engine, metric, count).min() < 0:
                raise ValueError(f"it lacks some rows of {engine} on {dataset}, with {metric}")
    runs.datasets, runs.engines = list(results.datasets), planned  # even if the rows were sorted


def _check_confusion(results: Results) -> None:
    """That confusion.csv counts each tested row once."""
    keys = ["dataset", "engine"]
    tested = results.frames["runs"].groupby(keys)["total"].sum()
    counted = results.frames["confusion"].groupby(keys)["count"].sum()
    for (dataset, engine), total in tested.items():
        if not results.is_regression(dataset) and counted.get((dataset, engine)) != total:
            raise ValueError(f"its counts for {engine} on {dataset} are not the totals of runs.csv")


def read_results(folder: Path, manifest: dict[str, Any], complete: Completion) -> Results:
    """`complete` adds to runs.csv the columns that an earlier release did not write."""
    with blaming(folder / "manifest.json"):
        damage.check_manifest(manifest)
        results = Results(manifest, {})
        data_and_splits(results)  # these two read the rest of it
        about_datasets(results)
    for name in "runs", *damage.TEXTS:
        path = folder / f"{name}.csv"
        if path.name not in manifest["files"]:
            continue
        with blaming(path):
            content = path.read_bytes()
            results.frames[name] = _frame(name, content, manifest, complete)
            if name == "runs":
                _check_whole(results)
            elif name == "confusion":
                _check_confusion(results)
        if hashlib.sha256(content).hexdigest() != manifest["files"][path.name]:
            results.edited.append(path.name)
            logging.getLogger("knnlab").warning(f"{path} has changed since knnlab wrote it.")
    return results
