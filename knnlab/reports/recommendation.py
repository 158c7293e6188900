"""Which k to use, by the leading score, and what its score is worth."""

from itertools import product
from typing import Any

import numpy as np

from knnlab.reports.conclusions import beside_guessing
from knnlab.reports.results import Results
from knnlab.reports.statistics import average
from knnlab.reports.tables.by_k import metric_title
from knnlab.scores import SCORES


def best_cell(results: Results, dataset: str, engine: str) -> dict[str, Any] | None:
    """The metric, iterations and fixed k with the best mean; the smallest k, if several tie."""
    runs, measure = results.runs, results.runs.measure(dataset)
    means = average(runs.all_cells(dataset, engine, measure.score.name), axis=1)
    merits = (measure.sign * means / measure.point).round(6).reshape(-1, len(runs.ks))
    merits = merits.T[: len(runs.fixed_ks)]
    if np.isnan(merits).all() or not results.uses_neighbours(engine):
        return None
    row, column = divmod(int(np.nanargmax(merits)), merits.shape[1])
    metric, iterations = list(product(runs.metrics, runs.engines[engine]))[column]
    return {"metric": metric, "iterations": iterations, "k": runs.ks[row]}


def _means(results: Results, dataset: str, engine: str, cell: dict[str, Any]) -> dict[str, float]:
    """Every score of a cell, with the leading one first."""
    runs, means = results.runs, {}
    for name in runs.leading(dataset), *SCORES:
        scores = runs.cells(dataset, engine, cell["metric"], cell["iterations"], name)
        means[name] = float(average(scores[runs.ks.index(cell["k"])]))
    return means


def _described(results: Results, dataset: str, engine: str, cell: dict[str, Any]) -> str:
    where = metric_title(results, engine, cell["metric"])
    if cell["iterations"]:
        where += f", {cell['iterations']} iterations"
    scores = [
        f"{SCORES[name].title} {results.runs.measure(dataset, name).amount(mean, 2)}"
        for name, mean in _means(results, dataset, engine, cell).items()
        if not np.isnan(mean)
    ]
    return f"with {where}: {', '.join(scores)}"


def recommendation(results: Results, dataset: str, engine: str) -> list[str]:
    runs, lines = results.runs, []
    columns = list(product(runs.metrics, runs.engines[engine]))
    shown = {"metric": columns[0][0], "iterations": columns[0][1], "k": runs.ks[-1]}
    for metric, iterations in columns if runs.ks != runs.fixed_ks else ():
        cell = {"metric": metric, "iterations": iterations, "k": runs.ks[-1]}
        chosen = runs.cells(dataset, engine, metric, iterations, "chosen_k")[-1]
        spread = f" ({chosen.min():.0f} to {chosen.max():.0f}, median {np.median(chosen):g})"
        how = "k chosen inside each training set" + ("" if np.isnan(chosen).any() else spread)
        if results.uses_neighbours(engine):
            lines.append(f"{how}, {engine} {_described(results, dataset, engine, cell)}.")
    best = best_cell(results, dataset, engine)
    means = _means(results, dataset, engine, best or shown)
    guessing = beside_guessing(results, dataset, means[runs.leading(dataset)], means["accuracy"])
    if best is None:
        return [*lines, guessing]
    first = [
        f"Best k for {engine}: {best['k']}, {_described(results, dataset, engine, best)}.",
        guessing,
    ]
    if (cells := len(columns) * len(runs.fixed_ks)) > 1:
        first.append(
            f"The best of {cells} cells on the same test rows has an optimistic score. "
            "For an honest one use --k auto, which chooses k inside each training set."
        )
    return first + lines
