"""The packs: several short feature searches, each on its own half of the training rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from knnlab.core.parallel import each
from knnlab.core.scores import Score, Tested, half_brier, residuals
from knnlab.data.splits import derive_seed
from knnlab.engine import Training
from knnlab.ensemble.members import Space
from knnlab.optimisers.problem import Problem
from knnlab.selection.engine import WIDE
from knnlab.selection.fitness import InnerKnn
from knnlab.selection.ranking import by_anova, narrowed
from knnlab.selection.search import Fitness, search

HUNTING_K = 5
FEWEST_ROWS, MOST_ROWS = 20, 1000
WIDEST_SCREEN, NARROWEST_SCREEN = 500, 50


def _brier(tested: Tested) -> np.ndarray:
    return half_brier(residuals(tested.predictions, tested.shares, tested.truth))


_BRIER = Score("brier", "half the Brier score", "Brier", _brier, best=0, worst=1, unit="")


class Hunt(NamedTuple):
    space: Space
    leaders: np.ndarray  # (up to 3, features) of booleans: the best subsets, best first
    evaluations: int
    aids: str


@dataclass(frozen=True)
class Packs:
    optimise: Callable[[Problem], object]
    count: int
    wolves: int
    iterations: int  # of all packs together
    aids: tuple[str, ...]

    def hunt(self, training: Training, spaces: list[Space], weights: str) -> list[Hunt]:
        """The packs divide the iterations between them, and take the `spaces` in turn."""
        count = min(self.count, self.iterations)
        screens = _screens(training, count)
        rows = min(max(len(training.rows) // 2, FEWEST_ROWS), MOST_ROWS)

        def of_pack(pack: int) -> Hunt:
            space, seed = spaces[pack % len(spaces)], derive_seed(training.seed, pack)
            own = replace(training, rows=space.rows, seed=seed, score=_BRIER)
            own = narrowed(own.take(own.sample(rows, seed)), screens[pack])
            fitness = Fitness(InnerKnn(own, HUNTING_K, weights, "loo", False).error, own.features)
            iterations = (self.iterations + pack) // count
            found = search(self.optimise, fitness, self.wolves, iterations, seed, self.aids)
            leaders = np.zeros((len(found.leaders), training.features), bool)
            leaders[:, screens[pack]] = found.leaders
            return Hunt(space, leaders, found.evaluations, found.aids)

        return each(of_pack, range(count))


def _screens(training: Training, count: int) -> list[np.ndarray]:
    """The features that each pack sees: all or, of many, fewer and fewer of the best by ANOVA."""
    if training.features <= WIDE:
        return [np.arange(training.features)] * count
    ranking = by_anova(training)
    sizes = np.geomspace(min(WIDEST_SCREEN, training.features), NARROWEST_SCREEN, count)
    return [np.sort(ranking[: round(size)]) for size in sizes]
