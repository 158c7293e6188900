"""A study's analysis in the terminal."""

from collections.abc import Iterator

from knnlab.cli.chart import show_chart
from knnlab.cli.grid import show_table
from knnlab.cli.terminal import say
from knnlab.reports import opening, page
from knnlab.reports.analysis import Analysis
from knnlab.reports.document import Table
from knnlab.reports.recommendation import recommendation, shown_cell
from knnlab.reports.tables import scores, summary
from knnlab.reports.tables.by_k import metric_title
from knnlab.stats.statistics import average
from knnlab.study.cell import Cell, Parameters

_MOST_CLASS_ROWS = 24


def _classes(analysis: Analysis, dataset: str, cell: Cell | None = None) -> Iterator[Table]:
    """The table of classes, if accuracy does not tell the story and the table is short."""
    if analysis.runs.leading(dataset) != "accuracy":
        table = scores.per_class(analysis, dataset, cell)
        if table and len(table.rows) <= _MOST_CLASS_ROWS:
            yield table


def _tables(analysis: Analysis) -> Iterator[Table | None]:
    for dataset in () if analysis.has_many_datasets else analysis.datasets:
        if not page.is_one_cell_of_many(analysis):
            yield from page.numbered_tables(analysis, dataset, spread=False, stars=False)
        yield from _classes(analysis, dataset)
        yield from page.score_tables(analysis, dataset)
    if analysis.has_many_datasets:
        yield summary.features_kept(analysis)
        yield summary.score(analysis, spread=False)
        if analysis.across:
            yield summary.win_tie_loss(analysis, analysis.across)
            yield summary.ranks(analysis.across)
    for dataset in page.claimed(analysis):
        yield from page.claim_tables(analysis, dataset)


def show_study(analysis: Analysis) -> None:
    """The question and the engines, then the tables, then the answer."""
    say(opening.title(analysis))
    say()
    say(opening.question(analysis))
    for sentence in opening.engines(analysis):
        say(f"- {sentence}", indent=2)
    say()
    for table in filter(None, _tables(analysis)):
        show_table(table)
    say("Conclusion")
    for paragraph in page.conclusion(analysis):
        say()
        say(paragraph)


def _chart(analysis: Analysis, dataset: str, engine: str, parameters: Parameters) -> None:
    runs, measure, means = analysis.runs, analysis.runs.measure(dataset), {}
    for cell in (Cell(dataset, engine, metric, parameters) for metric in runs.metrics):
        scores = runs.by_k(cell, measure.score.name)[: len(runs.fixed_ks)]
        means[metric_title(analysis, cell)] = average(scores, axis=1)
    title = parameters.after(f"Mean {measure.title} of {engine}")
    if measure.sign < 0:
        title += " (lower is better)"
    show_chart(title, runs.fixed_ks, means, measure)


def show_sweep(analysis: Analysis) -> None:
    runs = analysis.runs
    for dataset in analysis.datasets:
        for table in page.numbered_tables(analysis, dataset, spread=True, stars=False):
            show_table(table)
        for engine in filter(analysis.uses_neighbours, runs.engines):
            for parameters in runs.engines[engine] if len(runs.fixed_ks) > 1 else ():
                _chart(analysis, dataset, engine, parameters)
        shown = {engine: shown_cell(analysis, dataset, engine) for engine in runs.engines}
        for cell in shown.values():
            for table in _classes(analysis, dataset, cell):
                show_table(table)
        show_table(scores.scores(analysis, dataset, shown))
        for line in recommendation(analysis, dataset):
            say(line)
