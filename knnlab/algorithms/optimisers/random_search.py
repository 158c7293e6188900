"""New random subsets until the budget is spent: the control."""

import numpy as np

from knnlab.algorithms.optimisers.problem import Problem
from knnlab.algorithms.optimisers.visited import Visited


def of_all_sizes(problem: Problem) -> np.ndarray:
    """Random subsets of up to about 100 features. A fair coin would always keep about half."""
    evenly = (np.arange(problem.population)[:, None] + 0.5) / problem.population
    chances = evenly * min(1, 100 / problem.features)
    return problem.rng.random((problem.population, problem.features)) < chances


def random_search(problem: Problem) -> None:
    visited = Visited(problem)
    for _ in range(problem.iterations):
        problem.fitness(visited.avoid(of_all_sizes(problem)))
