"""The numbered tables, with a row for each k."""

from itertools import product

import numpy as np

from knnlab.reports.analysis import Analysis
from knnlab.reports.document import Table
from knnlab.stats.measure import Measure, capitalised
from knnlab.stats.statistics import average
from knnlab.study.cell import Cell, Parameters

SIGNED = "† A signed sum of differences, as eq. 2 reads without bars: not a true distance."


def _title(analysis: Analysis, dataset: str, number: int, measure: Measure) -> str:
    title = f"Table {number}. Mean {measure.title} on {dataset}"
    return analysis.config.tables[number - 1].after(title)


def _cells(scores: np.ndarray, measure: Measure, spreads: np.ndarray | float = np.nan) -> list[str]:
    means = average(scores, axis=1)
    return list(map(measure.with_spread, means, np.broadcast_to(spreads, len(means))))


def _by_k(analysis: Analysis, columns: list[list[str]]) -> list[list[str]]:
    return [[str(k), *cells] for k, *cells in zip(analysis.runs.ks, *columns, strict=True)]


def metric_title(analysis: Analysis, cell: Cell) -> str:
    is_signed = analysis.is_signed(cell.engine, cell.metric)
    return str(cell.metric).title() + (" (signed sum)" if is_signed else "")


def paper_layout(analysis: Analysis, dataset: str, engine: str, number: int) -> Table:
    """One engine's table as in the paper. It shows accuracy, unless a score was asked for."""
    runs, chosen = analysis.runs, analysis.config.score or analysis.is_regression(dataset)
    measure = runs.measure(dataset, None if chosen else "accuracy")
    title, score = _title(analysis, dataset, number, measure), measure.score
    if not analysis.uses_neighbours(engine):
        mean = measure.number(runs.mean(dataset, engine, score.name))
        return Table(title, ["k", capitalised(score.title)], [["none", mean]])
    cells = [Cell(dataset, engine, m, analysis.config.tables[number - 1]) for m in runs.metrics]
    headers = [metric_title(analysis, cell) for cell in cells]
    columns = [_cells(runs.by_k(cell, score.name), measure) for cell in cells]
    return Table(title, ["k", *headers], _by_k(analysis, columns))


def side_by_side(analysis: Analysis, dataset: str, number: int, spread: bool, stars: bool) -> Table:
    """All engines together. One that uses no k or metric stands in a note."""
    runs = analysis.runs
    parameters, measure = analysis.config.tables[number - 1], runs.measure(dataset)
    groups, headers, columns, apart = [""], ["k"], [], {}
    for engine, metric in product(runs.engines_at(parameters), runs.metrics):
        cell = Cell(dataset, engine, metric, parameters)
        scores = runs.by_k(cell, measure.score.name)
        if not analysis.uses_neighbours(engine):
            scores = runs.overall(dataset, engine, measure.score.name)[None]
        cells = _cells(scores, measure, runs.spread(dataset, scores) if spread else np.nan)
        if not analysis.uses_neighbours(engine):
            apart[engine] = cells[0] or "undefined"
            continue
        for row, k in enumerate(runs.ks if stars else ()):
            tested = (cell._replace(k=k, parameters=own) for own in (parameters, Parameters()))
            if any(own.row() in analysis.significant for own in tested):
                cells[row] += "*"
        groups.append(engine)
        headers.append(metric.title() + ("†" if analysis.is_signed(engine, metric) else ""))
        columns.append(cells)

    notes = [f"{engine}, which uses no k or metric: {text}." for engine, text in apart.items()]
    if spread and runs.splits(dataset) > runs.pooled_folds(dataset):
        notes.append(spread_note(analysis, [dataset]))
    if any(text.endswith("*") for cells in columns for text in cells):
        adjusted = "p < 0.05 after Holm's adjustment for the engines in that cell"
        notes.append(f"* Differs from {runs.baseline} ({adjusted}).")
    if runs.per_cell and number == 1:
        notes.append("Each cell has new splits, so cells differ by chance too.")
    if any(header.endswith("†") for header in headers):
        notes.append(SIGNED)
    title, rows = _title(analysis, dataset, number, measure), _by_k(analysis, columns)
    return Table(title, headers, rows, groups, notes, name=f"side-by-side-{number}")


def spread_note(analysis: Analysis, datasets: list[str]) -> str:
    runs, over = analysis.runs, "splits"
    counts = {runs.splits(dataset) // runs.pooled_folds(dataset) for dataset in datasets}
    if all(map(runs.has_fixed_test, datasets)):
        over = "repeats on the same test rows"
    elif any(runs.pooled_folds(dataset) > 1 for dataset in datasets):
        over = "repeats, each with its folds pooled"
    how_many = f"{counts.pop():,}" if len(counts) == 1 else "the"
    return f"± is the standard deviation over {how_many} {over}."
