"""Every file that is derived from a study's results."""

from collections.abc import Iterator

from knnlab.escape import file_name
from knnlab.reports import tables, writers
from knnlab.reports.figures import pictures
from knnlab.reports.findings import Findings
from knnlab.reports.page import page, result_tables
from knnlab.reports.results import csv_bytes

_FORMATS = {"md": writers.table_markdown, "csv": writers.table_csv, "tex": writers.table_latex}


def _tables(findings: Findings, dataset: str, folder: str) -> Iterator[tuple[str, str]]:
    results = findings.results
    for number, iterations in enumerate(results.iterations, 1):
        for engine in results.runs.engines_at(iterations):
            table = tables.paper_layout(results, dataset, engine, number)
            for suffix, write in _FORMATS.items():
                yield f"{folder}{file_name(engine)}/table-{number}.{suffix}", write(table)
    together = result_tables(findings, dataset, results.config["spread"], results.config["marks"])
    for number, table in enumerate(together, 1):
        yield f"{folder}tables/side-by-side-{number}.tex", writers.table_latex(table)


def derived_files(findings: Findings) -> Iterator[tuple[str, bytes]]:
    results = findings.results
    several = len(results.datasets) > 1
    folders = {name: f"{file_name(name)}/" if several else "" for name in results.datasets}
    yield "comparisons.csv", csv_bytes(findings.by_cell)
    yield "overall.csv", csv_bytes(findings.overall)
    if len(findings.claims):
        yield "claims.csv", csv_bytes(findings.claims)
    if findings.across:
        yield "across-datasets.csv", csv_bytes(findings.across.frame)

    drawn = pictures(findings, folders)
    for picture in drawn:
        yield f"{picture.path}.png", picture.png
        yield f"{picture.path}.pdf", picture.pdf
    blocks = list(page(findings, drawn))
    texts = [
        file for dataset, folder in folders.items() for file in _tables(findings, dataset, folder)
    ]
    texts.append(("report.md", writers.page_markdown(blocks)))
    texts.append(("report.html", writers.page_html(results.config["name"], blocks)))
    yield from ((name, text.encode()) for name, text in texts)
