"""The tables of a report."""

from itertools import product

import numpy as np
import pandas as pd

from knnlab.errors import listed
from knnlab.reports import claims
from knnlab.reports.across import p_text
from knnlab.reports.document import Table
from knnlab.reports.findings import Findings
from knnlab.reports.results import Results, k_label

SIGNED = "† A signed sum of differences, as eq. 2 reads without bars: not a true distance."
_MOST_FEATURES = 30


def title(results: Results, dataset: str, number: int, what: str = "Mean accuracy (%)") -> str:
    iterations = results.tables[number - 1]
    return f"Table {number}. {what} on {dataset}" + (
        f", {iterations} iterations" if iterations else ""
    )


def _cells(scores: np.ndarray, spread: bool) -> list[str]:
    means = [f"{mean:.2f}" for mean in scores.mean(axis=1)]
    if not spread or scores.shape[1] == 1:
        return means
    return [
        f"{mean} ± {sd:.2f}" for mean, sd in zip(means, scores.std(axis=1, ddof=1), strict=True)
    ]


def _by_k(results: Results, columns: list[list[str]]) -> list[list[str]]:
    return [[k_label(k), *cells] for k, *cells in zip(results.ks, *columns, strict=True)]


def metric_title(results: Results, engine: str, metric: str) -> str:
    return metric.title() + " (signed sum)" * results.is_signed(engine, metric)


def paper_layout(results: Results, dataset: str, engine: str, number: int) -> Table:
    """One engine's table as in the paper: k, then a column for each metric."""
    iterations = results.tables[number - 1]
    headers = [metric_title(results, engine, m) for m in results.metrics]
    columns = [
        _cells(results.cells(dataset, engine, m, iterations), False) for m in results.metrics
    ]
    return Table(title(results, dataset, number), ["k", *headers], _by_k(results, columns))


def side_by_side(findings: Findings, dataset: str, number: int, spread: bool, marks: bool) -> Table:
    results = findings.results
    iterations = results.tables[number - 1]
    pairs = list(product(results.engines_at(iterations), results.metrics))
    columns, marked = [], False
    for engine, metric in pairs:
        cells = _cells(results.cells(dataset, engine, metric, iterations), spread)
        for row, k in enumerate(results.ks if marks else ()):
            if any(
                (dataset, engine, metric, count, k) in findings.significant
                for count in (iterations, 0)
            ):
                cells[row], marked = cells[row] + "*", True
        columns.append(cells)
    signed = [results.is_signed(*pair) for pair in pairs]
    notes = [f"± is the standard deviation over {results.splits} splits."] * (
        spread and results.splits > 1
    )
    notes += (
        [
            f"* Differs from {results.config['baseline']} (p < 0.05 after Holm's adjustment for "
            f"{len(findings.by_cell):,} cells)."
        ]
        if marked
        else []
    )
    return Table(
        title(results, dataset, number),
        [
            "k",
            *(metric.title() + "†" * flag for (_, metric), flag in zip(pairs, signed, strict=True)),
        ],
        _by_k(results, columns),
        groups=["", *(engine for engine, _ in pairs)],
        notes=notes + [SIGNED] * any(signed),
    )


def scores(results: Results, dataset: str) -> Table:
    """Each engine's averages, with those of its feature search if it has one."""
    measures = {"Accuracy": "accuracy", "Balanced": "balanced_accuracy", "Macro-F1": "macro_f1"}
    notes = []
    if "search_accuracy" in results.frames["runs"]:
        measures |= {
            "In search": "search_accuracy",
            "Features": "features_kept",
            "Evaluations": "evaluations",
        }
        notes = [
            "'In search' is on the rows that the search saw, so it is optimistic. "
            "The scores to its left are held out."
        ]
    rows = []
    for engine in results.engines:
        means = {name: results.overall(dataset, engine, name).mean() for name in measures.values()}
        digits = {"features_kept": 1, "evaluations": 0}
        rows.append(
            [
                engine,
                *(
                    "" if np.isnan(x) else f"{x:.{digits.get(name, 2)}f}"
                    for name, x in means.items()
                ),
            ]
        )
    heading = f"Scores (%) on {dataset}, averaged over all cells"
    return Table(heading, ["Engine", *measures], rows, notes=notes, words=frozenset({0}))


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
    return Table(
        heading,
        ["Engine", "Gap", "95% interval", "Holm p", "Verdict"],
        rows,
        words=frozenset({0, 4}),
    )


def published(findings: Findings, dataset: str, intervals: bool) -> Table:
    """Each published figure beside each engine's, with the difference or else its reach."""
    rows = findings.claims[findings.claims["dataset"] == dataset]
    rows = rows[rows["engine"].isin(findings.results.engines)]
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
        lines.append(
            [
                f"{where}{first['metric'][:4].title()}. {what}",
                f"{sign}{first['published']:.2f}",
                *cells.values(),
            ]
        )
    source = findings.results.manifest["claims"]
    heading = f"Figures in {source['source']} beside ours on {dataset}"
    note = "Each cell: our figure, then ours minus the paper's."
    if intervals:
        heading = f"Are the figures in {source['source']} within reach on {dataset}?"
        note = (
            f"Each cell: the central 95% of what a study of {source['repeats']} "
            "repeats would report."
        )
    signed = [e for e in engines if findings.results.is_signed(e, "manhattan")]
    notes = [note] + [f"Manhattan is a signed sum for {listed(signed, 4)}."] * bool(signed)
    return Table(
        heading, ["Table, figure", "Paper", *engines], lines, notes=notes, words=frozenset({0})
    )


def feature_shares(results: Results, dataset: str) -> pd.DataFrame:
    """Features by engines: the mean weight in %, which for a subset is how often it was kept."""
    rows = results.part("features", dataset=dataset)
    shares = 100 * rows.pivot_table("mean_weight", "feature", "engine", sort=False)
    return shares.loc[
        shares.mean(axis=1).sort_values(ascending=False, kind="stable").index[:_MOST_FEATURES]
    ]


def features(results: Results, dataset: str) -> Table:
    shares, count = feature_shares(results, dataset), results.datasets[dataset]["features"]
    notes = ["For a search over weights this is the mean weight."]
    notes += [f"The top {len(shares)} of {count:,} features; features.csv has all."] * (
        count > len(shares)
    )
    return Table(
        f"How often each feature of {dataset} was kept (% of searches)",
        ["Feature", *shares.columns],
        [[name, *(f"{share:.0f}" for share in row)] for name, row in shares.iterrows()],
        notes=notes,
        words=frozenset({0}),
    )
