"""Searches over feature weights in [0, 1]. A subset is weights of 0 and 1.

Each search scores at most `wolves` candidates in each of `iterations` rounds, the first of them
at random. It knows nothing of its objective but the error that it returns.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from knnlab.algorithms.gwo import decay
from knnlab.algorithms.optimisers.minimize import Leaders, step
from knnlab.algorithms.parallel import each, shares
from knnlab.algorithms.selection.candidates import Candidates

ERROR_WEIGHT = 0.99


@dataclass(frozen=True)
class Found:
    weights: np.ndarray  # (features,)
    error: float  # as the search saw it
    evaluations: int
    history: np.ndarray  # the best fitness after each iteration


def _draw(chances: np.ndarray, shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    return (rng.random(shape) < chances).astype(np.float64)


def _scattered(method: str, shape: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    if method == "weights":
        return rng.random(shape)
    # A fair coin for each feature, as published, only ever keeps about half of them.
    evenly = (np.arange(shape[0])[:, None] + 0.5) / shape[0]
    return _draw(np.array(0.5) if method == "sigmoid" else evenly, shape, rng)


def _moved(
    method: str, pack: np.ndarray, leaders: np.ndarray, a: float, rng: np.random.Generator
) -> np.ndarray:
    # GWO takes its smallest steps near the origin, so wolves gather there: as published, at
    # 'no features'. Measured from a random point, or from each wolf itself, no side is favoured.
    origin = {"sigmoid": 0.0, "weights": rng.random(pack.shape[1]), "fresh": pack}[method]
    three = np.resize(leaders, (3, 1, pack.shape[1]))  # a tiny space may have given fewer
    x = origin + step(pack - origin, three - origin, a, rng)
    if method == "weights":
        return x.clip(0, 1)
    return _draw(1 / (1 + np.exp(-10 * (x - 0.5))), x.shape, rng)  # Emary et al. (2016)


def search(
    error: Callable[[np.ndarray], np.ndarray],
    features: int,
    method: str,
    wolves: int,
    iterations: int,
    seed: int,
) -> Found:
    """Minimise 0.99 · error + 0.01 · share of features kept. Equal fitness: the first found wins.

    `error` maps candidates (count, features) to their errors (count,).
    `method` is 'fresh' or 'sigmoid' for binary GWO, 'weights' for continuous GWO, or 'random'.
    """
    rng = np.random.default_rng(seed)
    candidates, leaders = Candidates(wolves * iterations), Leaders(features)
    history, best_error = np.empty(iterations), 1.0
    pack = _scattered(method, (wolves, features), rng)
    for j in range(iterations):
        a = decay(0.0, 2.0, j, iterations)
        new = candidates.admit(pack, method in ("fresh", "random"), a, rng)
        if len(new):
            errors = np.concatenate(each(error, [new[part] for part in shares(len(new))]))
            kept = (new > 0).sum(axis=1) / features
            fitness = ERROR_WEIGHT * errors + (1 - ERROR_WEIGHT) * kept
            if j == 0 or fitness.min() < leaders.scores[0]:
                best_error = float(errors[fitness.argmin()])
            leaders.consider(new, fitness)
        if method == "random":
            pack = _scattered(method, pack.shape, rng)
        else:
            pack = _moved(method, pack, leaders.positions, a, rng)
        history[j] = leaders.scores[0]
    return Found(leaders.positions[0], best_error, candidates.count, history)
