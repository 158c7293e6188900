"""Searches over feature weights in [0, 1]. A subset is weights of 0 and 1.

Each search scores at most `wolves` candidates in each of `iterations` rounds, the first of them
at random. It knows nothing of its objective but the error that it returns.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from knnlab.algorithms.gwo import decay
from knnlab.algorithms.minimize import Leaders, step
from knnlab.algorithms.parallel import each

ERROR_WEIGHT = 0.99
_NUDGES = 200


@dataclass(frozen=True)
class Found:
    weights: np.ndarray  # (features,)
    error: float  # as the search saw it
    evaluations: int
    history: np.ndarray  # the best fitness after each iteration


def _step_without_origin(
    wolves: np.ndarray, leaders: np.ndarray, a: float, rng: np.random.Generator
) -> np.ndarray:
    """GWO takes small steps near the origin, so wolves gather there. Measured from a new random
    point of the box at each step, 'off' is no stickier than 'on'."""
    origin = rng.random(wolves.shape[1])
    return step(wolves - origin, leaders - origin, a, rng) + origin


def _sigmoid(x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Emary et al. (2016): a feature is on with probability 1 / (1 + exp(-10 (x - 0.5)))."""
    return (rng.random(x.shape) < 1 / (1 + np.exp(-10 * (x - 0.5)))).astype(np.float64)


def _key(weights: np.ndarray) -> bytes:
    return weights.tobytes()


def _nudge(subset: np.ndarray, seen: Callable[[bytes], bool], rng: np.random.Generator) -> None:
    """Move `subset` to a nearby one that is neither empty nor seen: flip one feature, and one
    more after every few tries. If nothing turns up, the space is all but used up."""
    start = subset.copy()
    for attempt in range(_NUDGES):
        if subset.any() and not seen(_key(subset)):
            return
        subset[:] = start
        flips = rng.integers(len(subset), size=1 + attempt // 16)
        subset[flips] = 1 - start[flips]


def search(
    error: Callable[[np.ndarray], float],
    features: int,
    method: str,
    wolves: int,
    iterations: int,
    seed: int,
) -> Found:
    """Minimise 0.99 · error + 0.01 · share of features kept. Equal fitness: the first found wins.

    `method` is 'fresh' or 'sigmoid' for binary GWO, 'weights' for continuous GWO, or 'random'.
    """
    rng = np.random.default_rng(seed)
    errors: dict[bytes, float] = {}
    leaders, history = Leaders(features), np.empty(iterations)
    for j in range(iterations):
        if j == 0 or method == "random":
            pack = rng.random((wolves, features))
            pack = pack if method == "weights" else pack.round()
        else:
            a, three = (
                decay(0.0, 2.0, j - 1, iterations),
                np.resize(leaders.positions, (3, features)),
            )
            if method == "sigmoid":
                pack = _sigmoid(step(pack, three, a, rng), rng)
            else:
                pack = _step_without_origin(pack, three, a, rng).clip(0, 1)
                pack = pack if method == "weights" else pack.round()

        new: dict[bytes, np.ndarray] = {}
        for wolf in pack:
            if method in ("fresh", "random") and len(errors) + len(new) < 2**features - 1:
                _nudge(wolf, lambda key, new=new: key in errors or key in new, rng)  # type: ignore[misc]
            if not wolf.any():
                wolf[rng.integers(features)] = 1
            if _key(wolf) not in errors:
                new[_key(wolf)] = wolf
        if new:
            scored, found = np.array(list(new.values())), np.array(each(error, new.values()))
            errors.update(zip(new, found.tolist(), strict=True))
            kept = (scored > 0).mean(axis=1)
            leaders.consider(scored, ERROR_WEIGHT * found + (1 - ERROR_WEIGHT) * kept)
        history[j] = leaders.scores[0]
    best = leaders.positions[0]
    return Found(best, errors[_key(best)], len(errors), history)
