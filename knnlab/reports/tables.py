"""The tables of a report."""

from itertools import product

import numpy as np
import pandas as pd

from knnlab.errors import listed
from knnlab.records import SCALARS
from knnlab.reports import claims
from knnlab.reports.across import p_text
from knnlab.reports.document import Table
from knnlab.reports.findings import Findings
from knnlab.reports.results import Results
from knnlab.scores import SCORES

SIGNED = "† A signed sum of differences, as eq. 2 reads without bars: not a true distance."
_IN_SEARCH = (
    "'In search' is on the rows that the search saw, so it is optimistic. "
    "The scores to its left are held out."
)
_OF_SEARCHES = ("search_accuracy", "features_kept", "evaluations")
_MOST_FEATURES = 30


def _title(results: Results, dataset: str, number: int) -> str:
    title, iterations = (
        f"Table {number}. Mean accuracy (%) on {dataset}",
        results.iterations[number - 1],
    )
    return f"{title}, {iterations} iterations" if iterations else title


def _cells(scores: np.ndarray, spread: bool) -> list[str]:
    means = [f"{mean:.2f}" for mean in scores.mean(axis=1)]
    if not spread or scores.shape[1] == 1:
        return means
    return [
        f"{mean} ± {sd:.2f}" for mean, sd in zip(means, scores.std(axis=1, ddof=1), strict=True)
    ]


def _by_k(results: Results, columns: list[list[str]]) -> list[list[str]]:
    return [[str(k), *cells] for k, *cells in zip(results.runs.ks, *columns, strict=True)]


def metric_title(results: Results, engine: str, metric: str) -> str:
    return f"{metric.title()} (signed sum)" if results.is_signed(engine, metric) else metric.title()


def paper_layout(results: Results, dataset: str, engine: str, number: int) -> Table:
    """One engine's table as in the paper: k, then a column for each metric."""
    iterations = results.iterations[number - 1]
    headers = [metric_title(results, engine, m) for m in results.runs.metrics]
    columns = [
        _cells(results.runs.cells(dataset, engine, m, iterations), False)
        for m in results.runs.metrics
    ]
    return Table(_title(results, dataset, number), ["k", *headers], _by_k(results, columns))


def side_by_side(findings: Findings, dataset: str, number: int, spread: bool, marks: bool) -> Table:
    results, runs = findings.results, findings.results.runs
    iterations, splits = results.iterations[number - 1], len(runs.sizes(dataset))
    groups, headers, columns, notes = [""], ["k"], [], []
    for engine, metric in product(runs.engines_at(iterations), runs.metrics):
        cells = _cells(runs.cells(dataset, engine, metric, iterations), spread)
        for row, k in enumerate(runs.ks if marks else ()):
            if {(dataset, engine, metric, i, k) for i in (iterations, None)} & findings.significant:
                cells[row] += "*"
        groups.append(engine)
        headers.append(metric.title() + ("†" if results.is_signed(engine, metric) else ""))
        columns.append(cells)
    if spread and splits > 1:
        notes.append(f"± is the standard deviation over {splits} splits.")
    if any(cell.endswith("*") for cells in columns for cell in cells):
        adjusted = f"p < 0.05 after Holm's adjustment for {len(findings.by_cell):,} cells"
        notes.append(f"* Differs from {results.config['baseline']} ({adjusted}).")
    if any(header.endswith("†") for header in headers):
        notes.append(SIGNED)
    return Table(_title(results, dataset, number), headers, _by_k(results, columns), groups, notes)


def scores(results: Results, dataset: str) -> Table:
    """Each engine's averages, with those of its feature search if it has one."""
    runs, notes = results.runs, []
    columns = {name: (score.header, 2) for name, score in SCORES.items()}
    if "search_accuracy" in runs.frame:
        columns |= {name: (SCALARS[name].header, SCALARS[name].digits) for name in _OF_SEARCHES}
        notes = [_IN_SEARCH]
    rows = [[engine] for engine in runs.engines]
    for row, (name, (_, digits)) in product(rows, columns.items()):
        mean = runs.overall(dataset, row[0], name).mean()
        row.append("" if np.isnan(mean) else f"{mean:.{digits}f}")
    heading = f"Scores (%) on {dataset}, averaged over all cells"
    headers = ["Engine", *(header for header, _ in columns.values())]
    return Table(heading, headers, rows, notes=notes, words=frozenset({0}))


