"""Filters rank the features, and the fitness decides how many of the best to keep."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from knnlab.engine import Training, option
from knnlab.optimisers.catalog import word_or
from knnlab.options import values
from knnlab.selection.engine import MOST_FEATURES, Selector

if TYPE_CHECKING:
    import numpy as np

    from knnlab.optimisers.problem import Problem
    from knnlab.selection.search import Found

_SIZES_TRIED = 100


@dataclass(frozen=True, kw_only=True)
class Filter(Selector):
    size: str | int = option("auto", word_or(["auto"], values.whole, 1, MOST_FEATURES))

    @abstractmethod
    def ranking(self, training: Training) -> np.ndarray:
        """The features, best first."""

    def setup(self) -> str:
        if self.size == "auto":
            return f"kept as many of the best features as minimised {self.fitness_in_words()}."
        return f"kept the best {self.size} features."

    def find(self, training: Training, k: int) -> Found:
        import numpy as np

        from knnlab.selection.search import search

        features, places = training.features, self.ranking(training).argsort()
        sizes = np.array([self.size])
        if self.size == "auto":
            sizes = np.unique(np.geomspace(1, features, _SIZES_TRIED).round())

        def each_size(problem: Problem) -> None:
            problem.fitness(places < sizes[:, None])

        error = self.inner_knn(training, k, self.breaks_ties(training)).error
        return search(each_size, error, features, len(sizes), 1, training.seed, self.error_weight)


@dataclass(frozen=True, kw_only=True)
class Anova(Filter):
    def ranking(self, training: Training) -> np.ndarray:
        from knnlab.selection.ranking import by_anova

        return by_anova(training)


@dataclass(frozen=True, kw_only=True)
class ReliefF(Filter):
    neighbours: int = option(10, partial(values.whole, low=1, high=values.MOST_K))
    samples: int = option(1000, partial(values.whole, low=1, high=100_000_000))

    def settings(self) -> list[str]:
        return [f"{self.neighbours} neighbours for each of up to {self.samples:,} rows"]

    def ranking(self, training: Training) -> np.ndarray:
        from knnlab.selection.ranking import by_relieff

        return by_relieff(training, self.neighbours, self.samples)
