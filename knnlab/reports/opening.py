"""How every report begins: the question, a short answer, the data and the engines."""

import numpy as np

from knnlab.data.summary import Summary
from knnlab.errors import counted, joined, listed
from knnlab.reports import conclusions
from knnlab.reports.analysis import Analysis
from knnlab.reports.methods import for_each, what_was_measured
from knnlab.stats import comparisons

_MOST_NAMED = 4
_IN_SHORT = {
    comparisons.BETTER: "better",
    comparisons.EQUAL: "as good",
    comparisons.IDENTICAL: "as good",
    comparisons.WORSE: "worse",
}
_UNSETTLED = "not clearly better or worse"


def paragraphs(text: str) -> list[str]:
    """The config's own text, with a paragraph for each line."""
    return [line.strip() for line in text.splitlines() if line.strip()]


def title(analysis: Analysis) -> str:
    return " ".join(paragraphs(analysis.config.title)) or f"Study: {analysis.config.name}"


def _few(names: list[str], plural: str) -> str:
    return joined(names) if len(names) <= _MOST_NAMED else f"{len(names)} {plural}"


def question(analysis: Analysis) -> str:
    runs = analysis.runs
    datasets = _few(list(analysis.datasets), "datasets")
    task = f"on {datasets}"
    if len(analysis.datasets) == 1:
        task = f"at predicting '{analysis.datasets[datasets].label}' in {datasets}"
    rivals = runs.rivals
    if rivals:
        verb = "does" if len(rivals) == 1 else "do"
        text = f"How {verb} {_few(rivals, 'engines')} compare with {runs.baseline} {task}?"
    else:
        text = f"How good is {runs.baseline} {task}?"
    if analysis.manifest.claims:
        text += f" Do we get the values published in {analysis.manifest.claims.source}?"
    return text


def _verdicts_in_short(analysis: Analysis, dataset: str) -> str:
    runs = analysis.runs
    measure = runs.measure(dataset)
    kinds: dict[str, list[str]] = {kind: [] for kind in [*_IN_SHORT.values(), _UNSETTLED]}
    for engine, verdict in analysis.overall[["engine", "verdict"]].to_numpy():
        mean = measure.amount(runs.mean(dataset, engine))
        kinds[_IN_SHORT.get(verdict, _UNSETTLED)].append(f"{engine} ({mean})")
    clauses = [
        f"{_few(engines, 'engines')} {'is' if len(engines) == 1 else 'are'} {kind}"
        for kind, engines in kinds.items()
        if engines
    ]
    return "; ".join(clauses)


def answer(analysis: Analysis) -> str:
    """The conclusion in a sentence or two for each metric."""
    text = " ".join(own.introduced(_in_short(own)) for own in analysis.headlines)
    dataset, *others = analysis.datasets
    if not others and (tally := conclusions.published_tally(analysis, dataset)) is not None:
        text += f" {tally.index[0]} comes closest to the published values."
    return text


def _in_short(analysis: Analysis) -> str:
    runs = analysis.runs
    if analysis.across:
        return analysis.across.headline
    if len(analysis.datasets) > 1:
        return conclusions.on_all_datasets(analysis)
    (dataset,) = analysis.datasets
    measure = runs.measure(dataset)
    text = f"{runs.baseline} has a mean {measure.score.title} of {measure.amount(measure.baseline)}"
    if not np.isnan(guess := analysis.guess(dataset)):
        text += f", against {measure.amount(guess)} by {analysis.guessing(dataset)}"
    text += " (lower is better)." if measure.sign < 0 else "."
    if len(runs.engines) > 1:
        text += f" Compared with it, {_verdicts_in_short(analysis, dataset)}."
    return text


def _shape(summary: Summary) -> str:
    shape = f"{counted(summary.rows, 'row')} of {counted(summary.features, 'feature')}"
    if summary.class_counts:
        return f"{shape}, in {counted(len(summary.class_counts), 'class', 'classes')}"
    return f"{shape}, with a number to predict"


def _span(counts: list[int]) -> str:
    return f"{min(counts):,} to {max(counts):,}" if len(set(counts)) > 1 else f"{counts[0]:,}"


def data(analysis: Analysis) -> str:
    """The datasets, and what one must know of their splits to believe a score."""
    summaries = list(analysis.datasets.values())
    if analysis.has_many_datasets:
        rows, features = [own.rows for own in summaries], [own.features for own in summaries]
        sizes = f"{_span(rows)} rows and {_span(features)} features"
        sentences = [
            f"The {len(summaries)} datasets ({listed(analysis.datasets, 3)}) have {sizes}."
        ]
    else:
        sentences = [f"{summary.name} has {_shape(summary)}." for summary in summaries]
    protocols = for_each({summary.name: summary.protocol for summary in summaries})
    sentences.append(f"Engines are scored on rows that they did not learn from, in {protocols}.")
    sentences += what_was_measured(analysis)
    if len(summaries) == 1 and summaries[0].copies:
        sentences.append(summaries[0].copies)
    return " ".join(sentences)


def engines(analysis: Analysis) -> list[str]:
    return [f"{name} is {engine.about}." for name, engine in analysis.manifest.engines.items()]
