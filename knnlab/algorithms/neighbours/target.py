"""What is to be predicted, and a prediction of it. Free of numba."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np


@dataclass(frozen=True)
class Target:
    values: np.ndarray  # (rows,): class numbers from 0, or floats for regression
    classes: int | None  # how many; None for regression

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(self.values[rows], self.classes)


class Votes(NamedTuple):
    predictions: np.ndarray  # (n, queries): class numbers, or floats
    shares: np.ndarray | None  # (n, queries, classes), each summing to 1; None for regression
