"""What every engine is, what it is given, and what it gives back."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from knnlab.core.metrics import Metric
from knnlab.core.records import Records
from knnlab.core.scores import Score, Tested
from knnlab.core.target import Target, Votes
from knnlab.data.splits import hold_out
from knnlab.errors import InputError, joined
from knnlab.options.option import Configurable
from knnlab.options.values import AUTO, K

# So many rows at most judge a choice of k or a decision, and so many shares bound their memory.
MOST_JUDGED, MOST_SHARES = 5000, 250_000


@dataclass(frozen=True)
class Training:
    """All that an engine may learn from. There is no place in it for a test row."""

    rows: np.ndarray  # (rows, columns), prepared
    target: Target
    feature_of_column: np.ndarray  # a categorical feature has several
    metric: Metric
    seed: int
    score: Score
    groups: np.ndarray | None = None  # (rows,); a row is never judged by its own group
    # Where groups are blocks in time, this marks the rows that have no neighbour in another block.
    inner: np.ndarray | None = None
    positive: int | None = None  # the class that sensitivity, precision and AUC refer to
    coded: np.ndarray | None = None  # (columns,): 1 for a column of category numbers, else 0
    categorical: np.ndarray | None = None  # (features,)
    class_names: tuple[str, ...] = ()
    decides_by: Score | None = None  # With None, the largest share wins whatever the `score`.

    @property
    def features(self) -> int:
        return int(self.feature_of_column[-1]) + 1

    @property
    def fewest_others(self) -> int:
        """The rows that every row has outside its own group."""
        return len(self.rows) - (1 if self.groups is None else int(np.bincount(self.groups).max()))

    @property
    def leaving_out(self) -> str:
        """In words, how KNN is judged on these rows."""
        grouped = self.groups is not None and self.groups.any()
        if self.inner is not None:
            return "leave-one-block-out"
        return "leave-one-group-out" if grouped else "leave-one-out"

    def take(self, rows: np.ndarray) -> Self:
        groups = None if self.groups is None else self.groups[rows]
        inner = None if self.inner is None else self.inner[rows]
        target = self.target.take(rows)
        return replace(self, rows=self.rows[rows], target=target, groups=groups, inner=inner)

    @property
    def judged(self) -> Self:
        """Without the rows whose neighbours in time would give their labels away."""
        return self if self.inner is None else replace(self.take(self.inner), inner=None)

    def sample(self, count: int = MOST_JUDGED, seed: int = 0) -> np.ndarray:
        """The numbers of the rows that may be judged, or of about `count`, class by class."""
        if self.inner is not None:
            return np.flatnonzero(self.inner)[self.judged.sample(count, seed)]
        rows = len(self.rows)
        count = min(count, rows, MOST_SHARES // (self.target.classes or 1))
        return np.flatnonzero(~hold_out(self.target.values, 1 - count / rows, True, seed))

    def tested(self, votes: Votes, rows: np.ndarray | None = None) -> Tested:
        """Votes on these `rows`, or on all, beside the truth."""
        truth = self.target if rows is None else self.target.take(rows)
        return Tested(votes.predictions, votes.shares, truth, self.positive)


class Fitted(ABC):
    """An engine that has seen its training rows."""

    @property
    def gives_probabilities(self) -> bool:
        """If not, its shares only serve the decision, and are not shown."""
        return True

    @abstractmethod
    def predict(self, queries: np.ndarray) -> Votes:
        """A set of votes for each k that it was fitted for. The largest share wins."""

    def neighbours(self, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The training rows behind each prediction at the largest k, and their distances."""
        raise InputError("This engine's predictions do not come from neighbours.")

    def held_out(self, training: Training) -> Tested | None:
        """Votes on training rows, each from outside its own group, if it can give those cheaply."""
        return None

    def records(self, queries: np.ndarray) -> Records:
        """What it found on the way. Only a trace of a prediction may use the `queries`."""
        return Records()


@dataclass(frozen=True, kw_only=True, eq=False)
class Engine(Configurable, ABC):
    """study/engines.py lists each engine with its defaults, and a study holds configured copies.

    There, an option such as `iterations` may list several values. The copy that is fitted has one.
    """

    kind: str  # its name in that list
    about: str  # the end of the sentence "<name> is ..."
    name: str = ""  # its name in the study
    own_code: Any = None  # the user's model or function, if it runs one

    tasks: ClassVar[tuple[str, ...]] = ("classification", "regression")
    uses_neighbours: ClassVar[bool] = True  # whether k and the metric mean anything to it
    fits_each_k: ClassVar[bool] = False  # whether each k needs a fit of its own
    takes_coded: ClassVar[bool] = False  # whether it heeds `Training.coded`

    @abstractmethod
    def fit(self, training: Training, ks: Sequence[Any]) -> Fitted:
        """`ks` rise, and hold `choose_k`'s answer in place of AUTO."""

    def choose_k(self, training: Training) -> tuple[K, str]:
        """The k for `k: auto`, and in words how it was chosen. Some engines have no single k."""
        return AUTO, ""

    def conflict(self) -> str | None:
        """Why its options cannot go together, if so."""
        return None

    def rows_needed(self, k: int) -> int:
        """The fewest training rows that it can work with."""
        return k

    def rows_needed_for(self, k: K) -> int:
        """The same for any k of a config. Choosing k by leave-one-out needs a second row."""
        return max(self.rows_needed(1), 2) if k == AUTO else self.rows_needed(k)

    def most_one_hot(self, metric: Metric) -> float:
        """A feature with up to this many categories reaches it as a 0/1 column for each.

        With more, it stays one column of category numbers, which gives the same distances sooner.
        """
        if self.uses_neighbours and metric.name == "hamming":
            return 0
        return 32 if self.takes_coded and metric.name != "cosine" else math.inf

    def written(self) -> dict[str, Any]:
        """Its settings as a config gives them."""
        return self.settings

    def phrases(self) -> list[str]:
        """Its main settings, for the methods paragraph."""
        return []

    def described(self) -> dict[str, Any]:
        """All that reports know of it, which the manifest keeps as an `EngineRecord`."""
        changed = [
            f"{key}: {(joined(value) or 'none') if key == 'aids' else value}"
            for key, value in self.written().items()
            if self.settings[key] != self.options[key].default and not self.options[key].many
        ]
        about = f"{self.about} ({', '.join(changed)})" if changed else self.about
        at = ", at " + ", with ".join(self.phrases()) if self.phrases() else ""
        uses = {"uses_k": self.uses_neighbours, "uses_metric": self.uses_neighbours}
        return {
            "about": about,
            "method": f"{self.name} is {about}{at}.",
            "signed_sum": False,
            **uses,
        }
