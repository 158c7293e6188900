"""A methods section, from the manifest."""

from knnlab.datasets.summary import one_line
from knnlab.errors import joined
from knnlab.parsing.values import AUTO
from knnlab.reports.results import Results
from knnlab.reports.runs import Runs

_SCALED = {
    "none": "Features were not scaled.",
    "minmax": "Numeric features were scaled to [0, 1] by the training rows' minimum and maximum.",
    "standard": (
        "Numeric features were standardised by the training rows' mean and standard deviation."
    ),
}
_IMPUTED = "Missing values became the training median, or the commonest training category."
_COMPARED = (
    "Engines were compared with {} by the corrected resampled t-test (Nadeau and Bengio, 2003). "
    "Holm's adjustment covers all cell comparisons as one family "
    "and all overall comparisons as another; the 95% intervals are not adjusted."
)


def _ks(runs: Runs) -> str:
    fixed, parts = runs.fixed_ks, []
    if len(fixed) > 2 and fixed[-1] - fixed[0] == len(fixed) - 1:
        parts.append(f"k = {fixed[0]} to {fixed[-1]}")
    elif fixed:
        parts.append(f"k = {joined(fixed)}")
    if AUTO in runs.ks:
        parts.append("k chosen by leave-one-out KNN in each training set")
    return " and ".join(parts)


def methods(results: Results) -> list[str]:
    config, runs, summaries = results.config, results.runs, results.datasets.values()
    protocols = joined(dict.fromkeys(summary["protocol"] for summary in summaries))
    sentences = [
        f"We ran {protocols} (seed {config['seed']}), with the same splits for every engine.",
        _SCALED[config["scale"]],
    ]
    if any(summary["missing_values"] for summary in summaries):
        sentences.append(_IMPUTED)
    if any(summary["categorical"] for summary in summaries):
        exception = ", except under Hamming distance" if "hamming" in runs.metrics else ""
        sentences.append(f"Categorical features were one-hot encoded{exception}.")
    metrics = joined(metric.title() for metric in runs.metrics)
    metrics = metrics.replace("Minkowski", f"Minkowski (p = {config['p']:g})")
    sentences.append(f"We measured {metrics} distance with {_ks(runs)}.")
    sentences += [engine["method"] for engine in results.manifest["engines"].values()]
    if len(runs.engines) > 1:
        sentences.append(_COMPARED.format(config["baseline"]))
    sentences.append(f"The software was knnlab {results.manifest['versions']['knnlab']}.")
    return [" ".join(sentences), *map(one_line, summaries)]
