"""Refusing, before any work, a study that its data or the machine is too small for."""

from dataclasses import replace
from typing import NamedTuple

import psutil

from knnlab.config.study import Study
from knnlab.datasets.dataset import Dataset
from knnlab.engines.base import LARGEST_AUTO_K, Engine
from knnlab.errors import InputError
from knnlab.parsing.values import AUTO, K


class Sizes(NamedTuple):
    training: int  # rows in the smallest training set
    tested: int  # rows in the largest test set


def split_sizes(study: Study, dataset: Dataset) -> Sizes:
    rows, tested = len(dataset.rows), study.protocol.splitting.most_tested(dataset)
    if 0 < tested < rows:
        return Sizes(rows - tested, tested)
    cause = (
        "leaves no rows to train on or to test: "
        f"{dataset.name} has {rows:,} rows in {len(dataset.classes):,} classes."
    )
    for key in study.protocol.splitting.resolved():
        if key in study.written:
            raise study.written[key].error(f"{cause} Choose another value, or use more rows.")
    raise InputError(
        f"{study.origin}: keeping a training row of each class {cause} "
        "Check the label, or use more rows."
    )


def _rows_needed(engine: Engine, k: K) -> int:
    if k == AUTO:  # leave-one-out needs a second row
        return max(engine.rows_needed(1), 2)
    return engine.rows_needed(k)


def fit_ks(study: Study, name: str, rows: int) -> Study:
    """Refuse a k that `rows` training rows are too few for. The default range shrinks to fit."""
    for engine in study.engines:
        fitting = tuple(k for k in study.ks if _rows_needed(engine, k) <= rows)
        if fitting == study.ks:
            continue
        if fitting and "k" not in study.written:
            study = replace(study, ks=fitting)
            continue
        k = max(study.ks, key=lambda k: _rows_needed(engine, k))
        most = next((k for k in range(rows, 0, -1) if engine.rows_needed(k) <= rows), None)
        allowed = f"Allowed: k from 1 to {most}." if most else "Use more rows."
        cause = (
            f"{name} has {rows:,} training rows, "
            f"and {engine.name} needs {_rows_needed(engine, k):,} for k = {k}. {allowed}"
        )
        if node := study.written.get("k"):
            raise node.error(f"is too large: {cause}")
        raise InputError(f"{study.origin}: {cause}")
    return study


def check_memory(study: Study, dataset: Dataset, queries: int, at_once: int) -> None:
    """Refuse work that cannot fit: copies of the encoded rows, the rankings and the votes."""
    rows, k = len(dataset.rows), max([LARGEST_AUTO_K, *(k for k in study.ks if k != AUTO)])
    if AUTO in study.ks or any(engine.ranks_training_rows for engine in study.engines):
        queries = max(queries, rows)
    votes = len(study.ks) * (6 + len(dataset.classes))
    needed = at_once * 8 * (4 * rows * dataset.width + queries * (3 * k + votes))
    available = psutil.virtual_memory().available
    if needed > available:
        raise InputError(
            f"{study.origin}: {dataset.name} needs about {needed / 1e9:,.1f} GB "
            f"and {available / 1e9:.1f} GB are free "
            f"({rows:,} rows, {dataset.width:,} columns once text is encoded, "
            f"k up to {k:,}, {at_once} at a time). "
            "Lower --jobs or k, or drop rows or text columns."
        )
