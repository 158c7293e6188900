"""How every report begins: the question, a short answer, the data and the engines."""

import numpy as np

from knnlab.errors import counted, joined, listed
from knnlab.reports import conclusions
from knnlab.reports.analysis import Analysis
from knnlab.reports.methods import for_each, what_was_measured
from knnlab.reports.recommendation import best_cell
from knnlab.reports.results import Results
from knnlab.stats import comparisons

_MOST_NAMED = 4
_IN_SHORT = {
    comparisons.BETTER: "better",
    comparisons.EQUAL: "as good",
    comparisons.IDENTICAL: "as good",
    comparisons.WORSE: "worse",
}
_UNSETTLED = "not clearly better or worse"


def paragraphs(results: Results, key: str) -> list[str]:
    """The config's own text under a key, with a paragraph for each line."""
    return [line.strip() for line in results.config.get(key, "").splitlines() if line.strip()]


def title(results: Results) -> str:
    return " ".join(paragraphs(results, "title")) or f"Study: {results.config['name']}"


def _few(names: list[str], plural: str) -> str:
    return joined(names) if len(names) <= _MOST_NAMED else f"{len(names)} {plural}"


def question(analysis: Analysis) -> str:
    results, runs = analysis.results, analysis.results.runs
    datasets = _few(list(results.datasets), "datasets")
    task = f"on {datasets}"
    if len(results.datasets) == 1:
        task = f"at predicting '{results.datasets[datasets]['label']}' in {datasets}"
    rivals = [engine for engine in runs.engines if engine != runs.baseline]
    if rivals:
        verb = "does" if len(rivals) == 1 else "do"
        text = f"How {verb} {_few(rivals, 'engines')} compare with {runs.baseline} {task}?"
    else:
        text = f"How good is {runs.baseline} {task}?"
    if len(analysis.claims):
        text += f" Do we get the values published in {results.manifest['claims']['source']}?"
    return text


def _verdicts_in_short(analysis: Analysis, dataset: str) -> str:
    runs = analysis.results.runs
    measure = runs.measure(dataset)
    kinds: dict[str, list[str]] = {kind: [] for kind in [*_IN_SHORT.values(), _UNSETTLED]}
    for engine, verdict in analysis.overall[["engine", "verdict"]].to_numpy():
        mean = measure.amount(runs.mean(dataset, engine, measure.score.name))
        kinds[_IN_SHORT.get(verdict, _UNSETTLED)].append(f"{engine} ({mean})")
    clauses = [
        f"{_few(engines, 'engines')} {'is' if len(engines) == 1 else 'are'} {kind}"
        for kind, engines in kinds.items()
        if engines
    ]
    return "; ".join(clauses)


def answer(analysis: Analysis) -> str:
    """The conclusion in a sentence or two."""
    results, runs = analysis.results, analysis.results.runs
    if analysis.across:
        return analysis.across.headline
    if len(results.datasets) > 1:
        return conclusions.on_all_datasets(analysis)
    (dataset,) = results.datasets
    measure = runs.measure(dataset)
    text = f"{runs.baseline} has a mean {measure.score.title} of {measure.amount(measure.baseline)}"
    if not np.isnan(guess := results.guess(dataset, measure.score.name)):
        text += f", against {measure.amount(guess)} by {results.guessing(dataset)}"
    text += " (lower is better)." if measure.sign < 0 else "."
    if len(runs.engines) > 1:
        text += f" Compared with it, {_verdicts_in_short(analysis, dataset)}."
    elif len(runs.fixed_ks) > 1 and (best := best_cell(results, dataset, runs.baseline)):
        text += f" It did best with k = {best.k}."
    if (tally := conclusions.published_tally(analysis, dataset)) is not None:
        text += f" {tally.index[0]} comes closest to the published values."
    return text


def _shape(summary: dict) -> str:
    shape = f"{counted(summary['rows'], 'row')} of {counted(summary['features'], 'feature')}"
    if summary["class_counts"]:
        return f"{shape}, in {counted(len(summary['class_counts']), 'class', 'classes')}"
    return f"{shape}, with a number to predict"


def _span(summaries: list[dict], key: str) -> str:
    least, most = min(own[key] for own in summaries), max(own[key] for own in summaries)
    return f"{least:,} {key}" if least == most else f"{least:,} to {most:,} {key}"


def data(results: Results) -> str:
    """The datasets, and what one must know of their splits to believe a score."""
    summaries = list(results.datasets.values())
    if results.has_many_datasets:
        sizes = f"{_span(summaries, 'rows')} and {_span(summaries, 'features')}"
        sentences = [f"The {len(summaries)} datasets ({listed(results.datasets, 3)}) have {sizes}."]
    else:
        sentences = [f"{summary['name']} has {_shape(summary)}." for summary in summaries]
    protocols = for_each({summary["name"]: summary["protocol"] for summary in summaries})
    sentences.append(f"Engines are scored on rows that they did not learn from, in {protocols}.")
    sentences += what_was_measured(results)
    if len(summaries) == 1 and summaries[0]["copies"]:
        sentences.append(summaries[0]["copies"])
    return " ".join(sentences)


def engines(results: Results) -> list[str]:
    return [f"{name} is {engine['about']}." for name, engine in results.manifest["engines"].items()]
