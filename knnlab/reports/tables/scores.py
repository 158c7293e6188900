"""One dataset's tables: its scores, searches, verdicts, classes and published values."""

from itertools import product

import numpy as np
import pandas as pd

from knnlab.core.records import SCALARS
from knnlab.core.scores import SCORES
from knnlab.errors import counted, joined, listed
from knnlab.reports.analysis import Analysis
from knnlab.reports.document import Table
from knnlab.stats import claims, comparisons
from knnlab.stats.measure import capitalised, p_text
from knnlab.stats.runs import Runs
from knnlab.stats.statistics import average
from knnlab.study.cell import Cell
from knnlab.study.claims import Claims

_FIRST = frozenset({0})
_IN_SEARCH = "'In search' is on the rows that the search saw, so it is optimistic."


def averaged_over(runs: Runs) -> str:
    """What an engine's cells differ in, in words. Empty if each engine has one."""
    if runs.without_k.issuperset(runs.engines):
        return ""
    sizes = {
        "values of k": len(runs.ks),
        "metrics": len(runs.metrics),
        "iteration counts": max(map(len, runs.engines.values())),
    }
    return joined(name for name, size in sizes.items() if size > 1)


def fixed(value: float, digits: int) -> str:
    return "" if np.isnan(value) else f"{value:.{digits}f}"


def _score_row(
    analysis: Analysis, dataset: str, name: str, values: list[np.ndarray]
) -> tuple[list[str], list[int]]:
    """A score's row, from each engine's measurements, and the places of its best engines."""
    measure = analysis.runs.measure(dataset, name)
    means = [float(average(own)) for own in values]
    cells = [measure.number(mean) for mean in means]
    for place, own in enumerate(values):
        if cells[place] and np.isnan(own).any():
            cells[place] = f"* {cells[place]}"
    guess = measure.number(analysis.guess(dataset, name))
    header = f"{measure.score.header} (%)" if measure.score.unit == "%" else measure.score.header
    return [header, *cells, guess], measure.best_of(means)


def scores(analysis: Analysis, dataset: str, cells: dict[str, Cell] | None = None) -> Table:
    """Every score that is defined, the leading one first, for each engine and for guessing.

    They are averaged over all of an engine's cells, or else are those of its one in `cells`.
    """
    runs, engines = analysis.runs, list(analysis.runs.engines)
    rows: list[list[str]] = []
    bold = set()
    for name in dict.fromkeys([runs.leading(dataset), *SCORES]):
        values = [
            runs.by_split(cells[engine], name) if cells else runs.all_cells(dataset, engine, name)
            for engine in engines
        ]
        row, best = _score_row(analysis, dataset, name, values)
        if any(row[1:-1]) or not rows:
            bold |= {(len(rows), 1 + place) for place in best if len(engines) > 1}
            rows.append(row)

    notes = [f"The last column is what {analysis.guessing(dataset)} scores."]
    if (positive := analysis.datasets[dataset].positive) is not None:
        notes.append(f"The positive class is '{positive}'.")
    if any(cell.startswith("*") for row in rows for cell in row):
        notes.append(
            "* Some splits test no row of a class that this needs, for every engine alike."
        )
    title = f"Scores on {dataset}"
    if averaged_over(runs):
        title += ", at the best k" if cells else ", averaged over all cells"
    headers = ["Score", *engines, "Guessing"]
    return Table(title, headers, rows, [], notes, _FIRST, "scores", frozenset(bold))


def searches(analysis: Analysis, dataset: str) -> Table | None:
    """What the feature searches recorded, beside their held-out score."""
    runs, measure = analysis.runs, analysis.runs.measure(dataset)
    engines = [e for e in runs.engines if not np.isnan(runs.mean(dataset, e, "features_kept"))]
    if not engines:
        return None
    inside = "search_score" if "search_score" in runs.frame else "search_accuracy"
    columns = {"Held out": [measure.number(runs.mean(dataset, e)) for e in engines]}
    columns["In search"] = [measure.number(runs.mean(dataset, e, inside)) for e in engines]
    for name, scalar in SCALARS.items():
        if name not in ("search_score", "search_accuracy"):
            means = [runs.mean(dataset, engine, name) for engine in engines]
            columns[scalar.header] = [fixed(mean, scalar.digits) for mean in means]
    columns = {header: cells for header, cells in columns.items() if any(cells)}
    rows = [list(row) for row in zip(engines, *columns.values(), strict=True)]
    features = counted(analysis.datasets[dataset].features, "feature")
    title = f"Feature searches on {dataset} ({features}), with their {measure.title}"
    notes = [_IN_SEARCH] if "In search" in columns else []
    return Table(title, ["Engine", *columns], rows, [], notes, _FIRST, name="searches")


