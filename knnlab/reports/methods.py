"""A methods section, from the config."""

from knnlab.datasets.summary import one_line
from knnlab.errors import counted, joined
from knnlab.reports.results import Results

_SCALING = {
    "none": "Features were not scaled.",
    "minmax": "Numeric features were scaled to [0, 1] by the training rows' minimum and maximum.",
    "standard": "Numeric features were standardised by the training rows' mean and "
    "standard deviation.",
}


def _ks(results: Results) -> str:
    fixed = [k for k in results.ks if k]
    is_range = len(fixed) > 2 and fixed[-1] - fixed[0] == len(fixed) - 1
    parts = (
        [f"k = {fixed[0]} to {fixed[-1]}" if is_range else f"k = {joined(fixed)}"] if fixed else []
    )
    return " and ".join(
        parts + ["k chosen by leave-one-out KNN in each training set"] * (0 in results.ks)
    )


def _engine(results: Results, engine: dict) -> str:
    facts = [f"{joined(engine['iterations'])} iterations"] if "iterations" in engine else []
    if "a_range" in engine:
        facts.append("the parameter a falling from {1:g} to {0:g}".format(*engine["a_range"]))
    if "inner" in engine:
        inner = engine["inner"]
        how = (
            "leave-one-out"
            if inner == "loo"
            else f"{inner}-fold"
            if inner >= 2
            else f"{100 * inner:g}% hold-out"
        )
        facts.append(
            f"{engine['wolves']} candidates in each, "
            f"minimising 0.99 × {how} error on the training rows "
            "+ 0.01 × the share of features kept"
        )
    about = results.manifest["engines"][engine["name"]]["about"]
    return f"{engine['name']} is {about}" + (f", at {', with '.join(facts)}" if facts else "") + "."


def methods(results: Results) -> list[str]:
    config, summaries = results.config, results.datasets.values()
    kind = "stratified" if config["stratify"] else "unstratified"
    split = (
        f"{config['folds']}-fold cross-validation"
        if "folds" in config
        else f"hold-out of {100 * config['test_size']:g}% of the rows"
    )
    metrics = [m.title() + f" (p = {config['p']:g})" * (m == "minkowski") for m in results.metrics]
    sentences = [
        f"We ran {counted(config['repeats'], 'repeat')} of {kind} {split} (seed {config['seed']}), "
        "with the same splits for every engine.",
        _SCALING[config["scale"]],
    ]
    if any(summary["missing_values"] for summary in summaries):
        sentences.append(
            "Missing values became the training median, or the commonest training category."
        )
    if any(summary["categorical"] for summary in summaries):
        sentences.append(
            "Categorical features were one-hot encoded"
            + ", except under Hamming distance" * ("hamming" in results.metrics)
            + "."
        )
    sentences.append(f"We measured {joined(metrics)} distance with {_ks(results)}.")
    sentences += [_engine(results, engine) for engine in config["engines"]]
    if len(results.engines) > 1:
        sentences.append(
            f"Engines were compared with {config['baseline']} by the corrected resampled "
            "t-test (Nadeau and "
            "Bengio, 2003). Holm's adjustment covers all cell comparisons as one family "
            "and all overall "
            "comparisons as another; the 95% intervals are not adjusted."
        )
    sentences.append(f"The software was knnlab {results.manifest['versions']['knnlab']}.")
    return [" ".join(sentences), *map(one_line, summaries)]
