"""Published values beside ours, and whether each is within an engine's reach."""

import logging
from collections.abc import Iterable
from functools import reduce
from itertools import product
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from knnlab.errors import listed
from knnlab.stats.runs import Runs
from knnlab.study.cell import Cell, Parameters
from knnlab.study.claims import Claim
from knnlab.study.manifest import Manifest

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


def _judge(runs: Runs, manifest: Manifest, claim: Claim, cell: Cell) -> dict[str, Any]:
    ks, own = list(claim.ks) or runs.fixed_ks, runs.engines[cell.engine]
    if not cell.parameters and len(own) == 1:
        cell = cell._replace(parameters=own[0])
    if not (claim.metric in runs.metrics and ks and set(ks) <= set(runs.ks)):
        return {}
    cells = runs.by_k(cell, "accuracy")[[runs.ks.index(k) for k in ks]]
    if np.isnan(cells).any():  # The study lacks these cells, or is a regression.
        return {}
    means = [float(f"{mean:.2f}") for mean in cells.mean(axis=1)]
    ours, published = float(_statistic(claim.statistic, means)), claim.published
    found = {"ours": ours, "difference": round(ours - published, 2), "verdict": TOO_FEW}
    if manifest.claims and manifest.config.repeats >= ENOUGH_REPEATS:
        by_repeat = cells.reshape(len(ks), manifest.config.repeats, -1).mean(axis=2)
        low, high = reach(by_repeat, ks, claim.statistic, manifest.claims.repeats)
        reached = (published <= high or claim.relation == "at_most") and (
            published >= low or claim.relation == "at_least"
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


def check_claims(runs: Runs, manifest: Manifest) -> pd.DataFrame:
    """A row for each published value and each engine and dataset that it applies to."""
    rows, tables = [], {table: n for n, table in enumerate(manifest.config.tables, 1) if table}
    for number, claim in enumerate(manifest.claims.figures if manifest.claims else (), 1):
        parameters = Parameters.of(iterations=claim.iterations)
        datasets, engines = _named(claim.dataset, runs.datasets), _named(claim.engine, runs.engines)
        for dataset, engine in product(datasets, engines):
            row = msgspec.structs.asdict(claim) | {"dataset": dataset, "engine": engine}
            row |= {"figure": number, "table": tables.get(parameters), "verdict": NOT_RUN}
            row["k"] = claim.ks[0] if claim.statistic == "cell" else None
            if dataset in runs.datasets and engine in runs.engines:
                cell = Cell(dataset, engine, claim.metric, parameters)
                row |= _judge(runs, manifest, claim, cell)
            rows.append(row)
    counts = dict.fromkeys(["table", "iterations", "k"], "Int64")
    frame = pd.DataFrame(rows, columns=_COLUMNS).astype(counts)
    if lacking := sorted(set(frame["figure"]) - set(frame["figure"][frame["verdict"] != NOT_RUN])):
        logging.getLogger("knnlab").warning(
            f"Not run: published value {listed(lacking)}. "
            "The study has no cells with that dataset name, engine, metric, k and iteration count."
        )
    return frame
