"""Classifying new rows with one engine trained on a whole dataset."""

import csv
import io
import logging
import os
from pathlib import Path

import numpy as np

from knnlab.algorithms.parallel import threads
from knnlab.config.study import Study
from knnlab.datasets.dataset import from_table
from knnlab.datasets.new_rows import new_rows
from knnlab.datasets.read.formats import read_table
from knnlab.datasets.source import Source
from knnlab.datasets.summary import one_line
from knnlab.datasets.table import RawTable, as_text
from knnlab.errors import InputError
from knnlab.escape import spreadsheet
from knnlab.parsing.values import K
from knnlab.runner.folder import write_whole
from knnlab.runner.limits import check_memory, fit_ks
from knnlab.runner.plan import Setting, Task


def _check_single(study: Study) -> None:
    counts = {
        "k": study.ks,
        "metric": study.metrics,
        "engines": study.engines,
        "iterations": study.engines[0].iterations,
    }
    for key, given in counts.items():
        if len(given) > 1:
            raise study.written[key].error("gives several values, and predict takes one.")


def _check_target(out: Path, inputs: list[Path]) -> None:
    if out.is_dir() or (out.exists() and any(out.samefile(path) for path in inputs)):
        raise InputError(
            f"--out: {out} is {'a folder' if out.is_dir() else 'an input'}. Name a new file."
        )
    if out.exists() and not out.is_file():
        raise InputError(f"--out: {out} is not an ordinary file. Name a new file.")
    parent = next(place for place in out.absolute().parents if place.exists())
    if not (parent.is_dir() and os.access(parent, os.W_OK | os.X_OK)):
        raise InputError(f"--out: cannot write in {parent}. Choose another place.")


def _as_csv(table: RawTable, added: dict[str, list[str]]) -> bytes:
    names = [f"{name} (given)" if name in added else name for name in table.names]
    columns = map(as_text, table.columns)
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(spreadsheet, [*names, *added]))
    writer.writerows(
        zip(*(map(spreadsheet, cells) for cells in [*columns, *added.values()]), strict=True)
    )
    return text.getvalue().encode()


def predict(study: Study, new: Source, out: Path, jobs: int) -> tuple[int, K]:
    """Write `out`. Returns the number of rows and the k used."""
    _check_single(study)
    source, engine = study.sources[0], study.engines[0]
    _check_target(out, [source.path, new.path])
    training = read_table(source)
    dataset = from_table(training, source)
    table = read_table(new, [feature.name for feature in dataset.features])
    queries = new_rows(table, dataset, len(training.columns), source.decimal)
    study = fit_ks(study, dataset.name, len(dataset.rows))
    check_memory(study, dataset, len(queries), 1)
    for line in one_line(dataset.summary), *(f"{new.name}: {note}." for note in table.notes):
        logging.getLogger("knnlab").info(line)

    from knnlab.runner.work import answer

    iterations = engine.iterations[0] if engine.iterations else None
    task = Task(Setting(0, engine, study.metrics[0], iterations, study.protocol), 0, None, study.ks)
    with threads(jobs) as pool:
        found = pool.start(
            answer, task, dataset, np.ones(len(dataset.rows), bool), queries
        ).result()
    assert found.votes.shares is not None
    best_shares = found.votes.shares[0].max(axis=1)
    added = {
        "prediction": [dataset.classes[label] for label in found.votes.predictions[0].tolist()],
        "vote_share": ["" if share != share else f"{share:.6g}" for share in best_shares.tolist()],
    }
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        write_whole(out, _as_csv(table, added), out.with_name(f".knnlab-{os.getpid()}.part"))
    except OSError as error:
        raise InputError(f"--out: cannot write {out}: {error.strerror}.") from error
    return len(queries), found.used[0]
