"""A validated study, with every default filled in, and the cells that it calls for."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from knnlab.core.metrics import Metric
from knnlab.data.source import Source
from knnlab.engine import Engine
from knnlab.errors import InputError, joined
from knnlab.options.nodes import Node
from knnlab.options.values import AUTO, K
from knnlab.study.cell import VARIED, Parameters, variants
from knnlab.study.claims import Claims
from knnlab.study.protocol import Protocol

MOST_ROWS, MOST_TASKS = 10_000_000, 1_000_000


class Grid(NamedTuple):
    """The cells that one engine is run in."""

    metrics: Sequence[Metric]
    variants: list[Parameters]
    ks: tuple[K, ...]
    batches: Sequence[tuple[K, ...]]  # the values of k that one task serves


@dataclass(frozen=True)
class Study:
    name: str
    sources: tuple[Source, ...]
    engines: tuple[Engine, ...]
    metrics: tuple[Metric, ...]
    ks: tuple[K, ...]
    protocol: Protocol
    baseline: str
    claims: Claims | None
    listed: dict[str, tuple]  # the engine options that stand at the top level
    report: dict[str, Any]  # the keys that only reports heed
    origin: str  # the config's name in messages
    written: dict[str, Node] = field(repr=False)  # the keys as written, for later messages

    @property
    def varied(self) -> dict[str, list]:
        """Every value of each varied option, in the order that numbers the tables."""
        givers = [self.listed, *(engine.settings for engine in self.engines)]
        found = {key: [x for giver in givers for x in giver.get(key, ())] for key in VARIED}
        return {key: list(dict.fromkeys(values)) for key, values in found.items() if values}

    def grid(self, engine: Engine) -> Grid:
        each_alone = [(k,) for k in self.ks]
        if self.protocol.per_cell:  # Then the splits differ in every cell, for every engine.
            return Grid(self.metrics, variants(self.varied | engine.settings), self.ks, each_alone)
        if not engine.uses_neighbours:
            return Grid(self.metrics[:1], variants(engine.settings), (AUTO,), [(AUTO,)])
        batches = each_alone if engine.fits_each_k else [self.ks]
        return Grid(self.metrics, variants(engine.settings), self.ks, batches)

    def check(self) -> None:
        """Refuse a study that is too large, or whose engines cannot be compared."""
        grids = {engine.name: self.grid(engine) for engine in self.engines}
        splits = len(self.sources) * self.protocol.repeats * (self.protocol.folds or 1)
        rows = tasks = 0
        for name, grid in grids.items():
            if self.protocol.per_cell and set(grid.variants) - set(grids[self.baseline].variants):
                raise self.written["splits"].error(
                    f"needs the baseline, {self.baseline}, in every table that {name} is in. "
                    f"Give all engines the same {joined(VARIED)}."
                )
            columns = splits * len(grid.metrics) * len(grid.variants)
            rows += columns * len(grid.ks)
            tasks += columns * len(grid.batches) // (self.protocol.folds or 1)
        for count, most, what in (rows, MOST_ROWS, "rows of results"), (tasks, MOST_TASKS, "tasks"):
            if count > most:
                raise InputError(
                    f"{self.origin}: the study has {count:,} {what} and the limit is {most:,}. "
                    "Use fewer repeats, folds or values of k, or split it into several configs."
                )

    def resolved(self) -> dict[str, Any]:
        """The study as a config."""
        config = {
            "name": self.name,
            "dataset": [source.given(public=True) for source in self.sources],
            "engines": [{"engine": e.kind, "name": e.name, **e.written()} for e in self.engines],
            "metric": [metric.name for metric in self.metrics],
            "p": self.metrics[0].p,
            "k": list(self.ks),
            "baseline": self.baseline,
        }
        config |= self.varied | asdict(self.protocol) | self.report
        return {key: value for key, value in config.items() if value is not None}
