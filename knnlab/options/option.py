"""The one kind of option that configs, engines, optimisers and commands all have."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from knnlab.options import values
from knnlab.options.nodes import Node
from knnlab.options.values import Parser


@dataclass(frozen=True)
class Option:
    parse: Parser
    default: Any = None
    # The command line shows these, and lets an option of `many` values be repeated.
    metavar: str = ""
    help: str = ""
    many: bool = False


Options = Mapping[str, Option]


def choice(*allowed: str) -> Option:
    """An option whose first value is its default."""
    return Option(values.one_of(*allowed), allowed[0])


def defaults_of(options: Options) -> dict[str, Any]:
    return {key: option.default for key, option in options.items()}


def parse_given(options: Options, given: Mapping[str, Node]) -> dict[str, Any]:
    """The values of those `options` that are `given`."""
    return {key: option.parse(given[key]) for key, option in options.items() if key in given}


@dataclass(frozen=True, kw_only=True, eq=False)
class Configurable:
    """Something with `options`, and the values that it was `given` for some of them."""

    options: Options = field(default_factory=dict)
    given: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def settings(self) -> dict[str, Any]:
        return {**defaults_of(self.options), **self.given}

    def with_settings(self, given: Mapping[str, Any]) -> Self:
        """A copy with those of the `given` values that it has options for."""
        own = {key: value for key, value in given.items() if key in self.options}
        return replace(self, given={**self.given, **own})
