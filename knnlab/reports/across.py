"""Engines compared across datasets, each dataset counting once."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from knnlab.reports.results import Results
from knnlab.reports.statistics import ALPHA, Ranking, friedman, wilcoxon_p

_FEW_DATASETS = 5  # with no more, Wilcoxon's p cannot fall below 0.05


@dataclass(frozen=True)
class Across:
    sentence: str
    frame: pd.DataFrame
    ranking: Ranking | None = None


def p_text(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def p_clause(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def _two(names: list[str], scores: np.ndarray) -> Across:
    p, count = wilcoxon_p(*scores.T), len(scores)
    gaps = (scores[:, 0] - scores[:, 1]).round(9)
    if p is None:
        sentence = f"{names[0]} and {names[1]} score the same on all {count} datasets."
    else:
        signed_ranks = np.sign(gaps) * pd.Series(np.abs(gaps)).where(gaps != 0).rank()
        finding = (
            "there are too few to tell"
            if count <= _FEW_DATASETS
            else "there is no clear difference"
        )
        if p < ALPHA:
            finding = f"{names[int(signed_ranks.sum() < 0)]} is better"
        sentence = (
            f"Across {count} datasets {finding}: "
            f"{names[0]} leads on {(gaps > 0).sum()} and {names[1]} on {(gaps < 0).sum()} "
            f"(Wilcoxon signed-rank test, {p_clause(p)})."
        )
    row = {"test": "wilcoxon", "engine": names[0], "other": names[1], "p": p, "note": sentence}
    return Across(sentence, pd.DataFrame([row]))


def _many(names: list[str], scores: np.ndarray) -> Across:
    ranking, count = friedman(scores), len(scores)
    pairs = list(combinations(np.argsort(ranking.ranks, kind="stable"), 2))
    if ranking.p is None:
        sentence = f"All engines score the same on all {count} datasets."
    elif ranking.p < ALPHA:
        apart = [
            f"{names[i]} ahead of {names[j]}" for i, j in pairs if ranking.pair_p[i, j] < ALPHA
        ]
        sentence = (
            f"Across {count} datasets the engines' ranks differ "
            f"(Friedman test, {p_clause(ranking.p)}). "
            f"Nemenyi's test {'puts ' + '; '.join(apart) if apart else 'separates no pair'}."
        )
    else:
        sentence = (
            f"Across {count} datasets the engines' ranks show no clear difference "
            f"(Friedman test, {p_clause(ranking.p)})."
        )
    if ranking.p is not None and count <= _FEW_DATASETS:
        sentence += " With so few datasets that test is rough and weak."
    critical = ranking.critical_difference
    rows = [{"test": "friedman", "p": ranking.p, "critical_difference": critical, "note": sentence}]
    rows += [
        {
            "test": "nemenyi",
            "engine": names[i],
            "other": names[j],
            "mean_rank": ranking.ranks[i],
            "other_mean_rank": ranking.ranks[j],
            "p": None if ranking.p is None else ranking.pair_p[i, j],
        }
        for i, j in pairs
    ]
    ranks = ["mean_rank", "other_mean_rank", "critical_difference"]
    columns = ["test", "engine", "other", *ranks, "p", "note"]
    return Across(sentence, pd.DataFrame(rows, columns=columns), ranking)


def across_datasets(results: Results) -> Across | None:
    names = list(results.runs.engines)
    if len(results.datasets) < 2 or len(names) < 2:
        return None
    means = [[results.runs.overall(d, name).mean() for name in names] for d in results.datasets]
    scores = np.array(means)
    return (_two if len(names) == 2 else _many)(names, scores)
