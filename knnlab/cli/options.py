"""Config keys as command-line options, and the config that they add up to.

Values stay text here. The config's own parsers read them, so both give the same errors.
"""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand, TyperOption

from knnlab.data.source import Source
from knnlab.options import values
from knnlab.options.keys import DATASET_KEYS, MODEL_KEYS, STUDY_KEYS
from knnlab.options.nodes import Node, from_python
from knnlab.study.sources import parse_source

if TYPE_CHECKING:
    from knnlab.study.study import Study

READING = [key for key, option in DATASET_KEYS.items() if option.help and key != "test"]
MODELLING = [*MODEL_KEYS, "weights", "iterations", "wolves", "screen", "aids"]
SPLITTING = ["repeats", "test_size", "folds", "stratify"]
_KEYS = DATASET_KEYS | STUDY_KEYS


class NamesEngines(TyperCommand):
    """A command whose help lists the engines. Other commands start sooner for not loading them."""

    def format_help(self, ctx: Any, formatter: Any) -> None:
        from knnlab.study.engines import ENGINES

        for option in self.params:
            if isinstance(option, TyperOption) and option.help:
                option.help = option.help.replace("{engines}", ", ".join(ENGINES))
        super().format_help(ctx, formatter)


def _flag(key: str) -> str:
    return "--engine" if key == "engines" else "--" + key.replace("_", "-")


def _parameter(key: str) -> inspect.Parameter:
    option, flags = _KEYS[key], [_flag(key), "-k"] if key == "k" else [_flag(key)]
    kind: Any = list[str] if option.many else str
    if option.parse is values.flag:
        kind, flags = bool, [f"--{_flag(key)[2:]}/--no-{_flag(key)[2:]}"]
    shown = typer.Option(*flags, metavar=option.metavar or None, help=option.help)
    annotation = Annotated[kind | None, shown]
    return inspect.Parameter(
        key, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


def with_keys(*keys: str) -> Callable[[Any], Any]:
    """Give a command an option for each config key. It gets their values as `**keys`."""

    def decorate(command: Any) -> Any:
        *own, _ = inspect.signature(command).parameters.values()
        parameters = [*own, *map(_parameter, keys)]
        command.__signature__ = inspect.Signature(parameters)
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return command

    return decorate


def _nodes(keys: dict[str, Any], among: Iterable[str]) -> dict[str, Node]:
    """The options that were given, each placed at its flag. One given once is no list."""
    given = {key: keys[key] for key in among if keys.get(key) not in (None, [])}
    single = {key: x[0] if isinstance(x, list) and len(x) == 1 else x for key, x in given.items()}
    return {key: replace(from_python(x, _flag(key)), key=key) for key, x in single.items()}


def _dataset(path: str, place: str, keys: dict[str, Any]) -> Node:
    return Node({**_nodes(keys, DATASET_KEYS), "path": Node(path, place)}, place)


def source_from(path: str, place: str, keys: dict[str, Any]) -> Source:
    return parse_source(_dataset(path, place, keys), Path())


def study_from(name: str, path: str, place: str, keys: dict[str, Any], **defaults: str) -> "Study":
    from knnlab.study.load import parse_study

    given = _nodes(defaults, STUDY_KEYS) | _nodes(keys, STUDY_KEYS)
    given["dataset"] = _dataset(path, place, keys)
    return parse_study(Node(given, name), name, name, Path())
