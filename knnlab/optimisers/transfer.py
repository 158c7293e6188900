"""Turning a step into bits, by the transfer functions of Mirjalili and Lewis (2013)."""

from collections.abc import Callable

import numpy as np


def _sigmoid(x: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-np.maximum(x, -700)))  # exp overflows beyond that


def _v1(x: np.ndarray) -> np.ndarray:
    from scipy.special import erf

    return abs(erf(np.sqrt(np.pi) / 2 * x))


CHANCES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "s1": lambda x: _sigmoid(2 * x),
    "s2": _sigmoid,
    "s3": lambda x: _sigmoid(x / 2),
    "s4": lambda x: _sigmoid(x / 3),
    "v1": _v1,
    "v2": lambda x: abs(np.tanh(x)),
    "v3": lambda x: abs(x / np.sqrt(1 + x**2)),
    "v4": lambda x: abs(2 / np.pi * np.arctan(np.pi / 2 * x)),
}


def after_velocity(
    transfer: str, bits: np.ndarray, velocity: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """An S shape gives the chance that a bit is on, and a V shape the chance that it flips."""
    drawn = rng.random(bits.shape) < CHANCES[transfer](velocity)
    return drawn if transfer.startswith("s") else drawn != bits


def after_step(
    transfer: str, bits: np.ndarray, reached: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """For an optimiser that has positions but no velocity.

    An S shape is centred and steepened as by Emary and others (2016). A V shape takes the step.
    """
    velocity = 10 * (reached - 0.5) if transfer.startswith("s") else reached - bits
    return after_velocity(transfer, bits, velocity, rng)
