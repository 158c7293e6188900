"""First populations."""

import numpy as np

from knnlab.optimisers.problem import Problem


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
