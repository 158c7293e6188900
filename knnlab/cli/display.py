"""A study's analysis in the terminal."""

from collections.abc import Iterator

from knnlab.cli.chart import show_chart
from knnlab.cli.grid import show_blocks, show_table
from knnlab.cli.terminal import say
from knnlab.reports import opening, page
from knnlab.reports.analysis import Analysis
from knnlab.reports.document import Table
from knnlab.reports.recommendation import recommendation, shown_cell
from knnlab.reports.results import Results
from knnlab.reports.tables import scores, summary
from knnlab.reports.tables.by_k import metric_title
from knnlab.stats.statistics import average

_MOST_CLASS_ROWS = 24


def _classes(results: Results, dataset: str, **cell: object) -> Iterator[Table]:
    """The table of classes, if accuracy does not tell the story and the table is short."""
    if results.runs.leading(dataset) != "accuracy":
        table = scores.per_class(results, dataset, **cell)
        if table and len(table.rows) <= _MOST_CLASS_ROWS:
            yield table


def _tables(analysis: Analysis) -> Iterator[Table | None]:
    results = analysis.results
    for dataset in () if results.has_many_datasets else results.datasets:
        if not page.is_one_cell_of_many(analysis):
            yield from page.numbered_tables(analysis, dataset, spread=False, marks=False)
        yield from _classes(results, dataset)
        yield from page.score_tables(analysis, dataset)
    if results.has_many_datasets:
        yield summary.features_kept(results)
        yield summary.score(results, spread=False)
        if analysis.across:
            yield summary.win_tie_loss(analysis, analysis.across)
            yield summary.ranks(analysis.across)
    for dataset in page.claimed(analysis):
        yield from page.claim_tables(analysis, dataset)


def study_blocks(analysis: Analysis) -> list[Table | str]:
    """The question and the engines, then the tables, then the answer. "" is a blank line."""
    results = analysis.results
    blocks: list[Table | str] = [opening.title(results), "", opening.question(analysis)]
    blocks += [*(f"- {sentence}" for sentence in opening.engines(results)), ""]
    blocks += [*filter(None, _tables(analysis)), "Conclusion"]
    for paragraph in page.conclusion(analysis):
        blocks += ["", paragraph]
    return blocks


def show_study(analysis: Analysis) -> None:
    show_blocks(study_blocks(analysis))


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


def show_sweep(analysis: Analysis) -> None:
    results, runs = analysis.results, analysis.results.runs
    for dataset in results.datasets:
        for table in page.numbered_tables(analysis, dataset, spread=True, marks=False):
            show_table(table)
        for engine in filter(results.uses_neighbours, runs.engines):
            for iterations in runs.engines[engine] if len(runs.fixed_ks) > 1 else ():
                _chart(results, dataset, engine, iterations)
        shown = {engine: shown_cell(results, dataset, engine) for engine in runs.engines}
        for engine, cell in shown.items():
            for table in _classes(results, dataset, engine=engine, **cell._asdict()):
                show_table(table)
        show_table(scores.scores(results, dataset, shown))
        for line in recommendation(results, dataset):
            say(line)
