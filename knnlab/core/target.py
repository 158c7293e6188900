"""What is to be predicted, and a prediction of it."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

TIED = -1  # This stands for the winner where a tie has yet to be broken.


@dataclass(frozen=True)
class Target:
    values: np.ndarray  # (rows,): class numbers from 0, or floats for regression
    classes: int | None  # how many; None for regression

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(self.values[rows], self.classes)

    def exact_parts(self) -> np.ndarray:
        """A regression's values as two parts (rows, 2) that add up to them.

        Each part is rounded so coarsely that its sums are exact. A mean then comes out the same
        to the last bit in whatever order its rows stand.
        """
        values = self.values.astype(np.float64)
        bits = 52 - max(20, len(values).bit_length())
        exponent = int(np.frexp(np.abs(values).max())[1]) - bits
        high = np.ldexp(np.ldexp(values, -exponent).round(), exponent)
        low = np.ldexp(np.ldexp(values - high, bits - exponent).round(), exponent - bits)
        return np.column_stack([high, low])


class Votes(NamedTuple):
    predictions: np.ndarray  # (n, queries): class numbers, or floats
    shares: np.ndarray | None  # (n, queries, classes), each summing to 1; None for regression
