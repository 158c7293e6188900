"""Whether a folder holds the same study as the one that is about to run into it."""

import json
import os
from contextlib import suppress
from pathlib import Path

from knnlab.errors import InputError, listed
from knnlab.files import write_whole
from knnlab.runner.folder import Folder, read_object
from knnlab.runner.plan import Plan


def _is_same_study(folder: Folder, plan: Plan, name: str, datasets: list[str]) -> bool:
    file = Path(plan.study.origin)
    last_file = folder.path.resolve() / read_object(folder.last_run).get("config", "")
    if file.is_file() and last_file.is_file():
        return file.read_bytes() == last_file.read_bytes()  # Both are the edited file, or copies.
    if name != plan.study.name:
        return False
    if last_file.is_file() or plan.study.origin == "sweep-k":  # Such a name says little.
        return any(dataset.name in datasets for dataset in plan.datasets)
    return True


def check_same_study(folder: Folder, plan: Plan) -> None:
    """Refuse to write over another study's results. An edited study is the same study."""
    manifest = folder.manifest()
    try:
        name = manifest["config"]["name"]
        datasets = [summary["name"] for summary in manifest["datasets"]]
    except (KeyError, TypeError):
        return  # No study here could be opened.
    if not _is_same_study(folder, plan, name, datasets):
        raise InputError(
            f"{folder.path} holds the results of another study, '{name}' on {listed(datasets, 3)}. "
            "Choose another folder with --out, or replace them with --replace "
            "(in Python, replace=True)."
        )


def note_run(folder: Folder, plan: Plan) -> None:
    """Note which config file ran, if any."""
    noted = {}
    if (file := Path(plan.study.origin)).is_file():
        with suppress(ValueError):  # It is on another drive.
            noted["config"] = os.path.relpath(file.resolve(), folder.path.resolve())
    write_whole(folder.last_run, json.dumps(noted).encode())
