"""A validated study, with every default filled in."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from knnlab.algorithms.neighbours.metrics import Metric
from knnlab.config.claims import Claims
from knnlab.datasets.source import Source
from knnlab.datasets.splits import Sizes, Split, Splitting
from knnlab.engines.base import Engine
from knnlab.errors import counted
from knnlab.escape import file_name
from knnlab.parsing.nodes import Node
from knnlab.parsing.values import K

if TYPE_CHECKING:
    from knnlab.datasets.dataset import Dataset


@dataclass(frozen=True)
class Protocol:
    """How rows are split, prepared and scored."""

    splitting: Splitting
    repeats: int
    scale: str
    seed: int
    duplicates: str
    score: str | None  # None: the one that suits the data

    def _seed(self, repeat: int) -> int:
        from knnlab.datasets.dealing import derive_seed

        return derive_seed("split", self.seed, repeat)

    def split(self, dataset: "Dataset", repeat: int, fold: int | None) -> Split:
        return self.splitting.split(dataset, self._seed(repeat), fold)

    def sizes(self, dataset: "Dataset") -> Sizes:
        """Over all repeats. They differ only where groups do."""
        repeats = range(1, self.repeats + 1) if dataset.groups is not None else [1]
        sizes = (self.splitting.sizes(dataset, self._seed(repeat)) for repeat in repeats)
        training, least_tested, most_tested = zip(*sizes, strict=True)
        return Sizes(min(training), min(least_tested), max(most_tested))

    def sentence(self, dataset: "Dataset") -> str:
        text = f"{counted(self.repeats, 'repeat')} {self.splitting.phrase(dataset)}"
        if group := dataset.summary["group"]:
            text += f", keeping the rows of each {group} together"
        return text

    def identity(self) -> list[Any]:
        """All of it that one repeat's results depend on. `duplicates` acts through the groups."""
        return [self.splitting.resolved(), self.scale, self.seed, self.score]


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
            "duplicates": protocol.duplicates,
            "scale": protocol.scale,
            **({"score": protocol.score} if protocol.score else {}),
            "seed": protocol.seed,
            "baseline": self.baseline,
            "spread": self.spread,
            "marks": self.marks,
        }