def verdicts(analysis: Analysis, dataset: str) -> Table:
    runs = analysis.runs
    measure, rows, notes = runs.measure(dataset), [], []
    judged = analysis.overall[analysis.overall["dataset"] == dataset]
    for row in judged.itertuples():
        gap, *ends = (
            measure.number(x, signed=True) for x in (row.difference, row.ci_low, row.ci_high)
        )
        rows.append(
            [row.engine, gap, " to ".join(filter(None, ends)), p_text(row.p_holm), row.verdict]
        )
    if judged["p"].count() > 1:
        notes.append(f"Intervals and p are adjusted for {judged['p'].count()} comparisons (Holm).")
    if measure.sign < 0:
        notes.append("Lower is better.")
    if measure.score.unit != "%" and (judged["verdict"] == comparisons.EQUAL).any():
        notes.append(f"A point is {measure.number(measure.point)} here.")
    title = f"{capitalised(measure.score.title)} against {runs.baseline} on {dataset}"
    if measure.score.unit == "%":
        title += ", in points"
    headers = ["Engine", "Gap", "95% interval", "p", "Verdict"]
    return Table(title, headers, rows, [], notes, frozenset({0, 4}), name="verdicts")


def _percent(part: float, whole: float) -> str:
    return f"{100 * part / whole:.2f}" if whole else ""


def _class_rates(confusion: pd.DataFrame, classes: list[str]) -> dict[str, list[str]]:
    """Sensitivity, specificity, precision and F1 of each class against all the others."""
    hits, total = confusion[confusion["actual"] == confusion["predicted"]], confusion["count"].sum()
    counts = [
        rows.groupby(side)["count"].sum().reindex(classes, fill_value=0)
        for rows, side in [(hits, "actual"), (confusion, "actual"), (confusion, "predicted")]
    ]
    return {
        name: [
            _percent(right, actual),
            _percent(total - actual - called + right, total - actual),
            _percent(right, called),
            _percent(2 * right, actual + called),
        ]
        for name, right, actual, called in zip(classes, *counts, strict=True)
    }


def per_class(analysis: Analysis, dataset: str, cell: Cell | None = None) -> Table | None:
    """The test rows of all splits together: in the given cell, or else in all."""
    confusion = analysis.in_cell("confusion", cell) if cell else analysis.part("confusion", dataset)
    sizes = analysis.datasets[dataset].class_counts
    if confusion.empty:
        return None
    by_engine = dict(list(confusion.groupby("engine")))
    engines = [engine for engine in analysis.runs.engines if engine in by_engine]
    rates = {engine: _class_rates(by_engine[engine], list(sizes)) for engine in engines}
    rows = [[name, e, f"{sizes[name]:,}", *rates[e][name]] for name, e in product(sizes, engines)]
    headers = ["Class", "Engine", "Class size", "Sensitivity", "Specificity", "Precision", "F1"]
    title = f"Each class of {dataset} against the rest (%), over all splits"
    if cell and analysis.uses_neighbours(engines[0]):
        title += f" at k = {cell.k}"
    elif averaged_over(analysis.runs):
        title += " and cells"
    return Table(title, headers, rows, words=frozenset({0, 1}), name="per-class", stub=2)


def published(analysis: Analysis, source: Claims, dataset: str, intervals: bool) -> Table:
    """Each published value beside each engine's, or else beside what is within its reach."""
    rows = analysis.claims[analysis.claims["dataset"] == dataset]
    rows = rows[rows["engine"].isin(analysis.runs.engines)]
    rows = rows.assign(near=claims.misses(rows) <= claims.NEAR)
    engines, lines = list(dict.fromkeys(rows["engine"])), []
    for _, value in rows.groupby("figure", sort=False):
        first, cells = value.iloc[0], dict.fromkeys(engines, "")
        for row in value.itertuples():
            if row.verdict == claims.NOT_RUN:
                cells[row.engine] = row.verdict
            elif intervals:
                answer = "yes" if row.verdict == claims.REACHED else "no"
                cells[row.engine] = f"{row.reach_low:.1f}–{row.reach_high:.1f} {answer:>3}"
            else:
                cells[row.engine] = f"{'* ' if row.near else ''}{row.ours:.2f}"
        where = "" if pd.isna(first["table"]) else f"{first['table']} "
        what = f"k = {first['k']}" if first["statistic"] == "cell" else first["statistic"]
        sign = {"at_least": "≥", "at_most": "≤"}.get(first["relation"], "")
        name = f"{where}{first['metric'][:4].title()}. {what}"
        lines.append([name, f"{sign}{first['published']:.2f}", *cells.values()])
    heading = f"Values published in {source.source} beside ours on {dataset}"
    notes = [f"* Within {claims.NEAR} points of the published value, or of its bound."]
    if intervals:
        heading = f"Are the values in {source.source} within reach on {dataset}?"
        study = f"a study of {source.repeats} repeats"
        notes = [f"Each cell: the central 95% of what {study} would report."]
    if signed := [name for name in engines if analysis.is_signed(name, "manhattan")]:
        notes.append(f"Manhattan is a signed sum for {listed(signed, 4)}.")
    headers = ["Table, value", "Paper", *engines]
    name = "published-reach" if intervals else "published"
    return Table(heading, headers, lines, notes=notes, words=frozenset({0}), name=name)
