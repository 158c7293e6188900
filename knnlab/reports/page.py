"""What a report says, and in what order."""

from collections.abc import Iterator

from knnlab.reports import claims, conclusions, tables
from knnlab.reports.document import Block, Heading, Picture, Table
from knnlab.reports.findings import Findings
from knnlab.reports.methods import methods


def claimed(findings: Findings) -> list[str]:
    """The study's datasets that have published figures."""
    return [name for name in findings.results.datasets if name in set(findings.claims["dataset"])]


def summary_tables(findings: Findings, dataset: str) -> Iterator[Table]:
    yield tables.scores(findings.results, dataset)
    if len(findings.results.runs.engines) > 1:
        yield tables.verdicts(findings, dataset)


def claim_tables(findings: Findings, dataset: str) -> Iterator[Table]:
    yield tables.published(findings, dataset, intervals=False)
    if findings.results.config["repeats"] >= claims.ENOUGH_REPEATS:
        yield tables.published(findings, dataset, intervals=True)


def result_tables(findings: Findings, dataset: str, spread: bool, marks: bool) -> Iterator[Table]:
    for number in range(1, len(findings.results.iterations) + 1):
        yield tables.side_by_side(findings, dataset, number, spread, marks)


def page(findings: Findings, pictures: list[Picture]) -> Iterator[Block]:
    results, config = findings.results, findings.results.config
    yield Heading(f"Study: {config['name']}", 1)
    yield Heading("Conclusion")
    yield from (f"Caution: {name} was changed after the study ran." for name in results.edited)
    yield from conclusions.verdicts(findings)
    yield from (conclusions.on_claims(findings, dataset) for dataset in claimed(findings))
    for dataset in results.datasets:
        yield from summary_tables(findings, dataset)
    if claimed(findings):
        yield Heading("Published figures")
        for dataset in claimed(findings):
            yield from claim_tables(findings, dataset)
    yield Heading("Tables")
    for dataset in results.datasets:
        yield from result_tables(findings, dataset, config["spread"], config["marks"])
        if "features" in results.frames:
            yield tables.features(results, dataset)
    yield Heading("Figures")
    yield from pictures
    yield Heading("Methods")
    yield from methods(results)
