"""A study's analysis in the terminal."""

from collections.abc import Iterable, Iterator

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


def _classes(analysis: Analysis, dataset: str, tables: Iterable[Table | None]) -> Iterator[Table]:
    """The tables of classes, if accuracy does not tell the story and they are short."""
    if analysis.runs.leading(dataset) != "accuracy":
        yield from (table for table in tables if table and len(table.rows) <= _MOST_CLASS_ROWS)


def _tables(analysis: Analysis) -> Iterator[Table | None]:
    for dataset in () if analysis.has_many_datasets else analysis.datasets:
        if not page.is_one_cell_of_many(analysis):
            yield from page.numbered_tables(analysis, dataset, spread=False, stars=False)
        yield from _classes(analysis, dataset, page.class_tables(analysis, dataset))
        yield from page.score_tables(analysis, dataset)
    for own in analysis.headlines if analysis.has_many_datasets else ():
        tables = [summary.features_kept(own), summary.score(own, spread=False)]
        if own.across:
            tables += [summary.win_tie_loss(own, own.across), summary.ranks(own.across)]
        yield from map(own.titled, filter(None, tables))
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
        per_class = (scores.per_class(analysis, dataset, cell) for cell in shown.values())
        for table in _classes(analysis, dataset, per_class):
            show_table(table)
        show_table(scores.scores(analysis, dataset, shown))
        for line in recommendation(analysis, dataset):
            say(line)
