"""Published values beside ours, and whether each is within an engine's reach."""

import logging
from collections.abc import Iterable
from functools import reduce
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from knnlab.errors import listed
from knnlab.reports.results import Results

ENOUGH_REPEATS = 30
NEAR = 5  # points
REACHED, MISSED, TOO_FEW, NOT_RUN = "within reach", "not within reach", "too few repeats", "not run"
_STUDIES = 20_000
_COLUMNS = [
    *("figure", "dataset", "engine", "table", "iterations", "metric", "statistic", "k"),
    *("relation", "published", "ours", "difference", "reach_low", "reach_high", "verdict"),
]


def _statistic(name: str, cells: Iterable[Any]) -> Any:
    """The lowest or highest of `cells`, taken one at a time to bound memory. A cell is both."""
    return np.round(reduce(np.maximum if name == "highest" else np.minimum, cells), 2)


def reach(scores: np.ndarray, ks: list[int], statistic: str, repeats: int) -> tuple[float, float]:
    """The central 95% of what a study of `repeats` repeats would report, given scores (ks,
    our repeats). Each k is resampled on its own, from a seed that depends on k alone."""
    cells = (
        row[_picks(k, len(row), repeats)].mean(axis=0) for k, row in zip(ks, scores, strict=True)
    )
    low, high = np.quantile(_statistic(statistic, cells), [0.025, 0.975], method="inverted_cdf")
    return float(low), float(high)


def _picks(k: int, ours: int, repeats: int) -> np.ndarray:
    return (np.random.PCG64(k).random_raw((repeats, _STUDIES)) % np.uint64(ours)).astype(np.intp)


def _judge(results: Results, claim: dict[str, Any], dataset: str, engine: str) -> dict[str, Any]:
    runs = results.runs
    ks, counts = list(claim["ks"]) or runs.fixed_ks, runs.engines[engine]
    iterations = claim["iterations"] or (counts[0] if len(counts) == 1 else None)
    covered = claim["metric"] in runs.metrics and ks and set(ks) <= set(runs.ks)
    if not covered or engine not in runs.engines_at(iterations):
        return {"verdict": NOT_RUN}
    cells = runs.cells(dataset, engine, claim["metric"], iterations, "accuracy")
    cells = cells[[runs.ks.index(k) for k in ks]]
    if np.isnan(cells).any():  # published values are accuracies, and a regression has none
        return {"verdict": NOT_RUN}
    means = [float(f"{mean:.2f}") for mean in cells.mean(axis=1)]
    ours, published = float(_statistic(claim["statistic"], means)), claim["published"]
    found = {"ours": ours, "difference": round(ours - published, 2), "verdict": TOO_FEW}
    repeats = results.config["repeats"]
    if repeats >= ENOUGH_REPEATS:
        by_repeat = cells.reshape(len(ks), repeats, -1).mean(axis=2)
        low, high = reach(by_repeat, ks, claim["statistic"], results.manifest["claims"]["repeats"])
        reached = (published <= high or claim["relation"] == "at_most") and (
            published >= low or claim["relation"] == "at_least"
        )
        found |= {"reach_low": low, "reach_high": high, "verdict": REACHED if reached else MISSED}
    return found


def _named(name: str | None, names: Iterable[str]) -> list[str]:
    """All `names`, or the one that a claim gives, in the study's own spelling if it has it."""
    if name is None:
        return list(names)
    return [own for own in names if own.casefold() == name.casefold()] or [name]


def misses(claims: pd.DataFrame) -> pd.Series:
    """By how many points each of our values misses the published one, or the bound."""
    gaps = claims["difference"].astype(float)
    gaps = gaps.mask(claims["relation"] == "at_least", gaps.clip(upper=0))
    return gaps.mask(claims["relation"] == "at_most", gaps.clip(lower=0)).abs()


def check_claims(results: Results) -> pd.DataFrame:
    """A row for each published value and each engine and dataset that it applies to."""
    rows, tables = (
        [],
        {count: number for number, count in enumerate(results.iterations, 1) if count},
    )
    for number, claim in enumerate((results.manifest["claims"] or {"figures": []})["figures"], 1):
        datasets = _named(claim["dataset"], results.datasets)
        for dataset, engine in product(datasets, _named(claim["engine"], results.runs.engines)):
            row = {**claim, "figure": number, "dataset": dataset, "engine": engine}
            row["table"] = tables.get(claim["iterations"])
            row["k"] = claim["ks"][0] if claim["statistic"] == "cell" else None
            row["verdict"] = NOT_RUN
            if dataset in results.datasets and engine in results.runs.engines:
                row |= _judge(results, claim, dataset, engine)
            rows.append(row)
    counts = dict.fromkeys(["table", "iterations", "k"], "Int64")
    frame = pd.DataFrame(rows, columns=_COLUMNS).astype(counts)
    if lacking := sorted(set(frame["figure"]) - set(frame["figure"][frame["verdict"] != NOT_RUN])):
        logging.getLogger("knnlab").warning(
            f"Not run: published value {listed(lacking)}. "
            "The study has no cells with that dataset name, engine, metric, k and iteration count."
        )
    return frame
