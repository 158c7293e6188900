"""The optimisers by name. Each becomes the engine `<name>-select`. Imports no NumPy."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple

from knnlab.parsing import values
from knnlab.parsing.nodes import Node


class Option(NamedTuple):
    default: Any
    parse: Callable[[Node], Any]


@dataclass(frozen=True)
class Optimiser:
    module: str  # in this folder; its function of the same name takes a problem and the options
    title: str
    options: Mapping[str, Option] = field(default_factory=dict, hash=False)

    def load(self, **chosen: Any) -> Callable[[Any], object]:
        function = getattr(import_module(f"{__package__}.{self.module}"), self.module)
        defaults = {name: option.default for name, option in self.options.items()}
        return partial(function, **(defaults | chosen))


_FORM = Option("fresh", partial(values.choice, allowed=["fresh", "sigmoid"]))
OPTIMISERS = {
    "gwo": Optimiser("binary_gwo", "binary GWO", {"form": _FORM}),
    "random": Optimiser("random_search", "random search"),
}
