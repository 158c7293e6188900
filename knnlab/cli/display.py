"""A study's findings in the terminal."""

from knnlab.cli.chart import show_chart
from knnlab.cli.grid import show_table
from knnlab.cli.terminal import say
from knnlab.reports import conclusions, page
from knnlab.reports.findings import Findings
from knnlab.reports.tables import metric_title


def show_study(findings: Findings) -> None:
    for dataset in findings.results.datasets:
        for table in (
            *page.result_tables(findings, dataset, False, False),
            *page.summary_tables(findings, dataset),
        ):
            show_table(table)
    if findings.across:
        say(findings.across.sentence)
    for dataset in page.claimed(findings):
        for table in page.claim_tables(findings, dataset):
            show_table(table)
        say(conclusions.on_claims(findings, dataset))


def show_sweep(findings: Findings) -> None:
    results = findings.results
    (dataset,), ks = results.datasets, [k for k in results.ks if k]
    for table in page.result_tables(findings, dataset, True, False):
        show_table(table)
    for engine, counts in results.engines.items():
        for iterations in counts if len(ks) > 1 else ():
            say(f"Mean accuracy (%) of {engine}" + f", {iterations} iterations" * bool(iterations))
            means = {
                metric_title(results, engine, metric): results.cells(
                    dataset, engine, metric, iterations
                )[: len(ks)].mean(axis=1)
                for metric in results.metrics
            }
            show_chart(ks, means)
        for line in conclusions.best_k(results, dataset, engine):
            say(line)
