"""One dataset's tables, with a row for each engine."""

from itertools import product

import numpy as np
import pandas as pd

from knnlab.errors import counted, joined
from knnlab.records import SCALARS
from knnlab.reports import comparisons
from knnlab.reports.document import Table
from knnlab.reports.findings import Findings
from knnlab.reports.measure import capitalised, p_text
from knnlab.reports.results import Results
from knnlab.reports.runs import Runs
from knnlab.scores import SCORES

_FIRST = frozenset({0})
_IN_SEARCH = "'In search' is on the rows that the search saw, so it is optimistic."


def averaged_over(runs: Runs) -> str:
    """What an engine's cells differ in, in words. Empty if each engine has one."""
    sizes = {
        "values of k": len(runs.ks),
        "metrics": len(runs.metrics),
        "iteration counts": max(map(len, runs.engines.values())),
    }
    return joined(name for name, size in sizes.items() if size > 1)


def fixed(value: float, digits: int) -> str:
    return "" if np.isnan(value) else f"{value:.{digits}f}"


def _undefined(runs: Runs, dataset: str, names: list[str]) -> list[str]:
    """A note on the scores that have a value in some measurements only."""
    partly = [
        SCORES[name].title
        for name in names
        if any(np.isnan(runs.all_cells(dataset, engine, name)).any() for engine in runs.engines)
    ]
    return (
        [f"Means leave out splits where a score is undefined: {joined(partly)}."] if partly else []
    )


def scores(results: Results, dataset: str) -> Table:
    """Every score that is defined, with the leading one first, and what guessing would get."""
    runs, summary = results.runs, results.datasets[dataset]
    columns: dict[str, list[str]] = {}
    bold = set()
    for name in dict.fromkeys([runs.leading(dataset), *SCORES]):
        means = [runs.mean(dataset, engine, name) for engine in runs.engines]
        if columns and np.isnan(means).all():
            continue
        measure = runs.measure(dataset, name)
        columns[name] = [measure.number(mean) for mean in [*means, results.guess(dataset, name)]]
        if len(means) > 1:
            bold |= {(row, len(columns)) for row in measure.best_of(means)}
    names = [*runs.engines, "(the mean)" if results.is_regression(dataset) else "(guessing)"]
    rows = [list(row) for row in zip(names, *columns.values(), strict=True)]

    notes = [f"The last row is what {results.guessing(dataset)} scores."]
    fractions = [SCORES[name].title for name in columns if SCORES[name].unit != "%"]
    if len(fractions) < len(columns):
        notes.append(
            f"Scores are in %, except {joined(fractions)}." if fractions else "Scores are in %."
        )
    if summary.get("positive") is not None:
        notes.append(f"The positive class is {summary['positive']}.")
    notes += _undefined(runs, dataset, list(columns))
    title = f"Scores on {dataset}" + (", averaged over all cells" if averaged_over(runs) else "")
    headers = ["Engine", *(SCORES[name].header for name in columns)]
    return Table(title, headers, rows, [], notes, _FIRST, name="scores", bold=frozenset(bold))


def searches(results: Results, dataset: str) -> Table | None:
    """What the feature searches recorded, beside their held-out score."""
    runs, measure = results.runs, results.runs.measure(dataset)
    engines = [e for e in runs.engines if not np.isnan(runs.mean(dataset, e, "features_kept"))]
    if not engines:
        return None
    inside = "search_score" if "search_score" in runs.frame else "search_accuracy"
    columns = {
        "Held out": [measure.number(runs.mean(dataset, e, measure.score.name)) for e in engines]
    }
    columns["In search"] = [measure.number(runs.mean(dataset, e, inside)) for e in engines]
    for name, scalar in SCALARS.items():
        if name not in ("search_score", "search_accuracy"):
            means = [runs.mean(dataset, engine, name) for engine in engines]
            columns[scalar.header] = [fixed(mean, scalar.digits) for mean in means]
    columns = {header: cells for header, cells in columns.items() if any(cells)}
    rows = [list(row) for row in zip(engines, *columns.values(), strict=True)]
    features = counted(results.datasets[dataset]["features"], "feature")
    title = f"Feature searches on {dataset} ({features}), with their {measure.title}"
    notes = [_IN_SEARCH] if "In search" in columns else []
    return Table(title, ["Engine", *columns], rows, [], notes, _FIRST, name="searches")


def verdicts(findings: Findings, dataset: str) -> Table:
    runs = findings.results.runs
    measure, rows, notes = runs.measure(dataset), [], []
    judged = findings.overall[findings.overall["dataset"] == dataset]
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
    hits = confusion[confusion["actual"] == confusion["predicted"]]
    counts = [
        rows.groupby(side)["count"].sum().reindex(classes, fill_value=0)
        for rows, side in [(hits, "actual"), (confusion, "actual"), (confusion, "predicted")]
    ]
    total = confusion["count"].sum()
    return {
        name: [
            _percent(right, actual),
            _percent(total - actual - called + right, total - actual),
            _percent(right, called),
            _percent(2 * right, actual + called),
        ]
        for name, right, actual, called in zip(classes, *counts, strict=True)
    }


def per_class(results: Results, dataset: str, **cell: object) -> Table | None:
    """The test rows of all splits together: in the given cell, or else in all."""
    confusion, sizes = (
        results.part("confusion", dataset, **cell),
        results.datasets[dataset]["class_counts"],
    )
    if confusion.empty:
        return None
    by_engine = dict(list(confusion.groupby("engine")))
    engines = [engine for engine in results.runs.engines if engine in by_engine]
    rates = {engine: _class_rates(by_engine[engine], list(sizes)) for engine in engines}
    rows = [[name, e, f"{sizes[name]:,}", *rates[e][name]] for name, e in product(sizes, engines)]
    headers = ["Class", "Engine", "Rows", "Sensitivity", "Specificity", "Precision", "F1"]
    title = f"Each class of {dataset} against the rest (%), over all splits"
    if "k" in cell:
        title += f" at k = {cell['k']}"
    elif averaged_over(results.runs):
        title += " and cells"
    return Table(title, headers, rows, words=frozenset({0, 1}), name="per-class", stub=2)
