"""Published values beside ours."""

import pandas as pd

from knnlab.errors import listed
from knnlab.reports.analysis import Analysis
from knnlab.reports.document import Table
from knnlab.stats import claims
from knnlab.study.claims import Claims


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
