"""Results that an earlier release stored, brought to today's format as they are read."""

from typing import Any

import msgspec
import pandas as pd

from knnlab.errors import counted, joined
from knnlab.selection.fitness import inner_in_words
from knnlab.study.manifest import FORMAT, Manifest


def _method_in_version_1(engine: dict[str, Any], about: str) -> str:
    settings = [f"{joined(engine['iterations'])} iterations"] if "iterations" in engine else []
    if "a_range" in engine:
        low, high = engine["a_range"]
        settings.append(f"the parameter a falling from {high:g} to {low:g}")
    if inner := engine.get("inner"):
        how = inner_in_words(inner)
        fitness = f"0.99 × {how} error on the training rows + 0.01 × the share of features kept"
        settings.append(f"{engine['wolves']} candidates in each, minimising {fitness}")
    method = f"{engine['name']} is {about}"
    return f"{method}, at {', with '.join(settings)}." if settings else f"{method}."


def _from_version_1(manifest: dict[str, Any]) -> None:
    """Version 1 left it to the reports to describe engines and splits."""
    config = manifest["config"]
    for engine in config["engines"]:
        described = manifest["engines"][engine["name"]]
        described["method"] = _method_in_version_1(engine, described["about"])
        described["uses_k"] = described["uses_metric"] = "weights" in engine
    if "folds" in config:
        split = f"{config['folds']}-fold cross-validation"
    else:
        split = f"hold-out of {100 * config['test_size']:g}% of the rows"
    kind = "stratified" if config["stratify"] else "unstratified"
    for summary in manifest["datasets"]:
        summary["protocol"] = f"{counted(config['repeats'], 'repeat')} of {kind} {split}"
        sizes = list(summary["class_counts"].values())
        guess = {"accuracy": 100 * max(sizes) / sum(sizes), "balanced_accuracy": 100 / len(sizes)}
        summary |= {"task": "classification", "score": "accuracy", "guess": guess, "copies": ""}
        summary |= dict.fromkeys(["positive", "group", "groups", "test", "test_rows", "encoding"])
        summary["copies_are_chance"] = True
    config |= {"duplicates": "apart", "splits": "shared"}


def _from_version_2(manifest: dict[str, Any]) -> None:
    """Version 2 had no decision step, and one sentence for what a search did on any dataset."""
    manifest["config"]["decision"] = "majority"
    datasets = [summary["name"] for summary in manifest["datasets"]]
    for engine in manifest["engines"].values():
        if setup := engine.pop("setup", ""):
            engine["method"] = engine["method"].removesuffix(f" It {setup}")
            engine["steps"] = {setup.removesuffix("."): datasets}


def complete_runs(runs: pd.DataFrame, manifest: Manifest) -> pd.DataFrame:
    """An earlier runs.csv stays on disk as it is, so it is completed each time that it is read.

    Version 1 lacks `train` and `score`. Version 2 left a score empty where a model had failed.
    """
    if "train" not in runs and "score" not in runs:
        rows = {dataset.name: dataset.rows for dataset in manifest.datasets}
        return runs.assign(train=runs["dataset"].map(rows) - runs["total"], score="accuracy")
    for name in runs.columns.intersection(["mcc", "kappa", "precision"]):
        runs[name] = runs[name].mask(runs[name].isna() & runs["accuracy"].notna(), 0)
    return runs


def read_manifest(stored: dict[str, Any]) -> Manifest:
    if stored["format_version"] == 1:
        _from_version_1(stored)
    if stored["format_version"] <= 2:
        _from_version_2(stored)
    return msgspec.convert(stored | {"format_version": FORMAT}, Manifest)
