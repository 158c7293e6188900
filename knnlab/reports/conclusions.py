"""What a study shows, in sentences. Every one is computed."""

from itertools import product

import numpy as np

from knnlab.errors import counted, joined, listed
from knnlab.reports import claims, comparisons
from knnlab.reports.across import p_clause
from knnlab.reports.findings import Findings
from knnlab.reports.results import Results
from knnlab.reports.tables import metric_title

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
        return f"{engine} ({findings.results.overall(dataset, engine).mean():.1f}%)"

    baseline = findings.results.config["baseline"]
    mean = findings.results.overall(dataset, baseline).mean()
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
    counts = {tuple(sorted(counts)) for counts in results.engines.values() if counts != [0]}
    sizes = {
        "values of k": len(results.ks),
        "metrics": len(results.metrics),
        "iteration counts": max(map(len, counts), default=1),
    }
    varied = [name for name, size in sizes.items() if size > 1]
    text = (
        f"Accuracies here are averaged over all {joined(varied)}; the tables give each cell."
        * bool(varied)
    )
    if len(counts) > 1 and results.engines[results.config["baseline"]] != [0]:
        text += (
            " Gaps are taken at the iteration counts shared with the baseline, if there are any."
        )
    return [text.strip()] if text else []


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
        return (
            f"Of {figures}, within reach are: "
            f"{listed((f'{n} for {engine}' for engine, n in best.items()), 6)}."
        )

    gaps = rows["difference"].abs()
    gaps = gaps.mask((rows["relation"] == "at_least") & (rows["difference"] > 0), 0)
    gaps = gaps.mask((rows["relation"] == "at_most") & (rows["difference"] < 0), 0)
    near = (gaps <= _NEAR).groupby(rows["engine"], sort=False).sum()
    closest = gaps.groupby(rows["engine"], sort=False).mean().idxmin()
    sentences = [
        f"{closest} {'comes closest, with' if len(near) > 1 else 'has'} {near[closest]} of "
        f"{figures} met or within {_NEAR} points."
    ]
    summary = results.datasets[dataset]
    chance = 100 * max(summary["class_counts"].values()) / summary["rows"]
    means = {engine: results.overall(dataset, engine).mean() for engine in near.index}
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


def best_k(results: Results, dataset: str, engine: str) -> list[str]:
    """The recommended k (the smallest, if several tie) and what its score is worth."""
    fixed = [row for row, k in enumerate(results.ks) if k]
    columns = list(product(results.metrics, results.engines[engine]))

    def described(column: tuple[str, int], row: int) -> str:
        accuracy, balanced, f1 = (
            results.cells(dataset, engine, *column, measure)[row].mean()
            for measure in ("accuracy", "balanced_accuracy", "macro_f1")
        )
        metric = metric_title(results, engine, column[0])
        where = metric + (f", {column[1]} iterations" if column[1] else "")
        return (
            f"with {where}: accuracy {accuracy:.2f}%, balanced accuracy {balanced:.2f}%, "
            f"macro-F1 {f1:.2f}%"
        )

    lines = []
    if fixed:
        means = np.array(
            [results.cells(dataset, engine, *column)[fixed].mean(axis=1) for column in columns]
        )
        row, column = np.unravel_index(means.T.round(9).argmax(), means.T.shape)
        lines.append(
            f"Best k for {engine}: {results.ks[row]}, {described(columns[column], int(row))}."
        )
        if means.size > 1:
            lines.append(
                f"That is the best of {means.size} cells on the same test rows, "
                "so its score is an optimistic "
                "estimate. For an honest one use --k auto, "
                "which chooses k inside each training set."
            )
    if 0 in results.ks and "chosen_k" in results.frames["runs"]:
        for setting in columns:
            chosen = results.cells(dataset, engine, *setting, "chosen_k")[-1]
            if not np.isnan(chosen).any():
                lines.append(
                    f"k chosen inside each training set ({chosen.min():.0f} to "
                    f"{chosen.max():.0f}, median "
                    f"{np.median(chosen):g}), {engine} {described(setting, -1)}."
                )
    return lines
