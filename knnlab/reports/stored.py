"""The CSV files that hold a study's results: written, and read back."""

import hashlib
import io
import logging
import math
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from knnlab.errors import InputError, KnnlabError, joined
from knnlab.escape import spreadsheet
from knnlab.reports.analysis import Analysis
from knnlab.stats.runs import parsed_ks
from knnlab.study.cell import VARIED
from knnlab.study.manifest import Manifest
from knnlab.study.migrations import complete_runs, read_manifest

FRAMES = ["runs", "confusion", "curves", "features", "predictions", "hunt"]
NAMES = [
    *("dataset", "engine", "baseline", "other", "actual", "predicted", "note"),
    *("feature", "x_feature", "y_feature"),
]
_ROWS_AT_ONCE = 50_000
# Before version 3.1, pandas reads the last digit of a float exactly only when it is asked to.
_EXACT_FLOATS = {"float_precision": "round_trip"} if pd.__version__ < "3.1" else {}


def _spelled(frame: pd.DataFrame) -> pd.DataFrame:
    """With safe names, and floats as text. Values repeat, so each is spelled just once."""
    columns = {}
    for column in frame.select_dtypes(exclude="number").columns.intersection(NAMES):
        names = frame[column].dropna().unique()
        columns[column] = frame[column].map({name: spreadsheet(name) for name in names})
    for column in frame.select_dtypes("float64"):
        places, bits = pd.factorize(frame[column].to_numpy().view(np.int64))
        texts = ["" if math.isnan(x) else repr(x) for x in bits.view(np.float64).tolist()]
        columns[column] = pd.Series(np.array(texts, object)[places], frame.index, object)
    return frame.assign(**columns)


def csv_bytes(frame: pd.DataFrame) -> bytes:
    out = io.BytesIO()
    for start in range(0, max(len(frame), 1), _ROWS_AT_ONCE):
        _spelled(frame.iloc[start : start + _ROWS_AT_ONCE]).to_csv(
            out, header=not start, index=False, lineterminator="\n", errors="backslashreplace"
        )
    return out.getvalue()


def stored_files(analysis: Analysis) -> Iterator[tuple[str, bytes]]:
    return ((f"{name}.csv", csv_bytes(frame)) for name, frame in analysis.frames.items())


def _frame(name: str, content: bytes, manifest: Manifest) -> pd.DataFrame:
    texts = [] if name == "predictions" else ["actual", "predicted"]
    texts += [column for column in NAMES if column not in ("actual", "predicted")]
    kinds = dict.fromkeys([*texts, "metric", "k"], "str") | dict.fromkeys(VARIED, "Int64")
    options = {"keep_default_na": False, "na_values": [""], "low_memory": False}
    frame = pd.read_csv(io.BytesIO(content), dtype=kinds, **options, **_EXACT_FLOATS)
    # A name that a spreadsheet would run was written with an apostrophe.
    names = list(manifest.engines)
    for dataset in manifest.datasets:
        names += [dataset.name, *dataset.class_counts, *dataset.feature_names]
    unescaped = {spreadsheet(name): name for name in names if spreadsheet(name) != name}
    for column in frame.columns.intersection(texts):
        frame[column] = frame[column].replace(unescaped)
    if name == "runs":
        frame = complete_runs(frame, manifest)
    return frame.assign(k=parsed_ks(frame["k"])) if "k" in frame else frame


@contextmanager
def stored_results(folder: Path, stored: dict[str, Any]) -> Iterator[Analysis]:
    """The results in a folder, whose manifest is `stored`.

    Whatever goes wrong in using them is laid to the files that differ from what knnlab wrote.
    """
    edited: list[str] = []
    try:
        manifest, frames = read_manifest(stored), {}
        for name in FRAMES:
            if (path := folder / f"{name}.csv").name in manifest.files:
                content = path.read_bytes()
                if hashlib.sha256(content).hexdigest() != manifest.files[path.name]:
                    edited.append(path.name)
                    logging.getLogger("knnlab").warning(f"{path} has changed since it was written.")
                frames[name] = _frame(name, content, manifest)
        analysis = Analysis(manifest, frames, edited)
        runs = analysis.runs
        for dataset, engine in product(analysis.datasets, manifest.engines):
            if np.isnan(runs.all_cells(dataset, engine, "total")).any():
                raise ValueError(f"some rows of {engine} on {dataset} are missing")
        yield analysis
    except KnnlabError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error).strip()
        raise InputError(
            f"{folder}: {joined(edited or ['manifest.json'])} cannot be used: {cause}. "
            "Restore the files, or run the study again to rewrite them."
        ) from error
