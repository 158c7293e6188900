"""What a study shows, in sentences. Every one is computed."""

from itertools import product

import numpy as np

from knnlab.errors import counted, joined, listed
from knnlab.reports import claims, comparisons
from knnlab.reports.across import p_clause
from knnlab.reports.findings import Findings
from knnlab.reports.results import Results
from knnlab.reports.tables import metric_title
from knnlab.scores import SCORES

_NEAR = 5  # points
_UNDECIDED = {
    comparisons.UNCLEAR: "There is no clear difference between it and {}.",
    comparisons.TOO_FEW: "There are too few repeats to tell it from {}.",
    comparisons.IDENTICAL: "On every split it scores the same as {}.",
    comparisons.CONSTANT: "Its gap to {} is the same on every split, so there is no test.",
    comparisons.SINGLE: "One repeat allows no test against {}.",
}


def _against_baseline(findings: Findings, dataset: str) -> str:
    def scored(engine: str) -> str:
        return f"{engine} ({findings.results.runs.overall(dataset, engine).mean():.1f}%)"

    baseline = findings.results.config["baseline"]
    mean = findings.results.runs.overall(dataset, baseline).mean()
    sentences = [f"On {dataset}, {baseline} averages {mean:.1f}% accuracy."]
    rows = findings.overall[findings.overall["dataset"] == dataset]
    for verdict, sentence in _UNDECIDED.items():
        if engines := list(rows[rows["verdict"] == verdict]["engine"]):
            sentences.append(sentence.format(" or ".join(map(scored, engines))))
    sentences += [
        f"{scored(row.engine)} is {row.verdict} by {abs(row.difference):.1f} points "
        f"({p_clause(row.p_holm)})."
        for row in rows[~rows["verdict"].isin(_UNDECIDED)].itertuples()
    ]
    return " ".join(sentences)


def _what_is_averaged(results: Results) -> list[str]:
    runs, sentences = results.runs, []
    counts = {frozenset(counts) for counts in runs.engines.values() if counts != [None]}
    sizes = {
        "values of k": len(runs.ks),
        "metrics": len(runs.metrics),
        "iteration counts": max(map(len, counts), default=1),
    }
    if varied := joined(name for name, size in sizes.items() if size > 1):
        sentences = [f"Accuracies here are averaged over all {varied}; the tables give each cell."]
    if len(counts) > 1 and runs.has_iterations(results.config["baseline"]):
        sentences.append("Gaps are taken at any iteration counts shared with the baseline.")
    return [" ".join(sentences)] if sentences else []


def verdicts(findings: Findings) -> list[str]:
    """A paragraph for each dataset, after one on all of them together."""
    across = [findings.across.sentence] if findings.across else []
    datasets = [_against_baseline(findings, dataset) for dataset in findings.results.datasets]
    return across + datasets + _what_is_averaged(findings.results)


def on_claims(findings: Findings, dataset: str) -> str:
    results, rows = findings.results, findings.claims
    rows = rows[(rows["dataset"] == dataset) & (rows["verdict"] != claims.NOT_RUN)]
    if rows.empty:
        return "This study covers none of the published figures."
    total = rows["figure"].nunique()
    figures = f"the {counted(total, 'published figure')}"
    if others := findings.claims["figure"].nunique() - total:
        figures += f" that this study covers (it lacks the cells for {others} more)"
    if results.config["repeats"] >= claims.ENOUGH_REPEATS:
        reached = (rows["verdict"] == claims.REACHED).groupby(rows["engine"], sort=False).sum()
        best = reached.sort_values(ascending=False, kind="stable")
        tally = listed((f"{count} for {engine}" for engine, count in best.items()), 6)
        return f"Of {figures}, within reach are: {tally}."

    gaps = rows["difference"].abs()
    gaps = gaps.mask((rows["relation"] == "at_least") & (rows["difference"] > 0), 0)
    gaps = gaps.mask((rows["relation"] == "at_most") & (rows["difference"] < 0), 0)
    near = (gaps <= _NEAR).groupby(rows["engine"], sort=False).sum()
    closest = gaps.groupby(rows["engine"], sort=False).mean().idxmin()
    sentences = [
        f"{closest} {'comes closest, with' if len(near) > 1 else 'has'} "
        f"{near[closest]} of {figures} met or within {_NEAR} points."
    ]
    summary = results.datasets[dataset]
    chance = 100 * max(summary["class_counts"].values()) / summary["rows"]
    means = {engine: results.runs.overall(dataset, engine).mean() for engine in near.index}
    top = max(means, key=means.__getitem__)
    if guessing := [
        f"{engine} ({mean:.1f}%)" for engine, mean in means.items() if mean < chance + _NEAR
    ]:
        contrast = (
            f", while {top} averages {means[top]:.1f}%" if means[top] >= chance + _NEAR else ""
        )
        verb = "does" if len(guessing) == 1 else "do"
        sentences.append(
            f"{listed(guessing)} {verb} about as well as guessing ({chance:.1f}%){contrast}."
        )
    sentences.append(
        f"A verdict on each figure needs {claims.ENOUGH_REPEATS} repeats, "
        f"and this study has {results.config['repeats']}."
    )
    return " ".join(sentences)


def _described(results: Results, dataset: str, engine: str, column: tuple, row: int) -> str:
    metric, iterations = column
    where = metric_title(results, engine, metric)
    if iterations:
        where += f", {iterations} iterations"
    means = {
        name: results.runs.cells(dataset, engine, metric, iterations, name)[row].mean()
        for name in SCORES
    }
    scores = ", ".join(f"{SCORES[name].title} {mean:.2f}%" for name, mean in means.items())
    return f"with {where}: {scores}"


def best_k(results: Results, dataset: str, engine: str) -> list[str]:
    """The recommended k (the smallest, if several tie) and what its score is worth."""
    runs, lines = results.runs, []
    columns = list(product(runs.metrics, runs.engines[engine]))
    if runs.fixed_ks:
        means = np.array([runs.cells(dataset, engine, *column).mean(axis=1) for column in columns])
        means = means.T[: len(runs.fixed_ks)].round(9)
        row, place = divmod(int(means.argmax()), len(columns))
        described = _described(results, dataset, engine, columns[place], row)
        lines.append(f"Best k for {engine}: {runs.ks[row]}, {described}.")
        if means.size > 1:
            lines.append(
                f"That is the best of {means.size} cells on the same test rows, "
                "so its score is an optimistic estimate. "
                "For an honest one use --k auto, which chooses k inside each training set."
            )
    for metric, count in columns if "chosen_k" in runs.frame else ():
        chosen = runs.cells(dataset, engine, metric, count, "chosen_k")[-1]
        if not np.isnan(chosen).any():
            spread = f"{chosen.min():.0f} to {chosen.max():.0f}, median {np.median(chosen):g}"
            described = _described(results, dataset, engine, (metric, count), -1)
            lines.append(f"k chosen inside each training set ({spread}), {engine} {described}.")
    return lines