def verdicts(findings: Findings, dataset: str) -> Table:
    rows = [
        [
            row.engine,
            f"{row.difference:+.2f}",
            "" if np.isnan(row.p) else f"{row.ci_low:+.1f} to {row.ci_high:+.1f}",
            "" if np.isnan(row.p) else p_text(row.p_holm),
            row.verdict,
        ]
        for row in findings.overall[findings.overall["dataset"] == dataset].itertuples()
    ]
    heading = f"Accuracy against {findings.results.config['baseline']} on {dataset}, in points"
    headers = ["Engine", "Gap", "95% interval", "Holm p", "Verdict"]
    return Table(heading, headers, rows, words=frozenset({0, 4}))


def published(findings: Findings, dataset: str, intervals: bool) -> Table:
    """Each published figure beside each engine's, with the difference or else its reach."""
    rows = findings.claims[findings.claims["dataset"] == dataset]
    rows = rows[rows["engine"].isin(findings.results.runs.engines)]
    engines, lines = list(dict.fromkeys(rows["engine"])), []
    for _, figure in rows.groupby("figure", sort=False):
        first, cells = figure.iloc[0], dict.fromkeys(engines, "")
        for row in figure.itertuples():
            if row.verdict == claims.NOT_RUN:
                cells[row.engine] = row.verdict
            elif intervals:
                answer = "yes" if row.verdict == claims.REACHED else "no"
                cells[row.engine] = f"{row.reach_low:.1f}–{row.reach_high:.1f} {answer:>3}"
            else:
                cells[row.engine] = f"{row.ours:.2f} {row.difference:+6.2f}"
        where = "" if pd.isna(first["table"]) else f"{first['table']} "
        what = f"k = {first['k']}" if first["statistic"] == "cell" else first["statistic"]
        sign = {"at_least": "≥", "at_most": "≤"}.get(first["relation"], "")
        name = f"{where}{first['metric'][:4].title()}. {what}"
        lines.append([name, f"{sign}{first['published']:.2f}", *cells.values()])
    source = findings.results.manifest["claims"]
    heading = f"Figures in {source['source']} beside ours on {dataset}"
    notes = ["Each cell: our figure, then ours minus the paper's."]
    if intervals:
        heading = f"Are the figures in {source['source']} within reach on {dataset}?"
        study = f"a study of {source['repeats']} repeats"
        notes = [f"Each cell: the central 95% of what {study} would report."]
    if signed := [name for name in engines if findings.results.is_signed(name, "manhattan")]:
        notes.append(f"Manhattan is a signed sum for {listed(signed, 4)}.")
    headers = ["Table, figure", "Paper", *engines]
    return Table(heading, headers, lines, notes=notes, words=frozenset({0}))


def mean_weights(results: Results, dataset: str) -> pd.DataFrame:
    """Features by engines: the mean weight in %, which for a subset is how often it was kept."""
    rows = results.part("features", dataset=dataset)
    weights = 100 * rows.pivot_table("mean_weight", "feature", "engine", sort=False)
    order = weights.mean(axis=1).sort_values(ascending=False, kind="stable").index
    return weights.loc[order[:_MOST_FEATURES]]


def features(results: Results, dataset: str) -> Table:
    weights, count = mean_weights(results, dataset), results.datasets[dataset]["features"]
    notes = ["For a search over weights this is the mean weight."]
    if count > len(weights):
        notes.append(f"The top {len(weights)} of {count:,} features; features.csv has all.")
    heading = f"How often each feature of {dataset} was kept (% of searches)"
    rows = [[name, *(f"{weight:.0f}" for weight in row)] for name, row in weights.iterrows()]
    return Table(heading, ["Feature", *weights.columns], rows, notes=notes, words=frozenset({0}))
