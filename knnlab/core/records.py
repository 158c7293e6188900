"""What an engine may record beside its votes. The runner stores these, and reports show them."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np


class Scalar(NamedTuple):
    """One number for each measurement: a column of runs.csv."""

    header: str
    digits: int  # for a mean of it, in a table
    whole: bool = False


class Curve(NamedTuple):
    """A number for each iteration. curves.csv holds the medians over the splits."""

    title: str
    depends_on_k: bool  # if not, it is listed under the first k alone


SCALARS = {
    "chosen_k": Scalar("Chosen k", 1, whole=True),
    "search_accuracy": Scalar("Accuracy in search", 2),
    "search_score": Scalar("In search", 2),
    "fitness": Scalar("Fitness", 4),
    "evaluations": Scalar("Evaluations", 0, whole=True),
    "features_kept": Scalar("Features", 1, whole=True),
}
CURVES = {
    "width": Curve("Pack width / position", depends_on_k=False),
    "fitness": Curve("Best fitness (lower is better)", depends_on_k=True),
}


class Selection(NamedTuple):
    """How much each feature counts."""

    weights: np.ndarray  # (features,), where 0 leaves a feature out
    graded: bool = False  # whether weights between 0 and 1 are meant


@dataclass(frozen=True)
class Records:
    scalars: dict[str, float] = field(default_factory=dict)  # named in SCALARS
    curves: dict[str, np.ndarray] = field(default_factory=dict)  # named in CURVES
    selection: Selection | None = None
    steps: tuple[str, ...] = ()  # what it did, for the methods: sentences without their subject
