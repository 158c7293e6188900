"""A validated study, with every default filled in."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from knnlab.algorithms.neighbours.metrics import Metric
from knnlab.config.claims import Claims
from knnlab.datasets.source import Source
from knnlab.engines.catalog import AUTO, Engine
from knnlab.escape import file_name
from knnlab.parsing.nodes import Node


@dataclass(frozen=True)
class Protocol:
    """How rows are split and prepared. Exactly one of `test_size` and `folds` is set."""

    test_size: float | None
    folds: int | None
    stratify: bool
    scale: str
    seed: int


@dataclass(frozen=True)
class Study:
    name: str
    sources: tuple[Source, ...]
    engines: tuple[Engine, ...]
    metrics: tuple[Metric, ...]
    ks: tuple[int, ...]
    iterations: tuple[int, ...]  # every count in use, in the order that numbers the tables
    repeats: int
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
        split = {"folds": protocol.folds} if protocol.folds else {"test_size": protocol.test_size}
        return {
            "name": self.name,
            "dataset": [source.resolved() for source in self.sources],
            "engines": [engine.resolved() for engine in self.engines],
            **({"iterations": list(self.iterations)} if self.iterations else {}),
            "metric": [metric.name for metric in self.metrics],
            "p": self.metrics[0].p,
            "k": ["auto" if k == AUTO else k for k in self.ks],
            "repeats": self.repeats,
            **split,
            "stratify": protocol.stratify,
            "scale": protocol.scale,
            "seed": protocol.seed,
            "baseline": self.baseline,
            "spread": self.spread,
            "marks": self.marks,
        }
