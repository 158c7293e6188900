"""The keys of a config. Each stands here once, with its parser, its default and its help."""

from dataclasses import replace
from typing import Any

from knnlab.core.metrics import DEFAULT_P, LARGEST_P, METRICS
from knnlab.options import values
from knnlab.options.nodes import Node
from knnlab.options.option import Option, choice
from knnlab.options.values import number, one_of, several, whole

MOST_ITERATIONS, MOST_FEATURES = 1_000_000, 10_000_000


def _score(node: Node) -> str:
    from knnlab.core.scores import SCORES

    return one_of(*SCORES)(node)


def _later(node: Node) -> Node:
    """For a key whose meaning depends on other keys, so that study/ must parse it."""
    return node


def _column(help: str) -> Option:
    return Option(values.column, None, "COLUMN", help)


def _columns(help: str) -> Option:
    return Option(values.columns, (), "COLUMNS", help, many=True)


_LEAK_CHECK = Option(values.flag, True, help="Ask about possible leaks. Default: ask.")
DATASET_KEYS = {
    "path": Option(_later),
    "data": Option(_later),
    "name": Option(Node.text),
    "label": _column("The column to predict: a name, or a number from 1."),
    "drop": _columns("Columns to leave out."),
    "keep": _columns("Columns to use although knnlab doubts them."),
    "categorical": _columns("Columns whose values are categories, exactly as written."),
    "header": Option(values.flag, help="Whether the first row names the columns."),
    "decimal": Option(one_of("point", "comma"), None, "MARK", "point or comma, as in 1,234."),
    "sheet": Option(Node.text, None, "NAME", "The sheet of a workbook."),
    "encoding": Option(values.encoding, None, "NAME", "The text encoding, such as cp1251."),
    "transpose": Option(values.flag, help="Whether samples stand in columns."),
    "missing": Option(values.words, (), "WORDS", "More marks of a missing value.", many=True),
    "numbers_only": Option(values.flag, help="Take any word among numbers as a missing value."),
    "ignore_case": Option(values.flag, help="Classes that differ only in letter case are one."),
    "task": Option(
        one_of("classification", "regression"), None, "KIND", "classification or regression."
    ),
    "group": _column("Keep rows with the same value on one side of every split."),
    "group_stem": _column("Like --group, by ids without their counter: S01_3 is in S01."),
    "time": _column("Train on the past and test on the future, by a column, or by rows."),
    "blocks": Option(values.blocks, None, "[N]", "Keep N (10) runs of adjacent rows whole."),
    "gap": Option(whole(0, 10_000_000), 0, "N", "Rows to leave out between training and test."),
    "leak_check": _LEAK_CHECK,
    "positive": Option(Node.text, None, "CLASS", "The class of sensitivity, precision and AUC."),
    "test": Option(_later, None, "FILE", "Test on this file, in place of splitting."),
}

# At the top level of a config, these apply to every engine that has them.
ENGINE_KEYS = {
    "iterations": Option(several(whole(1, MOST_ITERATIONS)), (100,), "N", "Of GWO.", many=True),
    "weights": Option(one_of("uniform", "distance"), "uniform", "KIND", "uniform or distance."),
    "a_range": Option(values.a_range, (0.0, 2.0)),
    "wolves": Option(whole(3, 10_000), 10, "N", "For feature search. Default: 10."),
    "inner": Option(values.inner, "loo"),
    "error_weight": Option(number(0, 1), 0.99),
    "screen": Option(
        values.word_or(["auto", "none"], whole(1, MOST_FEATURES)),
        "auto",
        "N",
        "Features that a filter passes to a search; auto or none.",
    ),
    "aids": Option(
        values.aids, values.AIDS, "NAMES", "Of a search: scouting, start, escape or none."
    ),
    "tiebreak": choice("auto", "brier", "none"),
    "transfer": choice("auto", "s1", "s2", "s3", "s4", "v1", "v2", "v3", "v4"),
}

STUDY_KEYS = {
    "name": Option(Node.text),
    "title": Option(Node.text),
    "introduction": Option(Node.text),
    "conclusion": Option(Node.text),
    "dataset": Option(_later),
    "engines": Option(_later, None, "NAMES", "{engines}. Default: classic-knn.", many=True),
    "metric": Option(
        several(one_of(*METRICS)), METRICS[:2], "NAMES", ", ".join(METRICS) + ".", many=True
    ),
    "p": Option(number(1, LARGEST_P), DEFAULT_P, "P", "Minkowski's exponent. Default: 3."),
    "k": Option(values.ks, tuple(range(1, 16)), "K", "5, 1-15, 1,3,5 or auto.", many=True),
    "repeats": Option(whole(1, 100_000), 5, "N", "Default: 5."),
    "test_size": Option(values.share, 0.2, "SHARE", "Default: 0.2."),
    "folds": Option(whole(2, 100_000), None, "N", "Cross-validate, not hold out."),
    "stratify": Option(values.flag, True, help="Default: stratify."),
    "splits": choice("shared", "per-cell"),
    "duplicates": Option(
        one_of("auto", "together", "apart"), "auto", "KIND", "Identical rows: together or apart."
    ),
    "scale": Option(
        one_of("none", "minmax", "standard"),
        "minmax",
        "KIND",
        "none, standard or minmax (default).",
    ),
    "score": Option(_score, None, "NAME", "The score to go by, such as auc or mae."),
    "decision": Option(
        one_of("auto", "majority"), "auto", "KIND", "auto, or majority for the largest share."
    ),
    "seed": Option(whole(0, 2**53 - 1), 0, "N", "Default: 0."),
    "leak_check": _LEAK_CHECK,
    "baseline": Option(_later),
    "claims": Option(_later),
    "spread": Option(values.flag, True, help="Show ± in side-by-side tables."),
    "marks": Option(values.flag, True, help="Mark significant cells there."),
    **ENGINE_KEYS,
}
# Those that a single model takes too, and its own defaults.
MODEL_KEYS = ("engines", "k", "metric", "p", "scale", "seed", "score", "decision", "duplicates")
MODEL_DEFAULTS = {"engines": "classic-knn", "k": "auto", "metric": "euclidean"}


def engine_keys(*names: str, **defaults: Any) -> dict[str, Option]:
    """The named keys for an engine, which may have `defaults` of its own."""
    options = {name: ENGINE_KEYS[name] for name in names}
    return options | {name: replace(options[name], default=x) for name, x in defaults.items()}
