"""The Grey Wolf Optimizer on its own: the paper's Algorithm 2, in the form of Mirjalili (2014)."""

from collections.abc import Callable
from numbers import Integral
from typing import Any

import numpy as np

from knnlab.algorithms.gwo import coefficients, decay, follow, mean_of_three
from knnlab.errors import InputError


class Leaders:
    """The three best positions so far. Equal scores: the earlier position keeps its place."""

    def __init__(self, width: int) -> None:
        self.positions, self.scores = np.empty((0, width)), np.empty(0)

    def consider(self, positions: np.ndarray, scores: np.ndarray) -> None:
        scores = np.concatenate([self.scores, scores])
        best = np.argsort(scores, kind="stable")[:3]  # NaN sorts last
        self.positions, self.scores = (
            np.concatenate([self.positions, positions])[best],
            scores[best],
        )


def step(wolves: np.ndarray, leaders: np.ndarray, a: float, rng: np.random.Generator) -> np.ndarray:
    """Eqs. 3-12, with a draw for each leader, wolf and coordinate.

    `wolves` is (wolves, dimensions), and `leaders` (3, 1 or wolves, dimensions).
    """
    r1, r2 = rng.random((2, 3, *wolves.shape))
    A, C = coefficients(a, r1, r2, True)
    return mean_of_three(*follow(wolves, leaders, A, C, True))


def _box(bounds: Any) -> tuple[np.ndarray, np.ndarray]:
    try:
        pairs = np.column_stack([bounds.lb, bounds.ub]) if hasattr(bounds, "lb") else bounds
        low, high = np.array(pairs, np.float64, ndmin=2).T
    except (TypeError, ValueError) as error:
        raise InputError("bounds: give one (low, high) pair for each dimension.") from error
    wrong = np.flatnonzero(~(np.isfinite(low) & np.isfinite(high) & (low <= high)))
    if len(wrong):
        i = wrong[0]
        raise InputError(f"bounds[{i}]: ({low[i]}, {high[i]}) must be finite, with low <= high.")
    return low, high


def minimize(
    f: Callable[[np.ndarray], Any],
    bounds: Any,
    wolves: int = 30,
    iterations: int = 500,
    seed: int | np.random.Generator | None = 0,
    vectorized: bool = False,
) -> Any:
    """Minimise `f` within `bounds`: (low, high) pairs, or a `scipy.optimize.Bounds`.

    `f` maps a position (dimensions,) to a number or, if `vectorized`, the pack (wolves,
    dimensions) to (wolves,). NaN counts as worst. Returns a `scipy.optimize.OptimizeResult` with
    `x`, `fun`, `nit`, `nfev`, `success`, `message` and `history`, the best value after each
    iteration.

    GWO's steps shrink as the leaders near the origin, so it finds an optimum there far more
    exactly than one elsewhere. Test on shifted functions.
    """
    from scipy.optimize import OptimizeResult

    low, high = _box(bounds)
    for name, value, least in ("wolves", wolves, 3), ("iterations", iterations, 1):
        if not isinstance(value, Integral) or value < least:
            raise InputError(
                f"{name}: {value!r} is not allowed. Allowed: a whole number from {least}."
            )
    try:
        rng = np.random.default_rng(seed)
    except (TypeError, ValueError) as error:
        raise InputError(f"seed: {seed!r} is not allowed: {error}.") from error
    pack = rng.uniform(low, high, (wolves, len(low)))
    leaders, history = Leaders(len(low)), np.empty(iterations)
    for j in range(iterations):
        shown = pack.copy()  # `f` may change what it is given
        scores = np.asarray(f(shown) if vectorized else [f(wolf) for wolf in shown], np.float64)
        if scores.size != wolves:
            raise InputError(
                f"f must give one number for each wolf, but gave shape {scores.shape}."
            )
        leaders.consider(pack, scores.ravel())
        history[j] = leaders.scores[0]
        pack = step(pack, leaders.positions[:, None], decay(0.0, 2.0, j, iterations), rng).clip(
            low, high
        )
    found = bool(leaders.scores[0] < np.inf)
    return OptimizeResult(
        x=leaders.positions[0],
        fun=float(leaders.scores[0]),
        nit=iterations,
        nfev=wolves * iterations,
        history=history,
        success=found,
        message="Ran all iterations." if found else "The function never gave a finite value.",
    )
