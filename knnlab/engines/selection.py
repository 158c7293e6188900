"""Feature search around classic KNN. The search sees training rows and nothing else."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from knnlab.algorithms.optimisers.catalog import OPTIMISERS, Optimiser
from knnlab.engines.base import (
    Engine,
    Fitted,
    Parser,
    Training,
    iterations_option,
    option,
    weights_option,
)
from knnlab.errors import InputError
from knnlab.parsing import values
from knnlab.parsing.values import K
from knnlab.records import Records, Selection

if TYPE_CHECKING:
    import numpy as np

    from knnlab.algorithms.neighbours.knn import Knn
    from knnlab.algorithms.neighbours.votes import Votes

MOST_CANDIDATES = 10_000_000


@dataclass(frozen=True, kw_only=True)
class Search(Engine):
    iterations: tuple[int, ...] = iterations_option(100)
    weights: str = weights_option()
    wolves: int = option(10, partial(values.whole, low=3, high=10_000))
    inner: str | float = option("loo", values.inner)
    optimiser: Optimiser
    tuning: Mapping[str, Any] = field(default_factory=dict, hash=False)  # the optimiser's options
    graded: bool = False  # whether it finds weights, and not a subset

    ranks_training_rows = True

    def parsers(self) -> dict[str, Parser]:
        return super().parsers() | {key: own.parse for key, own in self.optimiser.options.items()}

    def options(self) -> dict[str, Any]:
        given = {key: own.default for key, own in self.optimiser.options.items()}
        given |= {**vars(self), **self.tuning}
        return {key: given[key] for key in self.parsers() if key != "iterations"}

    def with_options(self, options: Mapping[str, Any]) -> Self:
        tuning = {key: value for key, value in options.items() if key in self.optimiser.options}
        others = {key: value for key, value in options.items() if key not in tuning}
        return replace(self, tuning={**self.tuning, **tuning}, **others)

    def conflict(self) -> str | None:
        if (budget := self.wolves * max(self.iterations)) <= MOST_CANDIDATES:
            return None
        return (
            f"{self.name} would score {budget:,} candidates in each search, "
            f"and the limit is {MOST_CANDIDATES:,}. Use fewer wolves or iterations."
        )

    def batches(self, ks: tuple[K, ...]) -> list[tuple[K, ...]]:
        return [(k,) for k in ks]

    def rows_needed(self, k: int) -> int:
        if isinstance(self.inner, str):
            return k + 1
        held = self.inner if self.inner < 1 else 1 / self.inner
        return max(int(k / (1 - held)) + 1, int(self.inner))

    def settings(self) -> list[str]:
        if isinstance(self.inner, str):
            how = "leave-one-out"
        else:
            how = f"{self.inner}-fold" if self.inner >= 2 else f"{100 * self.inner:g}% hold-out"
        fitness = f"0.99 × {how} error on the training rows + 0.01 × the share of features kept"
        return [*super().settings(), f"{self.wolves} candidates in each, minimising {fitness}"]

    def inner_error(self, training: Training, k: int) -> Callable[[np.ndarray], np.ndarray]:
        """KNN's errors on the training rows, as a function of weightings (count, features)."""
        import numpy as np

        from knnlab.algorithms.neighbours.knn import weighted_votes
        from knnlab.algorithms.parallel import blocks, each, shares
        from knnlab.datasets.dealing import fold_numbers, hold_out

        rows, target = training.rows, training.target
        folds = held = queries = None
        if not isinstance(self.inner, str) and self.inner >= 2:
            folds = fold_numbers(target.values, int(self.inner), True, training.seed)
        elif not isinstance(self.inner, str):
            held = hold_out(target.values, self.inner, True, training.seed)
            if not held.any():
                raise InputError(
                    "inner: no row can be held out, as each class has one. Use inner: loo."
                )
            rows, target, queries = rows[~held], target.take(~held), rows[held]
        votes = weighted_votes(training.metric, rows, target, self.weights, k, folds, queries)

        def error(pack: np.ndarray) -> np.ndarray:
            return training.loss(votes(pack.take(training.origin, axis=1)), held)

        def in_blocks(pack: np.ndarray) -> np.ndarray:
            parts = max(shares(len(pack)), blocks(len(pack), 100 * k * len(rows)), key=len)
            return np.concatenate(each(error, [pack[part] for part in parts]))

        return in_blocks

    def fit(self, training: Training, ks: Sequence[int]) -> Fitted:
        from knnlab.algorithms.neighbours.knn import Knn
        from knnlab.algorithms.neighbours.ranking import weighted
        from knnlab.algorithms.selection.search import search

        (k,) = ks
        assert training.iterations
        found = search(
            self.optimiser.load(**self.tuning),
            self.inner_error(training, k),
            training.features,
            self.wolves,
            training.iterations,
            training.seed,
            weighted=self.graded,
        )
        columns = found.weights[training.origin]
        knn = Knn(training.metric, weighted(training.rows, columns), training.target, self.weights)
        records = Records(
            {
                "search_accuracy": round(100 * (1 - found.error), 6),
                "evaluations": found.evaluations,
            },
            {"fitness": found.history},
            Selection(found.weights, self.graded),
        )
        return FittedSelection(knn, k, columns, records)


@dataclass(frozen=True)
class FittedSelection(Fitted):
    knn: Knn
    k: int
    column_weights: np.ndarray
    found: Records

    def predict(self, queries: np.ndarray) -> Votes:
        from knnlab.algorithms.neighbours.ranking import weighted

        return self.knn.predict(weighted(queries, self.column_weights), [self.k])

    def records(self, queries: np.ndarray) -> Records:
        return self.found


ENGINES = [
    Search(kind=f"{name}-select", about=f"KNN on features chosen by {row.title}", optimiser=row)
    for name, row in OPTIMISERS.items()
] + [
    Search(
        kind="gwo-weights",
        about="KNN with feature weights found by GWO",
        optimiser=Optimiser("weights_gwo", "GWO"),
        graded=True,
    )
]
