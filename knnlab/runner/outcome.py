"""What is stored of one task: plain values that survive JSON."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from knnlab.parsing.values import K
from knnlab.records import Records
from knnlab.scores import SCORES, Tested

_CURVE_POINTS = 50


class Outcome(NamedTuple):
    ks: list[K]
    by_k: dict[str, list]  # columns of runs.csv, with a value for each k
    confusion: list[list[list[int]]]  # for each k: the cells that occur, and their counts
    scalars: dict[str, float]
    curves: dict[str, list[list]]  # the iterations, and the value after each
    kept: list[int] | None  # the features selected
    weights: list[float] | None  # of those features, if they are graded


def _confusion(tested: Tested) -> list[list[list[int]]]:
    """A cell is numbered actual · classes + predicted."""
    sets, classes = tested.called.shape
    starts = np.arange(sets + 1) * classes**2
    cells = starts[:-1, None] + tested.truth.values * classes + tested.votes.predictions
    cells, counts = np.unique(cells, return_counts=True)
    edges = np.searchsorted(cells, starts).tolist()
    cell_list, count_list = (cells % classes**2).tolist(), counts.tolist()
    return [[cell_list[a:b], count_list[a:b]] for a, b in pairwise(edges)]


def _thinned(curve: np.ndarray) -> list[list]:
    """Evenly spaced points of a curve, to five digits."""
    steps = np.unique(np.linspace(0, len(curve) - 1, _CURVE_POINTS).round().astype(int))
    return [(steps + 1).tolist(), [float(f"{value:.5g}") for value in curve[steps]]]


def make_outcome(ks: list[K], chosen_k: list, tested: Tested, records: Records) -> Outcome:
    by_k = {
        "correct": tested.hits.sum(axis=1).tolist(),
        "total": [len(tested.truth.values)] * len(ks),
        **{name: score.function(tested).tolist() for name, score in SCORES.items()},
    }
    if any(chosen_k):
        by_k["chosen_k"] = chosen_k
    kept = weights = None
    if selection := records.selection:
        kept = np.flatnonzero(selection.weights).tolist()
        if selection.graded:
            weights = selection.weights[kept].round(4).tolist()
    curves = {name: _thinned(curve) for name, curve in records.curves.items()}
    return Outcome(ks, by_k, _confusion(tested), records.scalars, curves, kept, weights)
