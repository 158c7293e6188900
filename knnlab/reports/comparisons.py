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


def _tested(differences: np.ndarray, test_to_train: float) -> dict[str, Any]:
    names = "difference", "ci_low", "ci_high", "p"
    return dict(zip(names, corrected_t(differences, test_to_train), strict=True))


def _judged(parts: list[dict[str, Any]], keys: list[str], splits: int) -> pd.DataFrame:
    """One frame, which is one family for Holm's adjustment, with a verdict in words."""
    if not parts:
        return pd.DataFrame(columns=keys + _TESTED)
    frame = pd.concat(map(pd.DataFrame, parts), ignore_index=True)
    frame["p_holm"] = holm(frame["p"].to_numpy())
    untested, real = frame["p"].isna(), frame["p_holm"] < ALPHA
    frame["verdict"] = np.select(
        [
            untested & (splits == 1),
            untested & (frame["difference"] == 0),
            untested,
            real & (frame["difference"] > 0),
            real,
        ],
        [SINGLE, IDENTICAL, CONSTANT, BETTER, WORSE],
        TOO_FEW if splits < ENOUGH_SPLITS else UNCLEAR,
    )
    return frame[keys + _TESTED]


def _rivals(results: Results) -> list[tuple[str, str]]:
    return [
        pair
        for pair in product(results.datasets, results.engines)
        if pair[1] != results.config["baseline"]
    ]


def by_cell(results: Results) -> pd.DataFrame:
    """A row for each cell; if the baseline lacks its iteration count, one for each it has."""
    baseline, parts = results.config["baseline"], []
    theirs = results.engines[baseline]
    for (dataset, engine), metric in product(_rivals(results), results.metrics):
        ratio = results.test_to_train(dataset)
        for own in results.engines[engine]:
            for other in [own] if own in theirs else theirs:
                gaps = results.cells(dataset, engine, metric, own) - results.cells(
                    dataset, baseline, metric, other
                )
                names = {
                    "dataset": dataset,
                    "engine": engine,
                    "baseline": baseline,
                    "metric": metric,
                }
                cell = {"iterations": own, "baseline_iterations": other, "k": results.ks}
                parts.append({**names, **cell, **_tested(gaps, ratio)})
    keys = ["dataset", "engine", "baseline", "metric", "iterations", "baseline_iterations", "k"]
    return _judged(parts, keys, results.splits)


def overall(results: Results) -> pd.DataFrame:
    """A row for each dataset and engine, on accuracy averaged over cells.

    If it shares any iteration counts with the baseline, only those count.
    """
    baseline, parts = results.config["baseline"], []
    for dataset, engine in _rivals(results):
        shared = [count for count in results.engines[engine] if count in results.engines[baseline]]
        own, theirs = (results.overall(dataset, name, counts=shared) for name in (engine, baseline))
        gaps = own - theirs
        tested = _tested(gaps[None], results.test_to_train(dataset))
        parts.append({"dataset": dataset, "engine": engine, "baseline": baseline, **tested})
    return _judged(parts, ["dataset", "engine", "baseline"], results.splits)
