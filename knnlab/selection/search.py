"""Feature search: any optimiser, on the fitness of subsets."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from knnlab.errors import KnnlabError
from knnlab.optimisers.problem import Problem, Stop


class Found(NamedTuple):
    weights: np.ndarray  # (features,); a subset has 0 and 1
    fitness: float
    evaluations: int  # distinct candidates
    history: np.ndarray  # the best fitness after each iteration
    leaders: np.ndarray  # (up to 3, features): the best candidates, best first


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
    nothing = np.zeros(features, np.float64 if weighted else bool)
    known = {hash(nothing.tobytes()): worst}
    leaders: list[tuple[float, np.ndarray]] = []

    def score(new: dict[int, np.ndarray]) -> None:
        pack = np.array(list(new.values()), np.float64)
        for key, weights, loss in zip(new, pack, error(pack).tolist(), strict=True):
            kept = int(np.count_nonzero(new[key])) / (out_of or features)
            known[key] = error_weight * loss + (1 - error_weight) * kept
            leaders.append((known[key], weights))
        leaders[:] = sorted(leaders, key=lambda leader: leader[0])[:3]

    def objective(positions: np.ndarray) -> np.ndarray:
        pack = list(positions if weighted else positions > 0.5)
        keys = [hash(weights.tobytes()) for weights in pack]
        if new := {key: one for key, one in zip(keys, pack, strict=True) if key not in known}:
            score(new)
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
    best = np.array([weights for _, weights in leaders])
    return Found(best[0], leaders[0][0], len(known) - 1, problem.history, best)
