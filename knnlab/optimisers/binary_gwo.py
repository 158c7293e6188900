"""GWO over subsets, as published and in knnlab's own form."""

import numpy as np

from knnlab.optimisers.gwo import gwo, step
from knnlab.optimisers.problem import Problem
from knnlab.optimisers.transfer import after_step


def binary_gwo(problem: Problem, form: str, transfer: str, a_range: tuple[float, float]) -> None:
    """The form `sigmoid` with s2 is bGWO2 of Emary, Zawbaa and Hassanien (2016).

    The form `fresh` measures each step from the wolf. Under a V shape, a feature on which a wolf
    and its leaders agree then stays as it is, so a small subset stays small among thousands.
    """
    rng = problem.rng

    def move(pack: np.ndarray, leaders: np.ndarray, a: float) -> np.ndarray:
        origin = pack if form == "fresh" else 0.0
        reached = origin + step(pack - origin, leaders - origin, a, rng)
        return after_step(transfer, pack, reached, rng).astype(np.float64)

    gwo(problem, problem.start.round(), move, a_range)
