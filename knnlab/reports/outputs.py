"""Every file that is derived from a study's results."""

from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from knnlab.escape import file_name
from knnlab.reports import latex, opening, writers
from knnlab.reports.analysis import Analysis
from knnlab.reports.document import Table
from knnlab.reports.figures import pictures
from knnlab.reports.page import Page
from knnlab.reports.stored import csv_bytes
from knnlab.reports.tables import by_k, summary

Texts = Iterator[tuple[str, str]]  # a path within the result folder, and the file's content
_PAPER_LAYOUT = {"md": writers.table_markdown, "csv": writers.table_csv, "tex": latex.tabular}


def _paper_layout(analysis: Analysis, dataset: str, folder: str) -> Texts:
    for number, parameters in enumerate(analysis.config.tables, 1):
        for engine in analysis.runs.engines_at(parameters):
            table = by_k.paper_layout(analysis, dataset, engine, number)
            for suffix, write in _PAPER_LAYOUT.items():
                yield f"{folder}{file_name(engine)}/table-{number}.{suffix}", write(table)


def _in_each_format(table: Table, folder: str) -> Texts:
    path = f"{folder}tables/{table.name}"
    yield f"{path}.csv", writers.table_csv(table)
    yield f"{path}.md", writers.page_markdown([table])
    yield f"{path}.tex", latex.floating(table, folder)


def _tables(page: Page, folders: dict[str, str]) -> Texts:
    analysis = page.analysis
    for table in filter(None, [*page.standard, summary.time(analysis)]):
        yield from _in_each_format(table, "")
    for dataset, tables in page.tables.items():
        yield from _paper_layout(analysis, dataset, folders[dataset])
        for table in *tables.scores, *tables.published, *tables.details:
            yield from _in_each_format(table, folders[dataset])


def _of_each_metric(analysis: Analysis, rows_of: Callable[[Analysis], Any]) -> pd.DataFrame:
    """The rows of every headline that has any, each with its metric and k."""
    frames = []
    for own in analysis.headlines:
        if (rows := rows_of(own)) is not None:
            runs = own.runs
            is_one = len(runs.metrics) == len(runs.ks) == 1 and any(
                map(own.uses_neighbours, runs.engines)
            )
            frames.append(rows.assign(metric=runs.metrics[0], k=runs.ks[0]) if is_one else rows)
    return pd.concat(frames) if frames else pd.DataFrame()


def derived_files(analysis: Analysis) -> Iterator[tuple[str, bytes]]:
    several = len(analysis.datasets) > 1
    folders = {name: f"{file_name(name)}/" if several else "" for name in analysis.datasets}
    yield "comparisons.csv", csv_bytes(analysis.by_cell)
    yield "overall.csv", csv_bytes(_of_each_metric(analysis, lambda own: own.overall))
    if len(analysis.claims):
        yield "claims.csv", csv_bytes(analysis.claims)
    if len(across := _of_each_metric(analysis, lambda own: own.across and own.across.frame)):
        yield "across-datasets.csv", csv_bytes(across)

    page, drawn = Page(analysis), pictures(analysis, folders)
    for picture in drawn:
        yield f"{picture.path}.png", picture.png
        yield f"{picture.path}.pdf", picture.pdf
    for name, text in _tables(page, folders):
        yield name, text.encode(errors="backslashreplace")
    blocks = list(page.blocks(drawn))
    yield "report.md", writers.page_markdown(blocks).encode()
    yield "report.html", writers.page_html(opening.title(analysis), blocks).encode()
