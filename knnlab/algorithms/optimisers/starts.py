"""First populations."""

import numpy as np

from knnlab.algorithms.optimisers.problem import Problem


def scattered(problem: Problem) -> np.ndarray:
    """Uniform positions in the unit cube, mirrored in the rare case that none keeps a feature."""
    positions = problem.rng.random((problem.population, problem.features))
    return positions if positions.max() > 0.5 else 1 - positions


def of_all_sizes(problem: Problem) -> np.ndarray:
    """Random subsets of up to about 100 features. A fair coin would always keep about half."""
    evenly = (np.arange(problem.population)[:, None] + 0.5) / problem.population
    chances = evenly * min(1, 100 / problem.features)
    return problem.rng.random((problem.population, problem.features)) < chances
