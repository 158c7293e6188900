"""Which k to use, by the leading score, and what its score is worth."""

from itertools import product

import numpy as np

from knnlab.options.values import AUTO
from knnlab.reports.conclusions import beside_guessing
from knnlab.reports.results import Results
from knnlab.reports.tables.by_k import metric_title
from knnlab.stats.runs import Cell
from knnlab.stats.statistics import average


def best_cell(results: Results, dataset: str, engine: str) -> Cell | None:
    """The cell with a fixed k that has the best mean; of several, that with the smallest k."""
    runs, measure = results.runs, results.runs.measure(dataset)
    means = average(runs.all_cells(dataset, engine, measure.score.name), axis=1)
    merits = (measure.sign * means / measure.point).round(6).reshape(-1, len(runs.ks))
    merits = merits.T[: len(runs.fixed_ks)]
    if np.isnan(merits).all() or not results.uses_neighbours(engine):
        return None
    row, column = divmod(int(np.nanargmax(merits)), merits.shape[1])
    metric, iterations = list(product(runs.metrics, runs.engines[engine]))[column]
    return Cell(metric, iterations, runs.ks[row])


def shown_cell(results: Results, dataset: str, engine: str) -> Cell:
    """The best cell, or if there is none then one that stands for the engine."""
    runs = results.runs
    any_cell = Cell(runs.metrics[0], runs.engines[engine][0], runs.ks[-1])
    return best_cell(results, dataset, engine) or any_cell


def _mean(results: Results, dataset: str, engine: str, cell: Cell, score: str) -> float:
    return float(average(results.runs.cell(dataset, engine, cell, score)))


def _described(results: Results, dataset: str, engine: str, cell: Cell) -> str:
    measure = results.runs.measure(dataset)
    mean = _mean(results, dataset, engine, cell, measure.score.name)
    score = f"{measure.score.title} {measure.amount(mean, 2)}"
    if not results.uses_neighbours(engine):
        return f"with no k or metric: {score}"
    where = metric_title(results, engine, cell.metric)
    if results.own_iterations[engine] != [None]:
        where += f", {cell.iterations} iterations"
    return f"with {where}: {score}"


def _on_engine(results: Results, dataset: str, engine: str) -> list[str]:
    runs, lines = results.runs, []
    if not results.uses_neighbours(engine):
        cell = shown_cell(results, dataset, engine)
        return [f"{engine} {_described(results, dataset, engine, cell)}."]
    if best := best_cell(results, dataset, engine):
        lines.append(
            f"Best k for {engine}: {best.k}, {_described(results, dataset, engine, best)}."
        )
    for metric, count in product(runs.metrics, runs.engines[engine]) if AUTO in runs.ks else ():
        cell, how = Cell(metric, count, AUTO), "k chosen inside each training set"
        chosen = runs.cell(dataset, engine, cell, "chosen_k")
        if not np.isnan(chosen).any():
            how += f" ({chosen.min():.0f} to {chosen.max():.0f}, median {np.median(chosen):g})"
        lines.append(f"{how}, {engine} {_described(results, dataset, engine, cell)}.")
    return lines


def recommendation(results: Results, dataset: str) -> list[str]:
    """A line or two for each engine, and then what the best of them is worth."""
    runs, measure = results.runs, results.runs.measure(dataset)
    lines = [line for engine in runs.engines for line in _on_engine(results, dataset, engine)]
    shown = [(engine, shown_cell(results, dataset, engine)) for engine in runs.engines]
    means = [_mean(results, dataset, engine, cell, measure.score.name) for engine, cell in shown]
    for place in measure.best_of(means)[:1]:
        engine, cell = shown[place]
        accuracy = _mean(results, dataset, engine, cell, "accuracy")
        lines.append(beside_guessing(results, dataset, means[place], accuracy))
    counts = [len(runs.engines[e]) for e in runs.engines if results.uses_neighbours(e)]
    if (cells := len(runs.fixed_ks) * len(runs.metrics) * max(counts, default=0)) > 1:
        lines.append(
            f"The best of {cells} cells on the same test rows has an optimistic score. "
            "For an honest one use --k auto, which chooses k inside each training set."
        )
    return lines
