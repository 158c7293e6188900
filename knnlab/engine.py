"""What every engine is, what it is given, and what it gives back."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar, Self

from knnlab.errors import InputError, joined
from knnlab.options import values
from knnlab.options.nodes import Node
from knnlab.options.values import AUTO, K
from knnlab.records import Records

if TYPE_CHECKING:
    import numpy as np

    from knnlab.core.metrics import Metric
    from knnlab.core.scores import Score, Tested
    from knnlab.core.target import Target, Votes

Parser = Callable[[Node], Any]
LARGEST_AUTO_K = 25
MOST_ITERATIONS = 1_000_000


@dataclass(frozen=True)
class Training:
    """All that an engine may learn from. There is no place in it for a test row."""

    rows: np.ndarray  # (rows, columns), prepared
    target: Target
    origin: np.ndarray  # (columns,): the feature that each column encodes
    metric: Metric
    iterations: int | None
    seed: int
    score: Score
    groups: np.ndarray | None = None  # (rows,): a row is never judged by its own group
    positive: int | None = None  # the class that sensitivity, precision and AUC refer to
    coded: np.ndarray | None = None  # (columns,): 1 where category numbers stand for 0/1 columns
    categorical: np.ndarray | None = None  # (features,)
    class_names: tuple[str, ...] = ()

    @property
    def features(self) -> int:
        return int(self.origin[-1]) + 1

    @property
    def fewest_others(self) -> int:
        """The rows that every row has outside its own group."""
        import numpy as np

        return len(self.rows) - (1 if self.groups is None else int(np.bincount(self.groups).max()))

    def tested(self, votes: Votes, rows: np.ndarray | None = None) -> Tested:
        """Votes on these `rows`, or on all, beside the truth."""
        from knnlab.core.scores import Tested

        truth = self.target if rows is None else self.target.take(rows)
        return Tested(votes.predictions, votes.shares, truth, self.positive)

    def score_of(self, votes: Votes, rows: np.ndarray | None = None) -> np.ndarray:
        return self.score.function(self.tested(votes, rows))

    def loss(self, votes: Votes, rows: np.ndarray | None = None) -> np.ndarray:
        """How wrong each set of votes is, with no unit. 0 is perfect."""
        return self.score.loss(self.tested(votes, rows))


class Fitted(ABC):
    """An engine that has seen its training rows."""

    @abstractmethod
    def predict(self, queries: np.ndarray) -> Votes:
        """A set of votes for each k that it was fitted for."""

    def neighbours(self, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The training rows behind each prediction at the largest k, and their distances."""
        raise InputError("This engine's predictions do not come from neighbours.")

    def records(self, queries: np.ndarray) -> Records:
        """What it found on the way. Only a trace of a prediction may use the `queries`."""
        return Records()


def option(default: Any, parse: Parser) -> Any:
    """A field of an engine that a config can set."""
    return field(default=default, metadata={"parse": parse})


def iterations_option(default: int) -> Any:
    count = partial(values.whole, low=1, high=MOST_ITERATIONS)
    return option((default,), partial(values.several, parse=count))


def weights_option() -> Any:
    return option("uniform", partial(values.choice, allowed=["uniform", "distance"]))


