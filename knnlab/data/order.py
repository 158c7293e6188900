"""Splits of rows that depend on their neighbours in time or in the file."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from knnlab.core.hashing import equals_before

_INNER_BLOCKS, TESTED_BLOCKS = 10, 8


def rows_before(times: np.ndarray) -> np.ndarray:
    """For each row, how many are earlier. Rows of one time share that number."""
    return np.searchsorted(np.sort(times), times)


def in_blocks(times: np.ndarray, count: int) -> np.ndarray:
    """Each row's block, among about equal ones that never part the rows of one time."""
    return np.unique(rows_before(times) * count // len(times), return_inverse=True)[1]


def file_blocks(labels: np.ndarray, count: int) -> np.ndarray:
    """Runs of adjacent rows. In a file sorted by class, a block takes a run from each class."""
    if labels.dtype.kind == "f" or np.count_nonzero(np.diff(labels)) > labels.max():
        return in_blocks(np.arange(len(labels)), count)
    runs = np.cumsum(np.diff(labels, prepend=labels[0]) != 0)
    blocks = equals_before(runs) * count // np.bincount(runs)[runs]
    return np.unique(blocks, return_inverse=True)[1]


class Order(NamedTuple):
    places: np.ndarray  # (rows,): how many rows are earlier
    gap: int
    forward: bool  # If so, splits train on the past. If not, they keep blocks whole.

    def futures(self, folds: int | None, share: float | None) -> list[np.ndarray]:
        """The rows that each forward split tests: the last `share`, or `folds` equal stretches."""
        rows = len(self.places)
        size = rows // (folds + 1) if folds else math.ceil(round(rows * (share or 0), 9))
        edges = [rows - size * left for left in range(folds or 1, -1, -1)]
        return [np.flatnonzero((self.places >= a) & (self.places < b)) for a, b in pairwise(edges)]

    def stretches(self, tested: np.ndarray) -> np.ndarray:
        """Blocks of the `tested` rows, long enough that most rows are far from other blocks."""
        count = np.clip(len(tested) // (2 * self.gap or 1), 2, TESTED_BLOCKS)
        return in_blocks(self.places[tested], int(count))

    def _are_near(self, rows: np.ndarray, reach: int) -> np.ndarray:
        """Which rows have fewer than `reach` others between them and one of these `rows`."""
        ordered = np.sort(self.places)
        ends = np.searchsorted(ordered, self.places, "right")
        before = np.searchsorted(np.sort(self.places[rows]), ends + reach)
        return before > np.searchsorted(np.sort(ends[rows]), self.places - reach, "right")

    def may_train(self, held: np.ndarray) -> np.ndarray:
        """The mask of the rows that may be learned from, if those `held` out are tested."""
        allowed = ~self._are_near(held, self.gap)
        if self.forward and len(held):
            allowed &= self.places < self.places[held].min()
        return allowed

    def inner(self, mask: np.ndarray, blocks: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        """Blocks of the training rows in `mask`, and which rows are far from every other block."""
        own = self._replace(places=rows_before(self.places[mask]))
        rows = len(own.places)
        if blocks is None:
            blocks = in_blocks(
                own.places, int(np.clip(rows // (5 * self.gap or 1), 2, _INNER_BLOCKS))
            )
        by_time = np.argsort(own.places, kind="stable")
        starts = np.flatnonzero(np.diff(blocks[by_time])) + 1
        length = rows // (len(starts) + 1)
        margin = min(max(self.gap, length // 20), length // 3)
        at_edges = np.add.outer(starts, np.arange(-margin, margin)).clip(0, rows - 1)
        return blocks, ~np.isin(np.arange(rows), by_time[at_edges])
