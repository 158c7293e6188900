"""The whale optimisation algorithm: Mirjalili and Lewis (2016)."""

import numpy as np

from knnlab.core.gwo import coefficients, decay, follow
from knnlab.optimisers.problem import Problem
from knnlab.optimisers.transfer import after_step


def whale(problem: Problem, a_range: tuple[float, float], spiral: float, transfer: str) -> None:
    """With no transfer function, whales swim in the unit cube, where above 0.5 means kept."""
    rng, size = problem.rng, problem.population
    x = problem.start
    if transfer != "none":
        x = x.round()
    best, best_score = x[0], np.inf
    for j in range(problem.iterations):
        scores = problem.fitness(x)
        if scores.min() < best_score:
            best, best_score = x[scores.argmin()], scores.min()

        # A whale encircles the best one as a wolf follows a leader or, if |A| >= 1, a random one.
        a = decay(*a_range, j, problem.iterations)
        r1, r2 = rng.random((2, *x.shape))
        A, C = coefficients(a, r1, r2, True)
        followed = np.where(abs(A) < 1, best, x[rng.integers(size, size=size)])
        encircling = follow(x, followed, A, C, True)

        turn = rng.uniform(-1, 1, (size, 1))
        spiralling = abs(best - x) * np.exp(spiral * turn) * np.cos(2 * np.pi * turn) + best

        reached = np.where(rng.random((size, 1)) < 0.5, encircling, spiralling)
        if transfer == "none":
            x = reached.clip(0, 1)
        else:
            x = after_step(transfer, x, reached, rng).astype(np.float64)
