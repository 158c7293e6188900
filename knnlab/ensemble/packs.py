"""The packs: several short feature searches, each on its own half of the training rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from knnlab.core.parallel import each
from knnlab.core.scores import Score, Tested, half_brier, residuals
from knnlab.data.splits import derive_seed, hold_out
from knnlab.engine import Training
from knnlab.ensemble.members import Space
from knnlab.optimisers.problem import Problem
from knnlab.selection.engine import WIDE
from knnlab.selection.fitness import InnerKnn, search
from knnlab.selection.ranking import by_anova, narrowed

HUNTING_K = 5
FEWEST_ROWS, MOST_ROWS = 20, 1000
MOST_SHARES = 250_000  # rows x classes in one set of votes, which bounds the memory
WIDEST_SCREEN, NARROWEST_SCREEN = 500, 50


def _brier(tested: Tested) -> np.ndarray:
    return half_brier(residuals(tested.predictions, tested.shares, tested.truth))


_BRIER = Score("brier", "half the Brier score", "Brier", _brier, best=0, worst=1, unit="")


def sample(training: Training, count: int, seed: int) -> np.ndarray:
    """The numbers of about `count` rows, with each class in proportion."""
    target, rows = training.target, len(training.rows)
    count = min(count, rows, MOST_SHARES // (target.classes or 1))
    return np.flatnonzero(~hold_out(target.values, 1 - count / rows, True, seed))


class Hunt(NamedTuple):
    space: Space
    leaders: np.ndarray  # (up to 3, features) of booleans: the best subsets, best first
    evaluations: int


@dataclass(frozen=True)
class Packs:
    optimise: Callable[[Problem], object]
    count: int
    wolves: int
    iterations: int  # of all packs together

    def hunt(self, training: Training, spaces: list[Space], weights: str) -> list[Hunt]:
        """The packs divide the iterations between them, and take the `spaces` in turn."""
        count = min(self.count, self.iterations)
        screens = _screens(training, count)
        rows = min(max(len(training.rows) // 2, FEWEST_ROWS), MOST_ROWS)

        def of_pack(pack: int) -> Hunt:
            space, seed = spaces[pack % len(spaces)], derive_seed(training.seed, pack)
            drawn = sample(training, rows, seed)
            own = replace(
                training,
                rows=space.rows[drawn],
                target=training.target.take(drawn),
                groups=None if training.groups is None else training.groups[drawn],
                seed=seed,
                score=_BRIER,
            )
            error = InnerKnn(narrowed(own, screens[pack]), HUNTING_K, weights, "loo", False).error
            iterations = (self.iterations + pack) // count
            found = search(self.optimise, error, len(screens[pack]), self.wolves, iterations, seed)
            leaders = np.zeros((len(found.leaders), training.features), bool)
            leaders[:, screens[pack]] = found.leaders
            return Hunt(space, leaders, found.evaluations)

        return each(of_pack, range(count))


def _screens(training: Training, count: int) -> list[np.ndarray]:
    """The features that each pack sees: all or, of many, fewer and fewer of the best by ANOVA."""
    if training.features <= WIDE:
        return [np.arange(training.features)] * count
    ranking = by_anova(training)
    sizes = np.geomspace(min(WIDEST_SCREEN, training.features), NARROWEST_SCREEN, count)
    return [np.sort(ranking[: round(size)]) for size in sizes]
