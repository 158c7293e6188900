"""GWO over subsets, as published and in knnlab's own form."""

from itertools import count

import numpy as np

from knnlab.optimisers.gwo import gwo, step
from knnlab.optimisers.problem import Problem, Visited, of_all_sizes, scattered
from knnlab.optimisers.transfer import after_step


def binary_gwo(problem: Problem, form: str, transfer: str, a_range: tuple[float, float]) -> None:
    if form == "sigmoid":
        _published(problem, "s2" if transfer == "auto" else transfer, a_range)
    else:
        _roaming(problem, "v2" if transfer == "auto" else transfer, a_range)


def _published(problem: Problem, transfer: str, a_range: tuple[float, float]) -> None:
    """With s2, this is bGWO2 of Emary, Zawbaa and Hassanien (2016)."""
    rng = problem.rng

    def move(pack: np.ndarray, leaders: np.ndarray, a: float) -> np.ndarray:
        return after_step(transfer, pack, step(pack, leaders, a, rng), rng)

    gwo(problem, scattered(problem) > 0.5, move, a_range)


def _roaming(problem: Problem, transfer: str, a_range: tuple[float, float]) -> None:
    """Scouts subsets of all sizes, then measures each step from the wolf, and repeats no subset.

    A pack that follows its first leaders polishes a large subset full of noise, so it scouts for
    a tenth of the iterations. Under a V shape, a feature on which a wolf and its leaders agree
    stays as it is, so a small subset stays small among thousands of features.
    """
    rng, visited = problem.rng, Visited(problem)
    iteration = count(1)

    def move(pack: np.ndarray, leaders: np.ndarray, a: float) -> np.ndarray:
        if next(iteration) < problem.iterations / 10:
            return visited.avoid(of_all_sizes(problem))
        reached = pack + step(np.zeros_like(pack), leaders - pack, a, rng)
        return visited.avoid(after_step(transfer, pack, reached, rng), a)

    gwo(problem, visited.avoid(of_all_sizes(problem)), move, a_range)
