"""The Grey Wolf Optimizer: the paper's Algorithm 2, in the form of Mirjalili and others (2014)."""

from collections.abc import Callable
from itertools import cycle, islice

import numpy as np

from knnlab.core.gwo import coefficients, decay, follow, mean_of_three
from knnlab.optimisers.problem import Problem


def step(wolves: np.ndarray, leaders: np.ndarray, a: float, rng: np.random.Generator) -> np.ndarray:
    """Eqs. 3-12, with a draw for each leader, wolf and coordinate.

    `wolves` is (wolves, dimensions), and `leaders` (3, 1 or wolves, dimensions).
    """
    r1, r2 = rng.random((2, 3, *wolves.shape))
    A, C = coefficients(a, r1, r2, True)
    return mean_of_three(*follow(wolves, leaders, A, C, True))


def _best_three(positions: np.ndarray, scores: np.ndarray) -> list[int]:
    """Three different positions, if there are as many. Equal scores: the earlier comes first."""
    best: dict[bytes, int] = {}
    for place in scores.argsort(kind="stable").tolist():
        best.setdefault(positions[place].tobytes(), place)
        if len(best) == 3:
            break
    return list(islice(cycle(best.values()), 3))


def gwo(
    problem: Problem,
    pack: np.ndarray,
    move: Callable[[np.ndarray, np.ndarray, float], np.ndarray],
    a_range: tuple[float, float] = (0.0, 2.0),
) -> np.ndarray:
    """Hunt from `pack`, and return the best position. `move(pack, leaders, a)` takes a `step`."""
    leaders, scores = pack[:0], np.empty(0)
    for j in range(problem.iterations):
        positions = np.concatenate([leaders, pack])
        scores = np.concatenate([scores, problem.fitness(pack)])
        best = _best_three(positions, scores)
        leaders, scores = positions[best], scores[best]
        pack = move(pack, leaders[:, None], decay(*a_range, j, problem.iterations))
    return leaders[0]
