"""Feature search: an optimiser proposes, and KNN on the training rows judges."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from knnlab.engine import Parser, Training, iterations_option, option
from knnlab.errors import joined
from knnlab.optimisers.catalog import Optimiser, word_or
from knnlab.options import values
from knnlab.selection.engine import MOST_FEATURES, WIDE, Selector, is_wide

if TYPE_CHECKING:
    from knnlab.optimisers.problem import Problem
    from knnlab.selection.search import Found

MOST_CANDIDATES = 10_000_000


@dataclass(frozen=True, kw_only=True)
class Search(Selector):
    iterations: tuple[int, ...] = iterations_option(100)
    wolves: int = option(10, partial(values.whole, low=3, high=10_000))
    screen: str | int = option("auto", word_or(["auto", "none"], values.whole, 1, MOST_FEATURES))

    @abstractmethod
    def optimise(self, problem: Problem) -> None:
        """Spend the problem's budget, or part of it."""

    def conflict(self) -> str | None:
        if (budget := self.wolves * max(self.iterations)) <= MOST_CANDIDATES:
            return None
        return (
            f"{self.name} would score {budget:,} candidates in each search, "
            f"and the limit is {MOST_CANDIDATES:,}. Use fewer wolves or iterations."
        )

    def settings(self) -> list[str]:
        return []

    def setup(self) -> str:
        budget = f"{joined(self.iterations)} iterations of {self.wolves} candidates"
        setup = f"had {budget} to minimise {self.fitness_in_words()}."
        screen = "An mRMR screen, fitted on the training rows, first cut"
        if self.screen == "auto":
            wide = f"over {WIDE} features, and more than training rows"
            return f"{setup} {screen} wide data ({wide}) to {WIDE} features."
        if self.screen == "none":
            return setup
        return f"{setup} {screen} the data to at most {self.screen} features."

    def passed(self, training: Training) -> int:
        """How many features the screen lets through."""
        if isinstance(self.screen, int):
            return min(self.screen, training.features)
        if self.screen == "auto" and is_wide(training):
            return WIDE
        return training.features

    def find(self, training: Training, k: int) -> Found:
        import numpy as np

        from knnlab.selection.ranking import by_mrmr, narrowed
        from knnlab.selection.search import search

        passed, screened = np.arange(training.features), training
        if self.passed(training) < training.features:
            passed = np.sort(by_mrmr(training, self.passed(training)))
            screened = narrowed(training, passed)
        assert training.iterations
        found = search(
            self.optimise,
            self.inner_knn(screened, k, self.breaks_ties(training)).error,
            len(passed),
            self.wolves,
            training.iterations,
            training.seed,
            self.error_weight,
            self.graded,
            out_of=training.features,
            worst=1.0 if training.target.classes else 100.0,  # a regression's error is unbounded
        )
        weights = np.zeros(training.features)
        weights[passed] = found.weights
        return found._replace(weights=weights)


@dataclass(frozen=True, kw_only=True)
class BuiltInSearch(Search):
    optimiser: Optimiser  # each of its options is the engine's too
    tuning: Mapping[str, Any] = field(default_factory=dict, hash=False)  # those that were set

    def parsers(self) -> dict[str, Parser]:
        return super().parsers() | {key: own.parse for key, own in self.optimiser.options.items()}

    def options(self) -> dict[str, Any]:
        given = {**vars(self), **self.optimiser.defaults, **self.tuning}
        return {key: given[key] for key in self.parsers() if key != "iterations"}

    def with_options(self, options: Mapping[str, Any]) -> Self:
        tuning = {key: value for key, value in options.items() if key in self.optimiser.options}
        others = {key: value for key, value in options.items() if key not in tuning}
        return replace(self, tuning={**self.tuning, **tuning}, **others)

    def settings(self) -> list[str]:
        """The optimiser's options that were left as they are. The others stand beside its name."""
        left = [
            f"{key}: {list(value) if isinstance(value, tuple) else value}"
            for key, value in self.optimiser.defaults.items()
            if key not in self.changed and value not in ("auto", "none")
        ]
        return [f"its defaults ({', '.join(left)})"] if left else []

    def optimise(self, problem: Problem) -> None:
        self.optimiser.load(**self.tuning)(problem)
