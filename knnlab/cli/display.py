"""A study's findings in the terminal."""

from knnlab.cli.chart import show_chart
from knnlab.cli.grid import show_table
from knnlab.cli.terminal import say
from knnlab.reports import conclusions, page
from knnlab.reports.findings import Findings
from knnlab.reports.tables import metric_title


def show_study(findings: Findings) -> None:
    for dataset in findings.results.datasets:
        for table in page.result_tables(findings, dataset, spread=False, marks=False):
            show_table(table)
        for table in page.summary_tables(findings, dataset):
            show_table(table)
    if findings.across:
        say(findings.across.sentence)
    for dataset in page.claimed(findings):
        for table in page.claim_tables(findings, dataset):
            show_table(table)
        say(conclusions.on_claims(findings, dataset))


def show_sweep(findings: Findings) -> None:
    results = findings.results
    (dataset,), ks = results.datasets, results.runs.fixed_ks
    for table in page.result_tables(findings, dataset, spread=True, marks=False):
        show_table(table)
    for engine, counts in results.runs.engines.items():
        for iterations in counts if len(ks) > 1 else ():
            title = f"Mean accuracy (%) of {engine}"
            say(f"{title}, {iterations} iterations" if iterations else title)
            means = {}
            for metric in results.runs.metrics:
                scores = results.runs.cells(dataset, engine, metric, iterations)[: len(ks)]
                means[metric_title(results, engine, metric)] = scores.mean(axis=1)
            show_chart(ks, means)
        for line in conclusions.best_k(results, dataset, engine):
            say(line)
