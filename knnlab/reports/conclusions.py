"""What a study shows, in sentences. Every one is computed."""

from itertools import product

import numpy as np

from knnlab.errors import counted, listed
from knnlab.reports import claims, comparisons
from knnlab.reports.across import p_clause
from knnlab.reports.findings import Findings
from knnlab.reports.results import Results

_NEAR = 5  # points


def _against_baseline(findings: Findings, dataset: str) -> str:
    results = findings.results
    baseline = results.config["baseline"]
    sentences = [
        f"On {dataset}, {baseline} averages "
        f"{results.overall(dataset, baseline).mean():.1f}% accuracy."
    ]
    for row in findings.overall[findings.overall["dataset"] == dataset].itertuples():
        engine = f"{row.engine} ({results.overall(dataset, row.engine).mean():.1f}%)"
        if row.verdict in (comparisons.BETTER, comparisons.WORSE):
            sentences.append(
                f"{engine} is {row.verdict} by {abs(row.difference):.1f} points "
                f"({p_clause(row.p_holm)})."
            )
        else:
            sentences.append(f"For {engine}: {row.verdict.replace(':', ', so')}.")
    return " ".join(sentences)


def verdicts(findings: Findings) -> list[str]:
    """A paragraph for each dataset, after one on all of them together."""
    across = [findings.across.sentence] if findings.across else []
    return across + [_against_baseline(findings, dataset) for dataset in findings.results.datasets]


def on_claims(findings: Findings, dataset: str) -> str:
    results, rows = findings.results, findings.claims
    rows = rows[(rows["dataset"] == dataset) & (rows["verdict"] != claims.NOT_RUN)]
    if rows.empty:
        return "This study covers none of the published figures."
    total = rows["figure"].nunique()
    figures = f"the {counted(total, 'published figure')}"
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
        f"{closest} comes closest, with {near[closest]} of {figures} met or within {_NEAR} points."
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
        metric = "the signed sum" if results.is_signed(engine, column[0]) else column[0].title()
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
