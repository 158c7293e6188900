"""What every optimiser is handed: the fitness, the budget and the record."""

from collections.abc import Callable

import numpy as np


class BudgetSpent(BaseException):
    """Ends an optimiser. Like KeyboardInterrupt, it passes through `except Exception`."""


class Problem:
    """`objective` maps positions (count, features) to scores (count,), and lower is better.

    The budget is `population` x `iterations` positions, however they are grouped into calls.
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
        self.rng = rng
        self._objective, self._budget, self._spent = objective, population * iterations, 0
        self._best, self._improvements = np.inf, np.full(iterations, np.inf)

    def fitness(self, positions: np.ndarray) -> np.ndarray:
        scores = self._objective(positions[: self._budget - self._spent])
        for score in scores.tolist():
            if score < self._best:
                self._best = self._improvements[self._spent // self.population] = score
            self._spent += 1
        if len(scores) < len(positions):
            raise BudgetSpent
        return scores

    @property
    def history(self) -> np.ndarray:
        """The best score after each iteration."""
        return np.minimum.accumulate(self._improvements)