@dataclass(frozen=True, kw_only=True)
class Engine(ABC):
    """The catalog holds each engine with its defaults, and a study holds configured copies."""

    kind: str  # its name in the catalog
    about: str  # ends the sentence "<name> is ..."
    name: str = ""  # its name in the study
    iterations: tuple[int, ...] = ()  # empty if it has none
    changed: tuple[str, ...] = ()  # the options that differ from the catalog's

    tasks: ClassVar[tuple[str, ...]] = ("classification", "regression")
    uses_k: ClassVar[bool] = True
    uses_metric: ClassVar[bool] = True
    takes_coded: ClassVar[bool] = False  # whether it heeds `Training.coded`
    uses_class_names: ClassVar[bool] = False
    libraries: ClassVar[tuple[str, ...]] = ()  # whose versions the manifest should record
    ranks_training_rows: ClassVar[bool] = False  # which takes memory

    @abstractmethod
    def fit(self, training: Training, ks: Sequence[Any]) -> Fitted:
        """`ks` is one of `batches`, in rising order, with `choose_k`'s answer for AUTO."""

    # Options

    def parsers(self) -> dict[str, Parser]:
        return {own.name: own.metadata["parse"] for own in fields(self) if own.metadata}

    def parsers_among(self, own: Mapping[str, Engine]) -> dict[str, Parser]:
        """The same, where an option may name one of the caller's `own` engines."""
        return self.parsers()

    def options(self) -> dict[str, Any]:
        """The value of each option but `iterations`, of which a task has just one."""
        return {key: getattr(self, key) for key in self.parsers() if key != "iterations"}

    def with_options(self, options: Mapping[str, Any]) -> Self:
        return replace(self, **options)

    def conflict(self) -> str | None:
        """Why its options cannot go together, if so."""
        return None

    # What it needs

    def most_spread(self, metric: Metric) -> float:
        """A feature with up to this many categories reaches it as a 0/1 column for each."""
        if self.uses_metric and metric.name == "hamming":
            return 0
        return 32 if self.takes_coded and metric.name != "cosine" else math.inf

    def batches(self, ks: tuple[K, ...]) -> list[tuple[K, ...]]:
        """The values of k that one fit serves."""
        return [ks]

    def rows_needed(self, k: int) -> int:
        """The fewest training rows that it can work with."""
        return k

    def rows_needed_for(self, k: K) -> int:
        """The same for any k of a config. AUTO's leave-one-out needs a second row."""
        return max(self.rows_needed(1), 2) if k == AUTO else self.rows_needed(k)

    def choose_k(self, training: Training) -> K:
        """The k for `k: auto`: classic KNN's best by leave-one-out, or the smallest of several.

        An engine that has no use for a single k returns AUTO.
        """
        if not self.uses_k:
            return AUTO
        from knnlab.knn.classic import Knn

        count, others = len(training.rows), training.fewest_others
        if not others:
            return 1
        ks = [k for k in range(1, min(others, LARGEST_AUTO_K) + 1) if self.rows_needed(k) <= count]
        weights = self.options().get("weights", "uniform")
        knn = Knn(training.metric, training.rows, training.target, weights, training.coded)
        return ks[int(training.loss(knn.predict_own(ks, training.groups)).argmin())]

    # Who it is

    @property
    def own_code(self) -> Any:
        """The user's classifier or function, if it runs one."""
        return None

    @cached_property
    def own_digest(self) -> str:
        from knnlab.plugins.fingerprint import fingerprint

        return fingerprint(self.own_code)[0]

    def identity(self) -> list[Any]:
        """All that its results depend on, beside knnlab's own code. The key of its tasks."""
        return [self.kind, self.options()]

    def resolved(self) -> dict[str, Any]:
        """The engine in a config's terms."""
        iterations = {"iterations": list(self.iterations)} if self.iterations else {}
        return {"engine": self.kind, "name": self.name, **iterations, **self.options()}

    def settings(self) -> list[str]:
        """Its main settings as phrases, for the methods paragraph."""
        return [f"{joined(self.iterations)} iterations"] if self.iterations else []

    def described(self) -> dict[str, Any]:
        """All that reports know of it."""
        about, options = self.about, self.options()
        if self.changed:
            about += " (" + ", ".join(f"{key}: {options[key]}" for key in self.changed) + ")"
        method = f"{self.name} is {about}"
        if settings := self.settings():
            method += ", at " + ", with ".join(settings)
        return {
            "about": about,
            "method": method + ".",
            "signed_sum": False,
            "uses_k": self.uses_k,
            "uses_metric": self.uses_metric,
        }
