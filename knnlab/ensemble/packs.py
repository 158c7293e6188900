"""The packs: several short feature searches, each on its own half of the training rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from knnlab.core.parallel import each
from knnlab.core.scores import Score, Tested
from knnlab.data.dealing import derive_seed, hold_out
from knnlab.engine import Training
from knnlab.ensemble import picking
from knnlab.ensemble.members import Space
from knnlab.optimisers.problem import Problem
from knnlab.selection.engine import WIDE
from knnlab.selection.fitness import InnerKnn
from knnlab.selection.ranking import by_anova, narrowed
from knnlab.selection.search import search

HUNTING_K = 5
LEADERS = 3
ERROR_WEIGHT = 0.99
FEWEST_ROWS, MOST_ROWS = 20, 1000
MOST_SHARES = 250_000  # rows x classes in one set of votes, which bounds the memory
WIDEST_SCREEN, NARROWEST_SCREEN = 500, 50


def _brier(tested: Tested) -> np.ndarray:
    return picking.brier(picking.misses(tested.predictions, tested.shares, tested.truth))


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

    def hunt(self, training: Training, spaces: list[Space], weights: str) -> list[Hunt]:
        """The packs divide the iterations between them, and take the `spaces` in turn."""
        iterations = training.iterations
        assert iterations
        count = min(self.count, iterations)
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
                iterations=(iterations + pack) // count,
                seed=seed,
                score=_BRIER,
            )
            best, evaluations = self._search(narrowed(own, screens[pack]), weights)
            leaders = np.zeros((len(best), training.features), bool)
            leaders[:, screens[pack]] = best
            return Hunt(space, leaders, evaluations)

        return each(of_pack, range(count))

    def _search(self, own: Training, weights: str) -> tuple[np.ndarray, int]:
        """The best subsets that one search scores, and how many it scores."""
        inner = InnerKnn(own, HUNTING_K, weights, "loo", brier=False)
        leaders, fitness = np.empty((0, own.features)), np.empty(0)

        def error(subsets: np.ndarray) -> np.ndarray:
            nonlocal leaders, fitness
            errors = inner.error(subsets)
            new = ERROR_WEIGHT * errors + (1 - ERROR_WEIGHT) * subsets.mean(axis=1)
            leaders, fitness = np.concatenate([leaders, subsets]), np.concatenate([fitness, new])
            best = fitness.argsort(kind="stable")[:LEADERS]
            leaders, fitness = leaders[best], fitness[best]
            return errors

        assert own.iterations
        found = search(
            self.optimise, error, own.features, self.wolves, own.iterations, own.seed, ERROR_WEIGHT
        )
        return leaders, found.evaluations


def _screens(training: Training, count: int) -> list[np.ndarray]:
    """The features that each pack sees: all or, of many, fewer and fewer of the best by ANOVA."""
    if training.features <= WIDE:
        return [np.arange(training.features)] * count
    ranking = by_anova(training)
    sizes = np.geomspace(min(WIDEST_SCREEN, training.features), NARROWEST_SCREEN, count)
    return [np.sort(ranking[: round(size)]) for size in sizes]
