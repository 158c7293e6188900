"""The optimisers by name. Each becomes the engine `<name>-select`. Imports no NumPy."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple

from knnlab.options import values
from knnlab.options.nodes import Node


class Option(NamedTuple):
    default: Any
    parse: Callable[[Node], Any]


@dataclass(frozen=True)
class Optimiser:
    module: str  # in this folder; its function of the same name takes a problem and the options
    title: str
    options: Mapping[str, Option] = field(default_factory=dict, hash=False)

    @property
    def defaults(self) -> dict[str, Any]:
        return {name: option.default for name, option in self.options.items()}

    def load(self, **chosen: Any) -> Callable[[Any], object]:
        function = getattr(import_module(f"{__package__}.{self.module}"), self.module)
        return partial(function, **(self.defaults | chosen))


def word_or(words: list[str], parse: Callable, low: int, high: int) -> Callable[[Node], Any]:
    """A parser that takes one of `words`, or a number from `low` to `high`."""
    return partial(_word_or, words, partial(parse, low=low, high=high))


def _word_or(words: list[str], parse: Callable[[Node], Any], node: Node) -> Any:
    allowed = f"{', '.join(words)} or a number"
    text = node.text(allowed).lower()
    if text in words:
        return text
    if text.isalpha():
        raise node.error(f"is not allowed. Allowed: {allowed}.")
    return parse(node)


def _number(default: float, high: float) -> Option:
    return Option(default, partial(values.number, low=0, high=high))


def _whole(default: int, low: int) -> Option:
    return Option(default, partial(values.whole, low=low, high=100))


def _choice(*allowed: str) -> Option:
    """The first is the default."""
    return Option(allowed[0], partial(values.choice, allowed=allowed))


_TRANSFER = _choice("auto", "s1", "s2", "s3", "s4", "v1", "v2", "v3", "v4")
_A_RANGE = Option((0.0, 2.0), values.a_range)

OPTIMISERS = {
    "gwo": Optimiser(
        "binary_gwo",
        "binary GWO, adapted from Emary and others (2016)",
        {
            "form": _choice("fresh", "sigmoid"),
            "transfer": _TRANSFER,
            "a_range": _A_RANGE,
        },
    ),
    "pso": Optimiser(
        "binary_pso",
        "binary PSO (Kennedy and Eberhart, 1997)",
        {
            "inertia": _number(1.0, 10),
            "c1": _number(2.0, 100),
            "c2": _number(2.0, 100),
            "v_max": _number(6.0, 100),
            "transfer": _TRANSFER,
        },
    ),
    "ga": Optimiser(
        "genetic",
        "a genetic algorithm with uniform crossover and bit flips",
        {
            "crossover": _number(0.9, 1),
            "mutation": Option("auto", word_or(["auto"], values.number, 0, 1)),
            "tournament": _whole(2, low=1),
            "elite": _whole(1, low=0),
        },
    ),
    "woa": Optimiser(
        "whale",
        "the whale optimisation algorithm (Mirjalili and Lewis, 2016)",
        {
            "a_range": _A_RANGE,
            "spiral": _number(1.0, 10),
            "transfer": _TRANSFER,
        },
    ),
    "forward": Optimiser(
        "forward",
        "sequential forward selection (Whitney, 1971)",
        {"patience": Option("none", word_or(["none"], values.whole, 1, 10_000))},
    ),
    "random": Optimiser("random_search", "random search"),
}
WEIGHTS_GWO = Optimiser("weights_gwo", "GWO", {"a_range": _A_RANGE})
