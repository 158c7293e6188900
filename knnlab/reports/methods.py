"""A methods section, from the manifest."""

import numpy as np

from knnlab.data.order import TESTED_BLOCKS
from knnlab.data.summary import one_line
from knnlab.errors import joined
from knnlab.options.values import AUTO
from knnlab.reports.analysis import Analysis
from knnlab.reports.tables.scores import averaged_over
from knnlab.stats.runs import Runs

_SCALED = {
    "none": "Features were not scaled.",
    "minmax": "Numeric features were scaled to [0, 1] by the training rows' minimum and maximum.",
    "standard": (
        "Numeric features were standardised by the training rows' mean and standard deviation."
    ),
}
_RESAMPLED = (
    "the corrected resampled t-test (Nadeau and Bengio, 2003) "
    "with its term for overlapping splits doubled"
)
_JACKKNIFE = "a paired jackknife t-test over the rows of the test file"
_OVER_TIME = (
    f"a paired jackknife t-test over up to {TESTED_BLOCKS} stretches of the tested time, "
    "with its variance doubled"
)
_ADJUSTED = (
    "Holm's method adjusted p-values and 95% intervals for the engines compared on each dataset, "
    "overall and in each cell."
)
_WITHIN_CELLS = "The overall comparison took its variance from within cells."
_WILCOXON = "Wilcoxon's signed-rank test"
_FRIEDMAN = f"Friedman's test, then pair by pair by {_WILCOXON} with Holm's adjustment"


def _ks(ks: list) -> str:
    fixed, parts = [k for k in ks if k != AUTO], []
    if len(fixed) > 2 and fixed[-1] - fixed[0] == len(fixed) - 1:
        parts.append(f"k = {fixed[0]} to {fixed[-1]}")
    elif fixed:
        parts.append(f"k = {joined(fixed)}")
    if AUTO in ks:
        parts.append("k chosen inside each training set")
    return " and ".join(parts)


def for_each(words: dict[str, str]) -> str:
    """What holds for each dataset, naming the datasets only if they differ in it."""
    datasets: dict[str, list[str]] = {}
    for dataset, text in words.items():
        datasets.setdefault(text, []).append(dataset)
    if len(datasets) == 1:
        return next(iter(datasets))
    return "; ".join(f"{text} for {joined(names)}" for text, names in datasets.items())


def what_was_measured(analysis: Analysis) -> list[str]:
    config = analysis.config
    if not any(map(analysis.uses_neighbours, analysis.manifest.engines)):
        return []
    metrics = joined(metric.title() for metric in config.metric)
    metrics = metrics.replace("Minkowski", f"Minkowski (p = {config.p:g})")
    return [f"We measured {metrics} distance with {_ks(config.k)}."]


def data_and_splits(analysis: Analysis) -> list[str]:
    """The sentences that need nothing but the manifest."""
    config, summaries = analysis.config, analysis.datasets.values()
    protocols = for_each({summary.name: summary.protocol for summary in summaries})
    sentences = [
        f"We ran {protocols} (seed {config.seed}), with the same splits for every engine.",
        _SCALED[config.scale],
    ]
    if any(summary.missing_values.keys() - set(summary.categorical) for summary in summaries):
        sentences.append("Missing numbers became the training median.")
    if any(summary.categorical for summary in summaries):
        exception = ", except under Hamming distance" if "hamming" in config.metric else ""
        sentences.append(f"Categorical features were one-hot encoded{exception}.")
    if unchecked := [summary.name for summary in summaries if not summary.leak_check]:
        sentences.append(f"The leak check was turned off for {joined(unchecked)}.")
    return sentences + what_was_measured(analysis)


def _engines(analysis: Analysis) -> list[str]:
    """What each engine is, and then what they did. A step that several took is stated once."""
    engines = analysis.manifest.engines
    takers: dict[tuple[str, tuple[str, ...]], list[str]] = {}
    for name, engine in engines.items():
        for step, datasets in engine.steps.items():
            takers.setdefault((step, tuple(datasets)), []).append(name)
    sentences = [engine.method for engine in engines.values()]
    for (step, on), names in takers.items():
        where = "" if len(on) == len(analysis.datasets) else f"On {joined(on)}, "
        who = joined(names)
        if len(names) == len(engines) > 2:
            who = "every engine" if where else "Every engine"
        sentences.append(f"{where}{who} {step}.")
    return sentences


def _test(runs: Runs, dataset: str) -> str:
    if runs.goes_forward(dataset):
        return _OVER_TIME
    if runs.has_fixed_test(dataset):
        return _JACKKNIFE
    pooled = ", on the folds' jackknife pseudo-values" if runs.pooled_folds(dataset) > 1 else ""
    grouped = (
        ", with degrees of freedom limited by the number of groups"
        if runs.groups(dataset) < np.inf
        else ""
    )
    return _RESAMPLED + pooled + grouped


def _comparisons(analysis: Analysis) -> list[str]:
    runs = analysis.runs
    scores = for_each({d: runs.measure(d).score.title for d in runs.datasets})
    sentences = [f"The leading score was {scores}."]
    if settings := [own.setting for own in analysis.headlines if own.setting]:
        sentences.append(f"Overall results are for {', and for '.join(settings)}.")
    if len(runs.engines) > 1:
        tests = {dataset: _test(runs, dataset) for dataset in runs.datasets}
        sentences += [
            f"Engines were compared with {runs.baseline} by {for_each(tests)}.",
            _ADJUSTED,
        ]
        if averaged_over(analysis.headlines[0].runs):
            sentences.append(_WITHIN_CELLS)
        if len(runs.datasets) > 1:
            test = _FRIEDMAN if len(runs.engines) > 2 else _WILCOXON
            if analysis.manifest.names_baseline and len(runs.engines) > 2:
                test = f"{_WILCOXON} against {runs.baseline}, with Holm's adjustment"
            sentences.append(f"Across datasets they were compared by {test}.")
    return sentences


def about_datasets(analysis: Analysis) -> list[str]:
    return [
        f"{one_line(summary)} {summary.copies}".strip() for summary in analysis.datasets.values()
    ]


def methods(analysis: Analysis) -> list[str]:
    sentences = data_and_splits(analysis)
    sentences += _engines(analysis)
    sentences += _comparisons(analysis)
    sentences.append(f"The software was knnlab {analysis.manifest.versions['knnlab']}.")
    return [" ".join(sentences), *about_datasets(analysis)]
