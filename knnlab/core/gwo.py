"""The Grey Wolf Optimizer's equations, numbered as in Prokop (2022).

They take numbers, NumPy arrays or lanes alike, so the optimiser, the feature searches and the
hybrid's kernel all run these lines.
"""

from typing import Any


def decay(a_min: float, a_max: float, j: int, iterations: int) -> float:
    return a_max - (a_max - a_min) * j / iterations  # eq. 8


def coefficients(a: float, r1: Any, r2: Any, centred: bool) -> tuple[Any, Any]:
    """A and C. The 2014 form is `centred`, so that A lies in [-a, a]."""
    return 2.0 * a * r1 - (a if centred else 0.0), 2.0 * r2  # eqs. 7 and 12


def follow(x: Any, leader: Any, A: Any, C: Any, absolute: bool) -> Any:
    D = C * leader - x  # eqs. 9-11
    return leader - A * (abs(D) if absolute else D)  # eqs. 4-6


def mean_of_three(alpha: Any, beta: Any, delta: Any) -> Any:
    return (alpha + beta + delta) / 3.0  # eq. 3
