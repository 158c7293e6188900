"""A study's findings in the terminal."""

from collections.abc import Iterator

from knnlab.cli.chart import show_chart
from knnlab.cli.grid import show_blocks, show_table
from knnlab.cli.terminal import say
from knnlab.reports import conclusions, page
from knnlab.reports.document import Table
from knnlab.reports.findings import Findings
from knnlab.reports.recommendation import best_cell, recommendation
from knnlab.reports.results import Results
from knnlab.reports.statistics import average
from knnlab.reports.tables import scores, summary
from knnlab.reports.tables.by_k import metric_title

_MOST_CLASS_ROWS = 24


def _classes(results: Results, dataset: str, **cell: object) -> Iterator[Table]:
    """The table of classes, if accuracy does not tell the story and the table is short."""
    if results.runs.leading(dataset) != "accuracy":
        table = scores.per_class(results, dataset, **cell)
        if table and len(table.rows) <= _MOST_CLASS_ROWS:
            yield table


def _tables(findings: Findings) -> Iterator[Table | None]:
    results = findings.results
    for dataset in () if results.has_many_datasets else results.datasets:
        yield from page.numbered_tables(findings, dataset, spread=False, marks=False)
        yield from _classes(results, dataset)
        yield from page.score_tables(findings, dataset)
    if results.has_many_datasets:
        yield summary.features_kept(results)
        yield summary.score(results, spread=False)
        if findings.across:
            yield summary.win_tie_loss(findings, findings.across)
            yield summary.ranks(findings.across)
    for dataset in page.claimed(findings):
        yield from page.claim_tables(findings, dataset)


def study_blocks(findings: Findings) -> list[Table | str]:
    blocks: list[Table | str] = [table for table in _tables(findings) if table]
    for number, paragraph in enumerate(page.conclusion(findings)):
        blocks += ["", paragraph] if number else [paragraph]
    return blocks


def show_study(findings: Findings) -> None:
    show_blocks(study_blocks(findings))


def _chart(results: Results, dataset: str, engine: str, iterations: int | None) -> None:
    runs, measure, means = results.runs, results.runs.measure(dataset), {}
    for metric in runs.metrics:
        cells = runs.cells(dataset, engine, metric, iterations, measure.score.name)
        means[metric_title(results, engine, metric)] = average(cells[: len(runs.fixed_ks)], axis=1)
    title = f"Mean {measure.title} of {engine}"
    if iterations:
        title += f", {iterations} iterations"
    if measure.sign < 0:
        title += " (lower is better)"
    show_chart(title, runs.fixed_ks, means, measure)


def show_sweep(findings: Findings) -> None:
    results, runs = findings.results, findings.results.runs
    for dataset in results.datasets:
        for table in page.numbered_tables(findings, dataset, spread=True, marks=False):
            show_table(table)
        for engine, counts in runs.engines.items():
            best = best_cell(results, dataset, engine)
            for iterations in counts if best and len(runs.fixed_ks) > 1 else ():
                _chart(results, dataset, engine, iterations)
            for table in _classes(results, dataset, engine=engine, **(best or {})):
                show_table(table)
            for line in recommendation(results, dataset, engine):
                say(line)
        for line in conclusions.on_splits(results.datasets[dataset]):
            say(line)
