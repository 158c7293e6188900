"""What every optimiser is handed: the fitness, the budget, and ways to draw a first population."""

from collections.abc import Callable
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
    ) -> None:
        self.features, self.population, self.iterations = features, population, iterations
        self.budget, self.rng = population * iterations, rng
        self.failure: Exception | None = None  # It is kept, as some optimisers swallow errors.
        # An optimiser may change the attributes above, so the budget is kept apart from them.
        self._objective, self._shape = objective, (iterations, population)
        self._spent, self._turn = 0, Lock()
        self._best, self._improvements = np.inf, np.full(iterations, np.inf)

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
        iterations, population = self._shape
        scores = self._objective(pack[: iterations * population - self._spent])
        for score in scores.tolist():
            if score < self._best:
                self._best = self._improvements[self._spent // population] = score
            self._spent += 1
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

    @property
    def history(self) -> np.ndarray:
        """The best score after each iteration."""
        return np.minimum.accumulate(self._improvements)


def scattered(problem: Problem) -> np.ndarray:
    """Uniform positions in the unit cube, mirrored in the rare case that none keeps a feature."""
    positions = problem.rng.random((problem.population, problem.features))
    return positions if positions.max() > 0.5 else 1 - positions


def of_all_sizes(problem: Problem) -> np.ndarray:
    """Random subsets, with sizes spread on a log scale from about 2 to 100.

    A fair coin for each feature would only ever keep about half of them.
    """
    rng, count, features = problem.rng, problem.population, problem.features
    places = (np.arange(count) + rng.random(count)) / count
    sizes = 2 * (min(features, 100) / 2) ** places
    return rng.random((count, features)) < sizes[:, None] / features


class Visited:
    """The subsets that an optimiser has tried. The empty one counts as tried from the start."""

    def __init__(self, problem: Problem) -> None:
        self.rng, self.untried = problem.rng, 2**problem.features
        self.seen = np.zeros(2 * problem.population * (problem.iterations + 1), np.uint64)
        self.avoid(np.zeros((1, problem.features), bool))

    def avoid(self, subsets: np.ndarray, a: float = 2.0) -> np.ndarray:
        """`subsets` (count, features) of booleans, with new ones in place of tried ones."""
        from knnlab._fast.visited import avoid_seen

        pack = subsets.copy()
        if self.untried:
            seed = np.uint64(self.rng.bit_generator.random_raw())
            self.untried -= avoid_seen(pack, subsets, self.seen, a, seed)
        return pack.astype(np.float64)
