"""Feature search: any optimiser on the fitness of subsets, with the same aids for all."""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from knnlab.errors import KnnlabError, joined
from knnlab.optimisers.problem import Problem, Stop, of_all_sizes

_TRIES = 4  # for each subset that the escape needs


class Found(NamedTuple):
    weights: np.ndarray  # (features,); a subset has 0 and 1
    fitness: float
    evaluations: int  # distinct candidates
    history: np.ndarray  # the best fitness after each iteration
    leaders: np.ndarray  # (up to 3, features): the best candidates, best first
    aids: str  # those that it had, in words


@dataclass
class Fitness:
    """error_weight · error + (1 - error_weight) · share of features kept, computed once for each.

    `error` maps weights (count, features) to errors (count,). An empty candidate has the `worst`
    fitness, and of equal ones the first leads. The share is `out_of` the features before a screen.
    """

    error: Callable[[np.ndarray], np.ndarray]
    features: int
    error_weight: float = 0.99
    graded: bool = False  # whether candidates are weights, and not subsets
    out_of: int | None = None
    worst: float = 1.0
    leaders: list[tuple[float, np.ndarray]] = field(default_factory=list)

    def __post_init__(self) -> None:
        nothing = np.zeros(self.features, np.float64 if self.graded else bool)
        self.known = {hash(nothing.tobytes()): self.worst}

    def unknown(self, pack: np.ndarray) -> dict[int, np.ndarray]:
        """The different candidates that have no fitness yet, by their keys."""
        return {key: one for one in pack if (key := hash(one.tobytes())) not in self.known}

    def __call__(self, pack: np.ndarray) -> np.ndarray:
        if new := self.unknown(pack):
            errors = self.error(np.array(list(new.values()), np.float64)).tolist()
            for (key, one), error in zip(new.items(), errors, strict=True):
                kept = int(np.count_nonzero(one)) / (self.out_of or self.features)
                self.known[key] = self.error_weight * error + (1 - self.error_weight) * kept
                self.leaders.append((self.known[key], one.copy()))
            self.leaders = sorted(self.leaders, key=lambda leader: leader[0])[:3]
        return np.array([self.known[hash(one.tobytes())] for one in pack])


def _escapes(fitness: Fitness, pack: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A new subset near the leaders for each repeat in `pack`, as far as they can be found."""
    own = fitness.unknown(pack)
    wanted = min(len(pack), 2**fitness.features - len(fitness.known)) - len(own)
    if wanted <= 0 or not fitness.leaders:
        return pack[:0]
    count, leaders = _TRIES * (wanted + 2), np.array([one for _, one in fitness.leaders])
    near = leaders[rng.integers(len(leaders), size=count)]
    # As many features are dropped as added, on average. Later tries change more of them.
    flips, sizes = np.linspace(0.5, 3, count)[:, None], near.sum(axis=1, keepdims=True)
    near ^= rng.random(near.shape) * (1 + np.where(near, sizes, fitness.features - sizes)) < flips
    new = [one for key, one in fitness.unknown(near).items() if key not in own][:wanted]
    return np.array(new, bool).reshape(-1, fitness.features)


def search(
    optimiser: Callable[[Problem], object],
    fitness: Fitness,
    population: int,
    iterations: int,
    seed: int,
    aids: Collection[str] = (),
) -> Found:
    """A position keeps its features above 0.5 or, if the fitness is graded, is their weights.

    The `aids` are paid from the budget. They never change what the optimiser is told of its own
    positions, so they serve any optimiser alike:

    - scouting spends the first tenth of the iterations on random subsets of all sizes;
    - start makes `problem.start` the best of those, or else a population of all sizes;
    - escape spends each repeated candidate on a new subset near the best three so far.
    """
    rng, features = np.random.default_rng(seed), fitness.features
    spent: list[float] = []  # the fitness that each candidate of the budget brought

    def objective(positions: np.ndarray) -> np.ndarray:
        pack = positions if fitness.graded else positions > 0.5
        extra = _escapes(fitness, pack, own_rng) if "escape" in aids else pack[:0]
        scores = fitness(np.concatenate([pack, extra]))
        spent.extend(scores[: len(pack)].tolist())
        if len(extra):
            spent[-1] = min(spent[-1], scores.min())
        return scores[: len(pack)]

    (own_rng,), had = rng.spawn(1), []
    scouting = iterations // 10 if "scouting" in aids else 0
    start = of_all_sizes(population, features, own_rng)
    for _ in range(scouting):
        scouts = of_all_sizes(population, features, own_rng)
        both = np.vstack([start, scouts]) if spent else scouts
        objective(scouts)
        start = both[fitness(both).argsort(kind="stable")[:population]]
    if scouting:
        had.append("scouting of random subsets of all sizes for a tenth of the iterations")
    problem = Problem(
        objective,
        features,
        population,
        iterations - scouting,
        rng,
        start if "start" in aids else None,
    )
    with suppress(Stop):
        optimiser(problem)
    if problem.failure:
        raise problem.failure
    if not fitness.leaders or len(spent) == scouting * population:
        raise KnnlabError(
            "the optimiser ended without scoring a subset. "
            "It must call problem.fitness on a position with a value above 0.5."
        )
    if "start" in aids and "start" in vars(problem):
        had.append(f"a start from {'the best of those' if scouting else 'subsets of all sizes'}")
    if "escape" in aids:
        had.append("an escape that spent each repeated candidate on a new one near the best three")
    ends = np.minimum(np.arange(1, iterations + 1) * population, len(spent)) - 1
    best = np.array([one for _, one in fitness.leaders], np.float64)
    history = np.minimum.accumulate(spent)[ends]
    return Found(best[0], fitness.leaders[0][0], len(fitness.known) - 1, history, best, joined(had))
