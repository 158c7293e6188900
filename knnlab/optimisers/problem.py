"""What every optimiser is handed: the fitness, the budget and a first population."""

from collections.abc import Callable
from functools import cached_property
from threading import Lock
from typing import Any

import numpy as np


class Stop(BaseException):
    """Ends an optimiser. Like KeyboardInterrupt, it passes through `except Exception`."""


class Problem:
    """`objective` maps positions (count, features) to scores (count,), and lower is better.

    The `budget` is `population` x `iterations` positions, however they are grouped into calls.
    """

    def __init__(
        self,
        objective: Callable[[np.ndarray], np.ndarray],
        features: int,
        population: int,
        iterations: int,
        rng: np.random.Generator,
        start: np.ndarray | None = None,
    ) -> None:
        self.features, self.population, self.iterations = features, population, iterations
        self.budget, self.rng = population * iterations, rng
        self.failure: Exception | None = None  # It is kept, as some optimisers swallow errors.
        # An optimiser may change the attributes above, so the budget is kept apart from them.
        self._objective, self._left, self._turn = objective, self.budget, Lock()
        self._start = start

    @cached_property
    def start(self) -> np.ndarray:
        """A first population (population, features): the search's, or else uniform positions."""
        return scattered(self) if self._start is None else self._start.astype(np.float64)

    def fitness(self, positions: Any) -> Any:
        """A number for one position (features,), or an array for many (count, features).

        Asked for more than the budget has left, it scores what fits and ends the optimiser.
        """
        if self.failure:
            raise Stop
        try:
            positions = self._checked(positions)
            with self._turn:
                scores = self._spend(positions.reshape(-1, self.features))
        except Exception as error:
            self.failure = error
            raise
        return scores if positions.ndim == 2 else float(scores[0])

    def _spend(self, pack: np.ndarray) -> np.ndarray:
        scores = self._objective(pack[: self._left])
        self._left -= len(scores)
        if len(scores) < len(pack):
            raise Stop
        return scores

    def _checked(self, given: Any) -> np.ndarray:
        try:
            positions = np.asarray(given, np.float64)
        except (TypeError, ValueError) as error:
            raise ValueError(f"problem.fitness takes an array of numbers: {error}") from None
        if positions.ndim not in (1, 2) or positions.shape[-1] != self.features or not len(given):
            raise ValueError(
                f"problem.fitness was given shape {positions.shape}. "
                f"It takes one position, ({self.features},), or some, (count, {self.features})."
            )
        if np.isnan(positions).any():
            raise ValueError("problem.fitness was given a position that holds NaN.")
        return positions


def scattered(problem: Problem) -> np.ndarray:
    """Uniform positions in the unit cube, mirrored in the rare case that none keeps a feature."""
    positions = problem.rng.random((problem.population, problem.features))
    return positions if positions.max() > 0.5 else 1 - positions


def of_all_sizes(count: int, features: int, rng: np.random.Generator) -> np.ndarray:
    """Random subsets that are not empty, with sizes spread on a log scale from about 2 to 100.

    A fair coin for each feature would only ever keep about half of them.
    """
    places = (np.arange(count) + rng.random(count)) / count
    sizes = 2 * (min(features, 100) / 2) ** places
    draws = rng.random((count, features))
    return (draws < sizes[:, None] / features) | (draws == draws.min(axis=1, keepdims=True))
