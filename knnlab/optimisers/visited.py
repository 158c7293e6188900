"""Moving subsets that are empty, or were tried before, to new ones nearby."""

import numpy as np

from knnlab.optimisers.problem import Problem


class Visited:
    """The subsets that an optimiser has tried. The empty one counts as tried from the start."""

    def __init__(self, problem: Problem) -> None:
        self.rng, self.untried = problem.rng, 2**problem.features
        self.seen = np.zeros(2 * problem.population * (problem.iterations + 1), np.uint64)
        self.avoid(np.zeros((1, problem.features), bool))

    def avoid(self, subsets: np.ndarray, a: float = 2.0) -> np.ndarray:
        """`subsets` (count, features) of booleans, with new ones in place of tried ones."""
        from knnlab._fast.visited import avoid_seen

        pack = subsets.copy()
        if self.untried:
            seed = np.uint64(self.rng.bit_generator.random_raw())
            self.untried -= avoid_seen(pack, subsets, self.seen, a, seed)
        return pack.astype(np.float64)
