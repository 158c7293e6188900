"""Options that commands share, and the config that they add up to.

Values stay text here. The config's own parsers read them, so both give the same errors.
"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option
from typer.core import TyperCommand, TyperOption

from knnlab.core.metrics import METRICS

if TYPE_CHECKING:
    from knnlab.data.source import Source
    from knnlab.options.nodes import Node
    from knnlab.study.study import Study


class NamesEngines(TyperCommand):
    """A command whose help lists the engines. Other commands start sooner for not loading them."""

    def format_help(self, ctx: Any, formatter: Any) -> None:
        from knnlab.study.catalog import ENGINES

        for option in self.params:
            if isinstance(option, TyperOption) and option.help:
                option.help = option.help.replace("{engines}", ", ".join(ENGINES))
        super().format_help(ctx, formatter)


Dataset = Annotated[
    str,
    Argument(
        metavar="DATASET", help="A data file, or iris, wine, breast-cancer, digits, diabetes."
    ),
]
Replace = Annotated[bool, Option("--replace", help="Replace another study's results in DIR.")]
Jobs = Annotated[
    int | None, Option(min=1, max=4096, metavar="N", help="Threads to use. Default: every core.")
]
Text = str | None
Texts = list[str] | None
Label = Annotated[
    Text, Option(metavar="COLUMN", help="The column to predict: a name, or a number from 1.")
]
Drop = Annotated[Texts, Option(metavar="COLUMNS", help="Columns to leave out.")]
Keep = Annotated[
    Texts, Option(metavar="COLUMNS", help="Columns to use although they look like ids.")
]
Categorical = Annotated[
    Texts,
    Option(metavar="COLUMNS", help="Columns whose values are categories, exactly as written."),
]
Header = Annotated[
    bool | None, Option("--header/--no-header", help="Whether the first row names the columns.")
]
Decimal = Annotated[
    Text, Option(metavar="MARK", help="point or comma, where 1,234 could be either.")
]
Sheet = Annotated[Text, Option(metavar="NAME", help="The sheet of a workbook.")]
Group = Annotated[
    Text, Option(metavar="COLUMN", help="Keep rows with the same value on one side of every split.")
]
GroupStem = Annotated[
    Text,
    Option(metavar="COLUMN", help="Like --group, by ids without their counter: S01_3 is in S01."),
]
Test = Annotated[Text, Option(metavar="FILE", help="Test on this file, in place of splitting.")]
Positive = Annotated[
    Text, Option(metavar="CLASS", help="The class that sensitivity, precision and AUC refer to.")
]
Task = Annotated[Text, Option(metavar="KIND", help="classification or regression.")]
Encoding = Annotated[Text, Option(metavar="NAME", help="The text encoding, such as cp1251.")]
Transpose = Annotated[bool | None, Option("--transpose", help="Samples stand in columns.")]
Missing = Annotated[
    Texts, Option(metavar="WORDS", help="More words that mark a missing value, such as n.d.")
]
Score = Annotated[
    Text, Option(metavar="NAME", help="The score to go by, such as balanced_accuracy, auc or mae.")
]
Duplicates = Annotated[
    Text, Option(metavar="KIND", help="Keep identical rows together or apart. Default: auto.")
]
Screen = Annotated[
    Text, Option(metavar="N", help="Features that a filter passes to a search; auto or none.")
]
K = Annotated[Texts, Option("--k", "-k", metavar="K", help="5, 1-15, 1,3,5 or auto.")]
Metric = Annotated[Texts, Option(metavar="NAMES", help=", ".join(METRICS) + ".")]
P = Annotated[Text, Option("--p", metavar="P", help="Minkowski's exponent. Default: 3.")]
Engine = Annotated[Texts, Option(metavar="NAMES", help="{engines}. Default: classic-knn.")]
Weights = Annotated[Text, Option(metavar="KIND", help="uniform (the default) or distance.")]
Iterations = Annotated[Texts, Option(metavar="N", help="For the GWO engines.")]
Wolves = Annotated[Text, Option(metavar="N", help="For feature search. Default: 10.")]
Scale = Annotated[Text, Option(metavar="KIND", help="none, minmax (the default) or standard.")]
Seed = Annotated[Text, Option(metavar="N", help="Default: 0.")]


def _dataset_node(path: str, place: str, options: dict[str, Any]) -> "Node":
    """The `dataset` key, from a path and the options on how to read it."""
    from knnlab.options.nodes import Node, from_options
    from knnlab.study.sources import SOURCE_KEYS

    given = from_options({key: options.get(key) for key in SOURCE_KEYS})
    return Node({**given, "path": Node(path, place)}, place)


def source_from(path: str, place: str, options: dict[str, Any]) -> "Source":
    from knnlab.study.sources import parse_source

    return parse_source(_dataset_node(path, place, options), Path())


def study_from(
    name: str, path: str, place: str, options: dict[str, Any], **defaults: str
) -> "Study":
    """A study from a command's parameters. Those named like config keys are taken."""
    from knnlab.options.nodes import Node, from_options
    from knnlab.study.load import KEYS, parse_study

    chosen = {key: options.get(key) for key in (*KEYS, "engine") if key != "dataset"}
    # An option given once is one value, so that errors can quote it.
    single = {key: x[0] if isinstance(x, list) and len(x) == 1 else x for key, x in chosen.items()}
    given = {**from_options({"engine": "classic-knn", **defaults}), **from_options(single)}
    given["engines"] = replace(given.pop("engine"), key="engines")
    given["dataset"] = _dataset_node(path, place, options)
    return parse_study(Node(given, name), name, name, Path())
