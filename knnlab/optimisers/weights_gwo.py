"""GWO over feature weights from 0 to 1."""

import numpy as np

from knnlab.optimisers.gwo import gwo, step
from knnlab.optimisers.problem import Problem


def weights_gwo(problem: Problem, a_range: tuple[float, float]) -> None:
    rng = problem.rng

    def move(pack: np.ndarray, leaders: np.ndarray, a: float) -> np.ndarray:
        # Wolves gather at the origin, where steps are smallest. A random one favours no weight.
        origin = rng.random(problem.features)
        return (origin + step(pack - origin, leaders - origin, a, rng)).clip(0, 1)

    gwo(problem, problem.start, move, a_range)
