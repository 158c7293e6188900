"""Which k to use, by the leading score, and what its score is worth."""

from collections.abc import Iterator

import numpy as np

from knnlab.options.values import AUTO
from knnlab.reports.analysis import Analysis
from knnlab.reports.conclusions import beside_guessing
from knnlab.reports.tables.by_k import metric_title
from knnlab.stats.statistics import average
from knnlab.study.cell import Cell


def best_cell(analysis: Analysis, dataset: str, engine: str) -> Cell | None:
    """The cell with a fixed k that has the best mean; of several, that with the smallest k."""
    runs, measure = analysis.runs, analysis.runs.measure(dataset)
    means = average(runs.all_cells(dataset, engine, measure.score.name), axis=1)
    merits = (measure.sign * means / measure.point).round(6).reshape(-1, len(runs.ks))
    merits = merits.T[: len(runs.fixed_ks)]
    if np.isnan(merits).all() or not analysis.uses_neighbours(engine):
        return None
    row, column = divmod(int(np.nanargmax(merits)), merits.shape[1])
    return runs.cells(dataset, engine)[column]._replace(k=runs.ks[row])


def shown_cell(analysis: Analysis, dataset: str, engine: str) -> Cell:
    """The best cell, or if there is none then one that stands for the engine."""
    runs = analysis.runs
    any_cell = runs.cells(dataset, engine)[0]._replace(k=runs.ks[-1])
    return best_cell(analysis, dataset, engine) or any_cell


def _described(analysis: Analysis, cell: Cell) -> str:
    measure = analysis.runs.measure(cell.dataset)
    mean = float(average(analysis.runs.by_split(cell, measure.score.name)))
    where = analysis.own_parameters(cell).after(metric_title(analysis, cell))
    if not analysis.uses_neighbours(cell.engine):
        where = "no k or metric"
    return f"with {where}: {measure.score.title} {measure.amount(mean, 2)}."


def _on_engine(analysis: Analysis, dataset: str, engine: str) -> Iterator[str]:
    runs = analysis.runs
    if not analysis.uses_neighbours(engine):
        yield f"{engine} {_described(analysis, shown_cell(analysis, dataset, engine))}"
        return
    if best := best_cell(analysis, dataset, engine):
        yield f"Best k for {engine}: {best.k}, {_described(analysis, best)}"
    for column in runs.cells(dataset, engine) if AUTO in runs.ks else ():
        cell, how = column._replace(k=AUTO), "k chosen inside each training set"
        chosen = runs.by_split(cell, "chosen_k")
        if not np.isnan(chosen).any():
            how += f" ({chosen.min():.0f} to {chosen.max():.0f}, median {np.median(chosen):g})"
        yield f"{how}, {engine} {_described(analysis, cell)}"


def recommendation(analysis: Analysis, dataset: str) -> list[str]:
    """A line or two for each engine, and then what the best of them is worth."""
    runs, measure = analysis.runs, analysis.runs.measure(dataset)
    lines = [line for engine in runs.engines for line in _on_engine(analysis, dataset, engine)]
    shown = [shown_cell(analysis, dataset, engine) for engine in runs.engines]
    means = [float(average(runs.by_split(cell, measure.score.name))) for cell in shown]
    for place in measure.best_of(means)[:1]:
        accuracy = float(average(runs.by_split(shown[place], "accuracy")))
        lines.append(beside_guessing(analysis, dataset, means[place], accuracy))
    counts = [len(runs.engines[e]) for e in runs.engines if analysis.uses_neighbours(e)]
    if (cells := len(runs.fixed_ks) * len(runs.metrics) * max(counts, default=0)) > 1:
        lines.append(
            f"The best of {cells} cells on the same test rows has an optimistic score. "
            "For an honest one use --k auto, which chooses k inside each training set."
        )
    return lines
