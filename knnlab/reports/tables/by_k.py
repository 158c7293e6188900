"""The numbered tables, with a row for each k."""

from itertools import product

import numpy as np

from knnlab.reports.analysis import Analysis
from knnlab.reports.document import Table
from knnlab.reports.results import Results
from knnlab.stats.measure import Measure, capitalised
from knnlab.stats.statistics import average, deviation

SIGNED = "† A signed sum of differences, as eq. 2 reads without bars: not a true distance."


def _title(results: Results, dataset: str, number: int, measure: Measure) -> str:
    title = f"Table {number}. Mean {measure.title} on {dataset}"
    iterations = results.iterations[number - 1]
    return f"{title}, {iterations} iterations" if iterations else title


def _cells(scores: np.ndarray, measure: Measure, spread: bool) -> list[str]:
    spreads = deviation(scores) if spread else np.full(len(scores), np.nan)
    return list(map(measure.with_spread, average(scores, axis=1), spreads))


def _by_k(results: Results, columns: list[list[str]]) -> list[list[str]]:
    return [[str(k), *cells] for k, *cells in zip(results.runs.ks, *columns, strict=True)]


def metric_title(results: Results, engine: str, metric: str) -> str:
    return f"{metric.title()} (signed sum)" if results.is_signed(engine, metric) else metric.title()


def paper_layout(results: Results, dataset: str, engine: str, number: int) -> Table:
    """One engine's table as in the paper: k, then a column for each metric."""
    runs, measure = results.runs, results.layout_measure(dataset)
    title, iterations = _title(results, dataset, number, measure), results.iterations[number - 1]
    columns = [
        _cells(runs.cells(dataset, engine, metric, iterations, measure.score.name), measure, False)
        for metric in runs.metrics
    ]
    if not results.uses_neighbours(engine):
        mean = measure.number(runs.mean(dataset, engine, measure.score.name))
        return Table(title, ["k", capitalised(measure.score.title)], [["none", mean]])
    headers = [metric_title(results, engine, metric) for metric in runs.metrics]
    return Table(title, ["k", *headers], _by_k(results, columns))


def side_by_side(analysis: Analysis, dataset: str, number: int, spread: bool, marks: bool) -> Table:
    """All engines together. One that uses no k or metric stands in a note."""
    results, runs = analysis.results, analysis.results.runs
    iterations, measure = results.iterations[number - 1], runs.measure(dataset)
    groups, headers, columns, apart = [""], ["k"], [], {}
    for engine, metric in product(runs.engines_at(iterations), runs.metrics):
        scores = runs.cells(dataset, engine, metric, iterations, measure.score.name)
        cells = _cells(scores, measure, spread)
        if not results.uses_neighbours(engine):
            scores = runs.overall(dataset, engine, measure.score.name)
            apart[engine] = _cells(scores[None], measure, spread)[0] or "undefined"
            continue
        for row, k in enumerate(runs.ks if marks else ()):
            if {(dataset, engine, metric, i, k) for i in (iterations, None)} & analysis.significant:
                cells[row] += "*"
        groups.append(engine)
        headers.append(metric.title() + ("†" if results.is_signed(engine, metric) else ""))
        columns.append(cells)

    notes = [f"{engine}, which uses no k or metric: {cell}." for engine, cell in apart.items()]
    if spread and runs.splits(dataset) > 1:
        notes.append(spread_note(results, [dataset]))
    if any(cell.endswith("*") for cells in columns for cell in cells):
        adjusted = "p < 0.05 after Holm's adjustment for the engines in that cell"
        notes.append(f"* Differs from {runs.baseline} ({adjusted}).")
    if runs.per_cell and number == 1:
        notes.append("Each cell has new splits, so cells differ by chance too.")
    if any(header.endswith("†") for header in headers):
        notes.append(SIGNED)
    title, rows = _title(results, dataset, number, measure), _by_k(results, columns)
    return Table(title, headers, rows, groups, notes, name=f"side-by-side-{number}")


def spread_note(results: Results, datasets: list[str]) -> str:
    counts = {results.runs.splits(dataset) for dataset in datasets}
    how_many = f"{counts.pop():,}" if len(counts) == 1 else "the"
    if all(map(results.runs.has_test_file, datasets)):
        return f"± is the standard deviation over {how_many} repeats on the same test rows."
    return f"± is the standard deviation over {how_many} splits."
