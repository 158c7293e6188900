"""The Grey Wolf Optimizer on any function of real numbers."""

from collections.abc import Callable
from numbers import Integral
from typing import Any

import numpy as np

from knnlab.errors import InputError
from knnlab.optimisers.gwo import gwo, step
from knnlab.optimisers.problem import Problem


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

    bests: list[float] = []

    def objective(pack: np.ndarray) -> np.ndarray:
        shown = pack.copy()  # `f` may change what it is given
        scores = np.asarray(f(shown) if vectorized else [f(wolf) for wolf in shown], np.float64)
        if scores.size != wolves:
            raise InputError(f"f must give one number for each wolf, not shape {scores.shape}.")
        bests.append(np.fmin.reduce(scores.ravel(), initial=np.inf))
        return scores.ravel()

    def move(pack: np.ndarray, leaders: np.ndarray, a: float) -> np.ndarray:
        return step(pack, leaders, a, rng).clip(low, high)

    problem = Problem(objective, len(low), wolves, iterations, rng)
    best = gwo(problem, rng.uniform(low, high, (wolves, len(low))), move)
    history = np.minimum.accumulate(bests)
    found = bool(history[-1] < np.inf)
    return OptimizeResult(
        x=best,
        fun=float(history[-1]),
        nit=iterations,
        nfev=wolves * iterations,
        history=history,
        success=found,
        message="Ran all iterations." if found else "The function never gave a finite value.",
    )
