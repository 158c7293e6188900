"""A validated study, with every default filled in."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from knnlab.core.metrics import Metric
from knnlab.data.source import Source
from knnlab.data.splits import Sizes, Split, Splitting
from knnlab.engine import Engine
from knnlab.errors import counted
from knnlab.escape import file_name
from knnlab.options.nodes import Node
from knnlab.options.values import AUTO, K
from knnlab.study.claims import Claims

if TYPE_CHECKING:
    from knnlab.data.dataset import Dataset


@dataclass(frozen=True)
class Protocol:
    """How rows are split, prepared and scored."""

    splitting: Splitting
    repeats: int
    scale: str
    seed: int
    duplicates: str
    score: str | None  # None: the one that suits the data
    splits: str

    @property
    def per_cell(self) -> bool:
        """Whether each cell of a table has splits of its own."""
        return self.splits == "per-cell"

    def _seed(self, repeat: int, cell: tuple = ()) -> int:
        from knnlab.data.dealing import derive_seed

        return derive_seed("split", self.seed, repeat, *cell)

    def split(self, dataset: "Dataset", repeat: int, fold: int | None, cell: tuple = ()) -> Split:
        return self.splitting.split(dataset, self._seed(repeat, cell), fold)

    def sizes(self, dataset: "Dataset") -> Sizes:
        """Over all repeats. They differ only where groups do."""
        repeats = range(1, self.repeats + 1) if dataset.groups is not None else [1]
        sizes = (self.splitting.sizes(dataset, self._seed(repeat)) for repeat in repeats)
        training, least_tested, most_tested = zip(*sizes, strict=True)
        return Sizes(min(training), min(least_tested), max(most_tested))

    def sentence(self, dataset: "Dataset") -> str:
        text = f"{counted(self.repeats, 'repeat')} {self.splitting.phrase(dataset)}"
        if self.per_cell:
            text += ", drawn anew for each cell"
        if group := dataset.summary["group"]:
            text += f", keeping the rows of each {group} together"
        return text

    def identity(self) -> list[Any]:
        """All of it that one repeat's results depend on. `duplicates` acts through the groups."""
        return [self.splitting.resolved(), self.scale, self.seed, self.score, self.splits]


class Grid(NamedTuple):
    """The cells that one engine is run in."""

    metrics: Sequence[Metric]
    iterations: Sequence[int | None]
    ks: tuple[K, ...]
    batches: list[tuple[K, ...]]  # the values of k that one task serves


@dataclass(frozen=True)
class Study:
    name: str
    texts: dict[str, str]  # the title, introduction and conclusion, where given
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

    def grid(self, engine: Engine) -> Grid:
        if self.protocol.per_cell:  # then the splits make a difference to every engine
            iterations = engine.iterations or self.iterations
            return Grid(self.metrics, iterations or [None], self.ks, [(k,) for k in self.ks])
        # An engine is run just once for all metrics, or all values of k, that it ignores.
        metrics = self.metrics if engine.uses_metric else self.metrics[:1]
        ks = self.ks if engine.uses_k else (AUTO,)
        return Grid(metrics, engine.iterations or [None], ks, engine.batches(ks))

    def resolved(self) -> dict[str, Any]:
        """The study in the config's own terms."""
        protocol = self.protocol
        return {
            "name": self.name,
            **self.texts,
            "dataset": [source.resolved() for source in self.sources],
            "engines": [engine.resolved() for engine in self.engines],
            **({"iterations": list(self.iterations)} if self.iterations else {}),
            "metric": [metric.name for metric in self.metrics],
            "p": self.metrics[0].p,
            "k": list(self.ks),
            "repeats": protocol.repeats,
            **protocol.splitting.resolved(),
            "splits": protocol.splits,
            "duplicates": protocol.duplicates,
            "scale": protocol.scale,
            **({"score": protocol.score} if protocol.score else {}),
            "seed": protocol.seed,
            "baseline": self.baseline,
            "spread": self.spread,
            "marks": self.marks,
        }
