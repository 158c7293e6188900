"""What an engine is given, and what it gives back. There is no place for a test label."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from knnlab.algorithms.neighbours.metrics import Metric


@dataclass(frozen=True)
class Problem:
    train: np.ndarray  # (rows, columns), prepared
    labels: np.ndarray  # (rows,), numbers from 0
    queries: np.ndarray  # (queries, columns), prepared
    origin: np.ndarray  # (columns,): the feature that each column encodes
    metric: Metric
    iterations: int
    seed: int
    classes: tuple[str, ...] = ()  # the name of each label number


@dataclass(frozen=True)
class Answer:
    """The first axis of everything here runs over the values of k."""

    predictions: np.ndarray  # (ks, queries)
    shares: np.ndarray  # (ks, queries): the winning class's share of the vote
    details: dict[str, list[Any]] = field(default_factory=dict)


def by_first_row(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The classes in order of their first row, and each row's place among them.

    So numbered, training labels carry no trace of the classes' names or of any test row.
    """
    classes, firsts, places = np.unique(labels, return_index=True, return_inverse=True)
    order = np.argsort(firsts)
    return classes[order], np.argsort(order)[places]


def curve(values: np.ndarray) -> list[list[float]]:
    """At most 50 evenly spaced (iteration, value) points of a history, to five digits."""
    steps = np.unique(np.linspace(0, len(values) - 1, 50).round().astype(int))
    return [(steps + 1).tolist(), [float(f"{value:.5g}") for value in values[steps]]]
