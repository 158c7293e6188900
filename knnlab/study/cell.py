"""A cell of a table, as both the writer and the readers of results name it."""

from collections.abc import Mapping
from itertools import product
from typing import Any, NamedTuple, Self

from knnlab.options.keys import ENGINE_KEYS
from knnlab.options.values import K

# The engine options that take a list. Each of their values gets cells and tables of its own.
VARIED = [key for key, option in ENGINE_KEYS.items() if option.many]
CELL_COLUMNS = ["dataset", "engine", "metric", *VARIED, "k"]


class Parameters(tuple[tuple[str, Any], ...]):
    """A value for each varied option that an engine has, as pairs such as ("iterations", 25)."""

    @classmethod
    def of(cls, **values: Any) -> Self:
        return cls((key, values[key]) for key in VARIED if values.get(key) is not None)

    def columns(self, prefix: str = "") -> dict[str, Any]:
        """As a CSV file has them, with None for an option that the engine lacks."""
        return {prefix + key: dict(self).get(key) for key in VARIED}

    def within(self, other: "Parameters") -> bool:
        return set(self) <= set(other)

    def __str__(self) -> str:
        return ", ".join(f"{value} {key}" for key, value in self)

    def after(self, text: str) -> str:
        return f"{text}, {self}" if self else text


def variants(settings: Mapping[str, Any]) -> list[Parameters]:
    """Every combination of the values that `settings` list. With no list, that is one empty one."""
    keys = [key for key in VARIED if settings.get(key)]
    combinations = product(*(settings[key] for key in keys))
    return [Parameters(zip(keys, values, strict=True)) for values in combinations]


class Cell(NamedTuple):
    """What makes no difference to an engine is None. With no k, it can stand for a whole column."""

    dataset: str
    engine: str
    metric: str | None
    parameters: Parameters = Parameters()
    k: K | None = None

    def row(self) -> tuple:
        """Its values for CELL_COLUMNS."""
        return self.dataset, self.engine, self.metric, *self.parameters.columns().values(), self.k
