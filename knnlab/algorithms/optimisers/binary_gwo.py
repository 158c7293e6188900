"""GWO over subsets."""

import numpy as np

from knnlab.algorithms.optimisers.gwo import gwo, step
from knnlab.algorithms.optimisers.problem import Problem
from knnlab.algorithms.optimisers.random_search import of_all_sizes
from knnlab.algorithms.optimisers.visited import Visited


def _draw(x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return rng.random(x.shape) < 1 / (1 + np.exp(-10 * (x - 0.5)))


def published_gwo(problem: Problem) -> None:
    """bGWO2 of Emary, Zawbaa and Hassanien (2016)."""
    rng = problem.rng

    def move(pack: np.ndarray, leaders: np.ndarray, a: float) -> np.ndarray:
        return _draw(step(pack, leaders, a, rng), rng)

    gwo(problem, rng.random((problem.population, problem.features)) < 0.5, move)


def roaming_gwo(problem: Problem) -> None:
    """Starts from all sizes, measures each step from the wolf, and tries no subset twice."""
    rng, visited = problem.rng, Visited(problem)

    def move(pack: np.ndarray, leaders: np.ndarray, a: float) -> np.ndarray:
        x = pack + step(np.zeros_like(pack), leaders - pack, a, rng)
        return visited.avoid(_draw(x, rng), a)

    gwo(problem, visited.avoid(of_all_sizes(problem)), move)


def binary_gwo(problem: Problem, form: str) -> None:
    {"fresh": roaming_gwo, "sigmoid": published_gwo}[form](problem)
