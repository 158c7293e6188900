"""Feature search: any optimiser, on the fitness of subsets."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from knnlab.algorithms.optimisers.problem import Problem, Stop
from knnlab.errors import KnnlabError


class Found(NamedTuple):
    weights: np.ndarray  # (features,); a subset has 0 and 1
    error: float  # as the search saw it
    fitness: float
    evaluations: int  # distinct candidates
    history: np.ndarray  # the best fitness after each iteration


def search(
    optimiser: Callable[[Problem], object],
    error: Callable[[np.ndarray], np.ndarray],
    features: int,
    population: int,
    iterations: int,
    seed: int,
    error_weight: float = 0.99,
    weighted: bool = False,
    out_of: int | None = None,
    worst: float = 1.0,
) -> Found:
    """Minimise error_weight · error + (1 - error_weight) · share of features kept.

    A position keeps its features above 0.5 or, if `weighted`, is their weights. `error` maps
    weights (count, features) to errors (count,), and sees no candidate that is empty or that it
    has seen before. An empty one has the `worst` fitness, and of equal ones the first wins.
    After a screen, the share is `out_of` the features that there were before it.
    """
    nothing = np.zeros(features)
    known = {hash(nothing.tobytes()): worst}
    best = (nothing, 1.0, np.inf)

    def objective(positions: np.ndarray) -> np.ndarray:
        nonlocal best
        pack = positions if weighted else (positions > 0.5).astype(np.float64)
        keys = [hash(weights.tobytes()) for weights in pack]
        new = {key: place for place, key in enumerate(keys) if key not in known}
        if new:
            pack = pack[list(new.values())]
            errors = error(pack)
            kept = (pack > 0).sum(axis=1) / (out_of or features)
            fitness = error_weight * errors + (1 - error_weight) * kept
            known.update(zip(new, fitness.tolist(), strict=True))
            first = fitness.argmin()
            if fitness[first] < best[2]:
                best = pack[first], float(errors[first]), float(fitness[first])
        return np.array([known[key] for key in keys])

    problem = Problem(objective, features, population, iterations, np.random.default_rng(seed))
    with suppress(Stop):
        optimiser(problem)
    if problem.failure:
        raise problem.failure
    if len(known) == 1:
        raise KnnlabError(
            "the optimiser ended without scoring a subset. "
            "It must call problem.fitness on a position with a value above 0.5."
        )
    return Found(*best, len(known) - 1, problem.history)
