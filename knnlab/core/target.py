"""What is to be predicted, and a prediction of it."""

from collections.abc import Sequence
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

    def frequencies(self) -> np.ndarray:
        """Each class's part of the rows. One that has no row counts as having one."""
        return np.bincount(self.values, minlength=self.classes or 0).clip(1) / len(self.values)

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


def joined_votes(parts: Sequence[Votes]) -> Votes:
    """The votes on all the parts' queries, one after another."""
    shares = [part.shares for part in parts if part.shares is not None]
    predictions = np.concatenate([part.predictions for part in parts], axis=1)
    return Votes(predictions, np.concatenate(shares, axis=1) if shares else None)


def padded_lists(lists: Sequence[np.ndarray], padding: float = -1) -> np.ndarray:
    """The lists as rows of one array, in which the shorter ones end in `padding`."""
    table = np.full((len(lists), max(map(len, lists), default=0)), padding)
    for line, values in zip(table, lists, strict=True):
        line[: len(values)] = values
    return table
