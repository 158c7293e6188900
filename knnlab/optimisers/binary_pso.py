"""Binary particle swarm optimisation: Kennedy and Eberhart (1997)."""

import numpy as np

from knnlab.optimisers.problem import Problem
from knnlab.optimisers.transfer import after_velocity


def binary_pso(
    problem: Problem, inertia: float, c1: float, c2: float, v_max: float, transfer: str
) -> None:
    rng, shape = problem.rng, (problem.population, problem.features)
    x, v = problem.start.round(), np.zeros(shape)
    own_best, own_score = x.copy(), np.full(problem.population, np.inf)
    for _ in range(problem.iterations):
        scores = problem.fitness(x)
        better = scores < own_score
        own_best[better], own_score[better] = x[better], scores[better]
        swarm_best = own_best[own_score.argmin()]

        r1, r2 = rng.random((2, *shape))
        v = inertia * v + c1 * r1 * (own_best - x) + c2 * r2 * (swarm_best - x)
        v = v.clip(-v_max, v_max)
        x = after_velocity(transfer, x, v, rng).astype(np.float64)
