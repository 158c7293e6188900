"""A validated study, with every default filled in."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from knnlab.algorithms.neighbours.metrics import Metric
from knnlab.config.claims import Claims
from knnlab.datasets.source import Source
from knnlab.datasets.splits import Splitting
from knnlab.engines.base import Engine
from knnlab.errors import counted
from knnlab.escape import file_name
from knnlab.parsing.nodes import Node
from knnlab.parsing.values import K


@dataclass(frozen=True)
class Protocol:
    """How rows are split and prepared."""

    splitting: Splitting
    repeats: int
    scale: str
    seed: int

    def sentence(self) -> str:
        return f"{counted(self.repeats, 'repeat')} of {self.splitting.sentence()}"

    def identity(self) -> list[Any]:
        """All of it that one repeat's results depend on."""
        return [self.splitting.resolved(), self.scale, self.seed]


@dataclass(frozen=True)
class Study:
    name: str
    sources: tuple[Source, ...]
    engines: tuple[Engine, ...]
    metrics: tuple[Metric, ...]
    ks: tuple[K, ...]
    iterations: tuple[int, ...]  # every count in use, in the order that numbers the tables
    protocol: Protocol
    baseline: str
    claims: Claims | None
    spread: bool
    marks: bool
    origin: str  # the config's name in messages
    written: dict[str, Node] = field(repr=False)  # the keys as written, for later messages

    @property
    def default_folder(self) -> Path:
        return Path("results", file_name(self.name))

    def resolved(self) -> dict[str, Any]:
        """The study in the config's own terms."""
        protocol = self.protocol
        return {
            "name": self.name,
            "dataset": [source.resolved() for source in self.sources],
            "engines": [engine.resolved() for engine in self.engines],
            **({"iterations": list(self.iterations)} if self.iterations else {}),
            "metric": [metric.name for metric in self.metrics],
            "p": self.metrics[0].p,
            "k": list(self.ks),
            "repeats": protocol.repeats,
            **protocol.splitting.resolved(),
            "scale": protocol.scale,
            "seed": protocol.seed,
            "baseline": self.baseline,
            "spread": self.spread,
            "marks": self.marks,
        }
