"""Refusing, before any work, a study that its data or the machine is too small for."""

from dataclasses import replace

import numpy as np

from knnlab.core.parallel import free_memory
from knnlab.core.scores import SCORES
from knnlab.data.dataset import Dataset
from knnlab.errors import InputError, counted, joined, listed
from knnlab.knn.engine import auto_ks
from knnlab.options.values import AUTO
from knnlab.study.study import Study


def check_task(study: Study, dataset: Dataset) -> None:
    """Refuse a score or an engine that does not suit the dataset's kind of target."""
    kind = f"{dataset.name} is a {dataset.task} task"
    if study.protocol.score and SCORES[study.protocol.score].task != dataset.task:
        allowed = listed(name for name, score in SCORES.items() if score.task == dataset.task)
        raise study.written["score"].error(f"does not fit, as {kind}. Allowed: {allowed}.")
    for engine in study.engines:
        if dataset.task not in engine.tasks:
            raise InputError(
                f"{study.origin}: {kind}, which {engine.name} cannot do. "
                "Leave that engine out, or check the label and the task."
            )


def split_sizes(study: Study, dataset: Dataset) -> tuple[int, int]:
    """The fewest rows that a split trains on, and the most that one tests."""
    blamed = [study.written[key] for key in ("test_size", "folds") if key in study.written]
    if dataset.test:
        if blamed and len(study.sources) == 1:
            raise blamed[0].error("cannot go with a test file. Keep one of the two.")
        trained = study.protocol.training_rows(dataset, np.empty(0, np.intp))
        return int(trained.sum()), len(dataset.test.rows)
    trained, tested = study.protocol.sizes(dataset)
    if trained.min() and tested.min():
        return int(trained.min()), int(tested.max())
    has = [counted(len(dataset.rows), "row")]
    if dataset.classes:
        has.append(counted(len(dataset.classes), "class", "classes"))
    if dataset.groups is not None:
        has.append(counted(len(set(dataset.groups.tolist())), "group") + " to keep together")
    if dataset.order:
        has[1:] = [counted(len(set(dataset.order.places.tolist())), "place") + " in their order"]
        has.append(f"a gap of {dataset.order.gap:,}")
    cause = f"leaves no rows to train on or to test: {dataset.name} has {joined(has)}."
    if blamed:
        raise blamed[0].error(f"{cause} Choose another value, or use more rows.")
    if dataset.order:
        raise InputError(f"{study.origin}: a split {cause} Use a smaller gap or fewer folds.")
    raise InputError(
        f"{study.origin}: keeping training rows of each class {cause} "
        "Check the label, or use more rows."
    )


def fit_ks(study: Study, name: str, rows: int) -> Study:
    """Refuse a k that `rows` training rows are too few for. The default range shrinks to fit."""
    for engine in study.engines:
        fitting = tuple(k for k in study.ks if engine.rows_needed_for(k) <= rows)
        if fitting == study.ks:
            continue
        if fitting and "k" not in study.written:
            study = replace(study, ks=fitting)
            continue
        k = max(study.ks, key=engine.rows_needed_for)
        most = next((k for k in range(rows, 0, -1) if engine.rows_needed(k) <= rows), None)
        allowed = f"Allowed: k from 1 to {most}." if most else "Use more rows."
        cause = (
            f"{name} has {rows:,} training rows, "
            f"and {engine.name} needs {engine.rows_needed_for(k):,} for k = {k}. {allowed}"
        )
        if node := study.written.get("k"):
            raise node.error(f"is too large: {cause}")
        raise InputError(f"{study.origin}: {cause}")
    return study


def check_memory(study: Study, dataset: Dataset, queries: int, at_once: int) -> None:
    """Refuse work that cannot fit: copies of the encoded rows, the rankings and the votes."""
    rows = len(dataset.rows)
    k = max(auto_ks(rows)[-1] if k == AUTO else k for k in study.ks)
    if any(engine.fits_each_k for engine in study.engines):
        queries = max(queries, rows)
    most = max(engine.most_one_hot(metric) for engine in study.engines for metric in study.metrics)
    counts = (len(feature.categories or [None]) for feature in dataset.features)
    width = sum(count if count <= most else 1 for count in counts)
    votes = len(study.ks) * (6 + 4 * len(dataset.classes))
    needed = at_once * 8 * (4 * rows * width + queries * (3 * k + votes))
    available = free_memory()
    if needed > available:
        raise InputError(
            f"{study.origin}: {dataset.name} needs about {needed / 1e9:,.1f} GB "
            f"and {available / 1e9:.1f} GB are free "
            f"({rows:,} rows, {width:,} columns once text is encoded, "
            f"k up to {k:,}, {at_once} at a time). "
            "Lower --jobs or k, or drop rows or text columns."
        )
