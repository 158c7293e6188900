"""What last ran into a folder: whether it was the same study, and whether its files still hold."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from knnlab.errors import InputError, listed
from knnlab.files import code_hash
from knnlab.runner.folder import Folder, read_object, write_whole
from knnlab.runner.plan import Plan


def _is_same_study(folder: Folder, plan: Plan, name: str, datasets: list[str]) -> bool:
    file = Path(plan.study.origin)
    last_file = folder.path.resolve() / read_object(folder.last_run).get("config", "")
    if file.is_file() and last_file.is_file():
        return file.read_bytes() == last_file.read_bytes()  # an edit changes both
    if name != plan.study.name:
        return False
    if last_file.is_file() or plan.study.origin == "sweep-k":  # whose name says little
        return any(dataset.name in datasets for dataset in plan.datasets)
    return True


def check_same_study(folder: Folder, plan: Plan) -> None:
    """Refuse to write over another study's results. An edited study is the same study."""
    manifest = folder.manifest()
    try:
        name = manifest["config"]["name"]
        datasets = [summary["name"] for summary in manifest["datasets"]]
    except (KeyError, TypeError):
        return  # no study that could be opened
    if not _is_same_study(folder, plan, name, datasets):
        raise InputError(
            f"{folder.path} holds the results of another study, '{name}' on {listed(datasets, 3)}. "
            "Choose another folder with --out, or replace them with --replace "
            "(in Python, replace=True)."
        )


def _stamp(folder: Folder, plan: Plan, manifest: dict[str, Any], summary: str) -> str:
    """A digest of all that the folder's files are made from, and of those files."""
    facts = [
        {key: value for key, value in manifest.items() if key not in ("finished", "timings")},
        [setting.digest for setting in plan.settings],
        code_hash(".", "reports/page.css"),
        folder.digests(),
        summary,
    ]
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()


def is_current(folder: Folder, plan: Plan, manifest: dict[str, Any]) -> bool:
    """Whether making the reports again from the same stored tasks would change nothing."""
    stamp = _stamp(folder, plan, manifest, summary(folder))
    return read_object(folder.last_run).get("stamp") == stamp


def summary(folder: Folder) -> str:
    return read_object(folder.last_run).get("summary", "")


def note_run(folder: Folder, plan: Plan, manifest: dict[str, Any], summary: str = "") -> None:
    noted = {"stamp": _stamp(folder, plan, manifest, summary), "summary": summary}
    if (file := Path(plan.study.origin)).is_file():
        with suppress(ValueError):  # on another drive
            noted["config"] = os.path.relpath(file.resolve(), folder.path.resolve())
    _write(folder, noted)


def outdate(folder: Folder) -> None:
    """Note that the store is about to change."""
    _write(folder, read_object(folder.last_run) | {"stamp": ""})


def _write(folder: Folder, noted: dict[str, str]) -> None:
    write_whole(folder.last_run, json.dumps(noted).encode(), folder.last_run.with_suffix(".part"))
