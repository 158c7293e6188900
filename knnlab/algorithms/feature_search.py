"""Searches over feature weights in [0, 1]. A subset is weights of 0 and 1.

Each search scores at most `wolves` candidates in each of `iterations` rounds, the first of them
at random. It knows nothing of its objective but the error that it returns.
"""

import hashlib
from collections.abc import Callable, Container
from dataclasses import dataclass

import numpy as np

from knnlab.algorithms.gwo import decay
from knnlab.algorithms.minimize import Leaders, step
from knnlab.algorithms.parallel import each, shares

ERROR_WEIGHT = 0.99
_NUDGES = 200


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


def _key(weights: np.ndarray) -> bytes:
    return hashlib.blake2b(weights.data, digest_size=16).digest()


def _nudge(subset: np.ndarray, seen: Container[bytes], a: float, rng: np.random.Generator) -> None:
    """Move `subset` to a nearby one that is neither empty nor seen.

    A coin decides whether to add or to drop. Mostly one feature changes, but while `a` is large
    it can be most of the subset's size. The longer this takes, the more flips come on top.
    """
    if subset.any() and _key(subset) not in seen:
        return
    start = subset.copy()
    sides = np.flatnonzero(start == 0), np.flatnonzero(start)
    for attempt in range(_NUDGES):
        coin, luck = rng.random(2)
        side = sides[int(coin < 0.5)]
        most = 0.375 * a * min(len(side), max(1, len(sides[1])))
        flips = rng.permutation(side)[: int((1 + most) ** luck)]
        if attempt >= 8:
            flips = np.concatenate([flips, rng.integers(len(start), size=attempt // 8)])
        subset[:] = start
        subset[flips] = 1 - start[flips]
        if subset.any() and _key(subset) not in seen:
            return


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
    errors: dict[bytes, float] = {}
    leaders, history = Leaders(features), np.empty(iterations)
    pack = _scattered(method, (wolves, features), rng)
    for j in range(iterations):
        a, new = decay(0.0, 2.0, j, iterations), []
        for wolf in pack:
            if method in ("fresh", "random") and len(errors) < 2**features - 1:
                _nudge(wolf, errors, a, rng)
            if not wolf.any():
                wolf[rng.integers(features)] = 1
            if _key(wolf) not in errors:
                errors[_key(wolf)] = np.nan
                new.append(wolf)
        if new:
            scored = np.array(new)
            found = np.concatenate(each(error, [scored[part] for part in shares(len(new))]))
            errors.update(zip(map(_key, new), found.tolist(), strict=True))
            kept = (scored > 0).mean(axis=1)
            leaders.consider(scored, ERROR_WEIGHT * found + (1 - ERROR_WEIGHT) * kept)
        if method == "random":
            pack = _scattered(method, pack.shape, rng)
        else:
            pack = _moved(method, pack, leaders.positions, a, rng)
        history[j] = leaders.scores[0]
    best = leaders.positions[0]
    return Found(best, errors[_key(best)], len(errors), history)
