"""Checks of results that come from outside. Each raises ValueError with the cause."""

import json
import math
from typing import Any

import numpy as np
import pandas as pd

from knnlab.core.scores import SCORES
from knnlab.errors import quoted
from knnlab.options.values import AUTO
from knnlab.records import SCALARS

_CELL = ["dataset", "engine", "metric", "iterations", "k"]
# Each file's columns after its cell's keys: those that hold names, and those that hold numbers.
TEXTS = {
    "confusion": ["actual", "predicted"],
    "curves": ["measure"],
    "features": ["feature"],
    "predictions": [],
    "hunt": ["dataset", "engine", "role", "actual", "x_feature", "y_feature"],
}
NUMBERS = {
    "confusion": ["count"],
    "curves": ["iteration", "median"],
    "features": ["kept", "searches", "mean_weight"],
    "predictions": ["actual", "predicted"],
    "hunt": ["iteration", "x", "y"],
}
_LARGEST = 1e150  # so that squares stay finite

# A shape is a type, a set of allowed values, a tuple of shapes to choose from, a list of one
# shape, or a mapping of shapes. Its key `str` stands for any key, and "key?" may be absent.
_COUNT, _NONE = range(1, 2**63), {None}
_FIGURE = {
    "metric": str,
    "iterations": (_COUNT, _NONE),
    "statistic": {"cell", "lowest", "highest"},
    "ks": ([_COUNT], list),
    "relation": {"value", "at_least", "at_most"},
    "published": float,
    "dataset": (str, _NONE),
    "engine": (str, _NONE),
}
_DATASET = {
    "name": str,
    "label": str,
    "task": {"classification", "regression"},
    "rows": _COUNT,
    "features": _COUNT,
    "feature_names": [str],
    "class_counts": {str: int},
    "protocol": str,
    "copies": str,
    "guess": {str: (float, _NONE)},
    "positive?": (str, _NONE),
}
_MANIFEST = {
    "config": {
        "name": str,
        "engines": [{"name": str, "iterations?": [_COUNT]}],
        "iterations?": [_COUNT],
        "metric": [str],
        "k": [(_COUNT, {AUTO})],
        "repeats": _COUNT,
        "baseline": str,
        **dict.fromkeys(["title?", "introduction?", "conclusion?"], str),
        "spread": bool,
        "marks": bool,
    },
    "datasets": [_DATASET],
    "engines": {
        str: {
            "about": str,
            "method": str,
            "setup?": str,
            "signed_sum": bool,
            "uses_k": bool,
            "uses_metric": bool,
        }
    },
    "claims": ({"source": str, "repeats": range(1, 1001), "figures": [_FIGURE]}, _NONE),
    "timings": {"task_seconds?": {str: {str: (float, _NONE)}}},
    "versions": {"knnlab": str},
    "files": {"runs.csv": str},
}


def _fault(value: Any, shape: Any, place: str) -> str | None:
    """Where and how a JSON value departs from a shape."""
    if isinstance(shape, tuple):
        faults = [_fault(value, choice, place) for choice in shape]
        return faults[0] if all(faults) else None
    if isinstance(shape, dict) and isinstance(value, dict):
        return _mapping_fault(value, shape, place)
    if isinstance(shape, list) and isinstance(value, list) and value:
        faults = [_fault(item, shape[0], f"{place}[{i}]") for i, item in enumerate(value)]
        return next(filter(None, faults), None)
    if isinstance(shape, range):
        sound = type(value) is int and value in shape
    elif isinstance(shape, set):
        sound = value in list(shape)
    elif shape is float:
        sound = type(value) in (int, float) and abs(value) < _LARGEST
    elif shape is list:
        sound = value == []
    else:
        sound = type(value) is shape
    return None if sound else f"{place} cannot be {quoted(json.dumps(value))}"


def _mapping_fault(value: dict, shape: dict, place: str) -> str | None:
    for written, inner in (dict.fromkeys(value, shape[str]) if str in shape else shape).items():
        key = written if str in shape else written.removesuffix("?")
        inside = f"{place}.{key}".removeprefix(".")
        if key not in value and key == written:
            return f"{inside} is missing"
        if key in value and (fault := _fault(value[key], inner, inside)):
            return fault
    return None


def check_manifest(manifest: dict[str, Any]) -> None:
    if fault := _fault(manifest, _MANIFEST, ""):
        raise ValueError(fault)
    config = manifest["config"]
    names = [engine["name"] for engine in config["engines"]]
    counts = {count for engine in config["engines"] for count in engine.get("iterations", [])}
    if names != list(manifest["engines"]):
        raise ValueError("config.engines and engines do not name the same engines")
    if config["baseline"] not in names:
        raise ValueError("config.baseline is not one of the engines")
    if counts != set(config.get("iterations", [])):
        raise ValueError("config.iterations does not list the engines' iteration counts")
    for key in "metric", "k":
        if len(set(config[key])) < len(config[key]):
            raise ValueError(f"config.{key} lists a value twice")
    for figure in manifest["claims"]["figures"] if manifest["claims"] else ():
        if figure["statistic"] == "cell" and len(figure["ks"]) != 1:
            raise ValueError("a cell in claims.figures does not have one k")


