"""Each engine against the baseline, on the splits that both saw."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from knnlab.reports.results import Results
from knnlab.reports.statistics import ALPHA, corrected_t, holm

ENOUGH_SPLITS = 10
BETTER, WORSE = "better", "worse"
UNCLEAR, TOO_FEW = "no clear difference", "too few repeats to tell"
IDENTICAL, CONSTANT, SINGLE = "identical scores", "constant gap: no test", "one repeat: no test"
_TESTED = ["difference", "ci_low", "ci_high", "p", "p_holm", "verdict"]


def _tested(gaps: np.ndarray, test_to_train: float) -> dict[str, Any]:
    mean, low, high, p = corrected_t(gaps, test_to_train)
    return {"difference": mean, "ci_low": low, "ci_high": high, "p": p, "splits": gaps.shape[1]}


def _judged(parts: list[dict[str, Any]], keys: list[str]) -> pd.DataFrame:
    """One frame, which is one family for Holm's adjustment, with a verdict in words."""
    if not parts:
        return pd.DataFrame(columns=keys + _TESTED)
    frame = pd.concat(map(pd.DataFrame, parts), ignore_index=True)
    frame["p_holm"] = holm(frame["p"].to_numpy())
    untested, real = frame["p"].isna(), frame["p_holm"] < ALPHA
    frame["verdict"] = np.select(
        [
            untested & (frame["splits"] == 1),
            untested & (frame["difference"] == 0),
            untested,
            real & (frame["difference"] > 0),
            real,
            frame["splits"] < ENOUGH_SPLITS,
        ],
        [SINGLE, IDENTICAL, CONSTANT, BETTER, WORSE, TOO_FEW],
        UNCLEAR,
    )
    return frame[keys + _TESTED]


def _rivals(results: Results) -> list[tuple[str, str]]:
    engines = [name for name in results.runs.engines if name != results.config["baseline"]]
    return list(product(results.datasets, engines))


def by_cell(results: Results) -> pd.DataFrame:
    """A row for each cell; if the baseline lacks its iteration count, one for each it has."""
    runs, baseline, parts = results.runs, results.config["baseline"], []
    keys = ["dataset", "engine", "baseline", "metric", "iterations", "baseline_iterations", "k"]
    for (dataset, engine), metric in product(_rivals(results), runs.metrics):
        for own in runs.engines[engine]:
            for other in [own] if own in runs.engines[baseline] else runs.engines[baseline]:
                theirs = runs.cells(dataset, baseline, metric, other)
                gaps = runs.cells(dataset, engine, metric, own) - theirs
                cell = dataset, engine, baseline, metric, own, other, runs.ks
                tested = _tested(gaps, results.test_to_train(dataset))
                parts.append(dict(zip(keys, cell, strict=True)) | tested)
    return _judged(parts, keys).astype({"iterations": "Int64", "baseline_iterations": "Int64"})


def overall(results: Results) -> pd.DataFrame:
    """A row for each dataset and engine, on accuracy averaged over cells.

    If it shares any iteration counts with the baseline, only those count.
    """
    runs, baseline, parts = results.runs, results.config["baseline"], []
    for dataset, engine in _rivals(results):
        shared = [count for count in runs.engines[engine] if count in runs.engines[baseline]]
        own, theirs = (runs.overall(dataset, name, counts=shared) for name in (engine, baseline))
        tested = _tested((own - theirs)[None], results.test_to_train(dataset))
        parts.append({"dataset": dataset, "engine": engine, "baseline": baseline, **tested})
    return _judged(parts, ["dataset", "engine", "baseline"])
