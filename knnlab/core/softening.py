"""Making the shares of a vote honest on average, without changing which is largest.

In many dimensions a rare class's rows lie sparser than the others, so that they are too seldom
among the neighbours. The shares then understate its probability.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from knnlab.core.scores import Tested, brier
from knnlab.core.target import Target

_TOLERANCE = 0.005


class Softening(NamedTuple):
    """Each share becomes (share + floor) ** power, and then they are made to sum to 1."""

    floor: float
    power: float

    def apply(self, shares: np.ndarray) -> np.ndarray:
        raised = (shares + self.floor) ** self.power
        return (raised / raised.sum(axis=-1, keepdims=True)).round(12)


def has_commonest_class(target: Target) -> bool:
    """Whether one class leads so far that softening moves its mean share."""
    return target.classes is not None and target.frequencies().max() >= 0.6


def fit_softening(held_out: Tested, place: int) -> Softening | None:
    """For the set of votes at `place`. None if the commonest class's mean share is about right."""
    assert held_out.shares is not None
    shares, commonest = held_out.shares[place], held_out.actual.argmax()
    frequency = held_out.actual[commonest] / held_out.rows

    def excess(softening: Softening) -> float:
        return softening.apply(shares)[:, commonest].mean() - frequency

    if abs(excess(Softening(0, 1))) <= _TOLERANCE:
        return None
    found = []
    for floor in 0, 0.01, 0.03, 0.1:
        low, high = 0.25, 4.0
        for _ in range(10):  # A higher power gives the commonest class more.
            middle = (low * high) ** 0.5
            low, high = (low, middle) if excess(Softening(floor, middle)) > 0 else (middle, high)
        found.append(Softening(floor, middle))
    softened = np.array([softening.apply(shares) for softening in found])
    return found[brier(replace(held_out, shares=softened)).argmin()]