def _require(frame: pd.DataFrame, column: str, sound: pd.Series, wanted: str) -> None:
    if not sound.all():
        row = int(sound.to_numpy().argmin())
        value = frame[column].iloc[row]
        found = "empty" if pd.isna(value) else quoted(value)
        raise ValueError(f"line {row + 2}: '{column}' is {found}, and must be {wanted}")


def _check_columns(frame: pd.DataFrame, columns: list[str]) -> None:
    for column in columns:
        if column not in frame:
            raise ValueError(f"the column '{column}' is missing")
    if frame.empty:
        raise ValueError("it has no rows")
    if not frame.columns.is_unique:
        raise ValueError("two columns have the same name")


def _check_numbers(
    frame: pd.DataFrame, column: str, low: float = -math.inf, optional: bool = False
) -> None:
    numbers = pd.to_numeric(frame[column], errors="coerce").astype(float)
    sound = (numbers >= low) & (numbers.abs() < _LARGEST)
    wanted = f"a number from {low}" if low > -math.inf else "a number"
    _require(frame, column, sound | frame[column].isna() if optional else sound, wanted)


def _check_cells(frame: pd.DataFrame) -> None:
    for column in "dataset", "engine":
        _require(frame, column, frame[column].notna(), "a name")
    for column, words in ("iterations", []), ("k", [AUTO]):
        values = pd.Series(frame[column].dropna().unique())
        numbers = pd.to_numeric(values, errors="coerce").astype(float)
        whole = numbers.between(1, 2**53) & (numbers % 1 == 0)
        wrong = values[~whole & ~values.isin(words)]
        _require(frame, column, ~frame[column].isin(wrong), "a whole number from 1")


def _jackknife_size(text: Any) -> int:
    """How many scores a cell of the column `jackknife` lists; 0 if it is no such list."""
    try:
        scores = np.array(json.loads(text), float)
    except (ValueError, TypeError, OverflowError):
        return 0
    return len(scores) if scores.ndim == 1 and not (np.abs(scores) >= _LARGEST).any() else 0


def check_measurements(runs: pd.DataFrame) -> None:
    """The rows of runs.csv, on their own."""
    _check_columns(runs, [*_CELL, "repeat", "total", "train"])
    _check_cells(runs)
    for column in "repeat", "total", "train":
        _check_numbers(runs, column, low=1)
    if "score" in runs:
        _require(runs, "score", runs["score"].isin(SCORES), "the name of a score")
        first = runs.groupby("dataset")["score"].transform("first")
        _require(runs, "score", runs["score"] == first, "the same throughout a dataset")
    _check_columns(runs, list(runs["score"].unique()) if "score" in runs else ["accuracy"])
    for column in runs.columns.intersection(["fold", "groups", *SCORES, *SCALARS]):
        _check_numbers(runs, column, optional=True)
    if "jackknife" in runs:
        sizes = runs["jackknife"].map(_jackknife_size)
        most = sizes.groupby(runs["dataset"]).transform("max")
        sound = (sizes == most) & ((sizes > 0) | runs["jackknife"].isna())
        _require(runs, "jackknife", sound, "a list of as many scores as in the other rows")


def check_frame(name: str, frame: pd.DataFrame, manifest: dict[str, Any]) -> None:
    """One of a result folder's frames, and that it belongs to the manifest's study."""
    if name == "runs":
        _check_columns(frame, ["score"])
        check_measurements(frame)
    else:
        _check_columns(frame, [*TEXTS[name], *NUMBERS[name]])
        if name != "hunt":  # which is of no cell
            _check_columns(frame, _CELL)
            _check_cells(frame)
        for column in TEXTS[name]:
            _require(frame, column, frame[column].notna(), "a name")
        for column in NUMBERS[name]:
            low = -math.inf if column in ("median", "actual", "predicted", "x", "y") else 0
            _check_numbers(frame, column, low, optional=column == "median")
    config = manifest["config"]
    known = {
        "dataset": [summary["name"] for summary in manifest["datasets"]],
        "engine": list(manifest["engines"]),
        "metric": config["metric"],
        "iterations": config.get("iterations", []),
        "k": [str(k) for k in config["k"]],
    }
    for column in frame.columns.intersection(list(known)):
        sound = frame[column].isin(known[column]) | frame[column].isna()
        _require(frame, column, sound, "one that manifest.json lists")
