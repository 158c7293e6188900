"""A quick KNN on a sample of the rows, from which columns or voters can be taken away.

It keeps its distances as a matrix, so that each variant costs milliseconds and nothing is compiled.
"""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from knnlab.core.hashing import by_appearance, equals_before, row_hashes
from knnlab.data.infer.columns import Values

FEWEST_ROWS, MOST_ROWS, _MOST_QUERIES, _MOST_COLUMNS = 30, 2000, 500, 100
_MOST_ONE_HOT, _RUNS = 16, 20
Columns = dict[int, Values]


def shuffled(rows: np.ndarray, most: int = MOST_ROWS) -> np.ndarray:
    return np.random.default_rng(0).choice(rows, min(most, len(rows)), replace=False)


def any_rows(labels: Values, most: int = MOST_ROWS) -> np.ndarray:
    """A shuffled sample of the labelled rows, in which rare classes have room."""
    rows = shuffled(np.flatnonzero(~np.isnan(labels.data)), 50 * most)
    if labels.categories and len(rows) > most:
        rows = rows[np.argsort(labels.data[rows], kind="stable")]
        turns = equals_before(labels.data[rows]) // 10  # Ten of a class come together.
        return shuffled(rows[np.argsort(turns, kind="stable")[:most]], most)
    return rows[:most]


def runs_of_rows(labels: Values) -> np.ndarray:
    """A shuffled sample that keeps adjacent rows together."""
    runs = np.array_split(np.flatnonzero(~np.isnan(labels.data)), _RUNS)
    return shuffled(np.concatenate([run[: MOST_ROWS // _RUNS] for run in runs]))


def ranks(data: np.ndarray) -> np.ndarray:
    """From 0 to 1, with the middle for a missing value."""
    known = ~np.isnan(data)
    _, places, counts = np.unique(data[known], return_inverse=True, return_counts=True)
    middles, result = counts.cumsum() - counts / 2, np.full(len(data), 0.5)
    if len(counts) > 1:
        result[known] = ((middles - middles[0]) / (middles[-1] - middles[0]))[places]
    return result


def go_together(values: np.ndarray, truth: np.ndarray) -> bool:
    """Whether neighbouring values have like labels."""
    places, firsts = ranks(truth), np.unique(values, return_index=True)[1]
    return bool(np.mean(np.diff(places[firsts]) ** 2) < places.var())


def _coordinates(values: Values, rows: np.ndarray) -> np.ndarray:
    """Ranks for numbers. Categories are one-hot or, if they are many, random directions."""
    if values.categories is None:
        return ranks(values.data[rows])[:, None] - 0.5
    codes, firsts = by_appearance(np.nan_to_num(values.data[rows], nan=-1))
    if len(firsts) <= _MOST_ONE_HOT:
        return np.eye(len(firsts))[codes]
    directions = np.random.default_rng(0).normal(size=(len(firsts), _MOST_ONE_HOT))
    return (directions / np.linalg.norm(directions, axis=1, keepdims=True))[codes]


class Result(NamedTuple):
    skill: float  # 1 less the squared error over that of guessing
    shown: str  # the accuracy or R², for the user

    def beats(self, honest: "Result") -> bool:
        """Whether the gap between the two is worth a question."""
        gap, error_ratio = self.skill - honest.skill, (1 - honest.skill) / (1.001 - self.skill)
        return self.skill > 0.1 and gap > (0.05 if error_ratio > 1.5 else 0.2)


class Probe:
    """The first of its `rows` are the queries. Distances have the shape (queries, rows)."""

    def __init__(
        self, columns: Columns, labels: Values, rows: np.ndarray, copies: bool = False
    ) -> None:
        # A column of many categories is as much work as several of numbers.
        work = sum(1 + min(len(x.categories or []), _MOST_ONE_HOT) // 5 for x in columns.values())
        used = list(columns)[:: 1 + work // (_MOST_COLUMNS + 1)]
        parts = {i: _coordinates(columns[i], rows) for i in used}
        kept = np.arange(len(rows))
        if parts and not copies:
            kept = np.sort(by_appearance(row_hashes(np.hstack(list(parts.values()))))[1])
        self.parts = {i: part[kept].astype(np.float32) for i, part in parts.items()}
        self.rows, self.queries = rows[kept], min(len(kept), _MOST_QUERIES)
        self.truth, self.has_classes = labels.data[self.rows].astype(float), bool(labels.categories)

    @property
    def is_useful(self) -> bool:
        return bool(self.parts) and len(self.rows) >= FEWEST_ROWS and np.ptp(self.truth) > 0

    def _squared(self, columns: Iterable[int]) -> np.ndarray:
        parts = [self.parts[i] for i in columns if i in self.parts]
        points = np.hstack(parts or [np.zeros((len(self.rows), 1), np.float32)])
        sizes = np.einsum("rc,rc->r", points, points)
        return sizes[: self.queries, None] + sizes - 2 * points[: self.queries] @ points.T

    @cached_property
    def distances(self) -> np.ndarray:
        distances = self._squared(self.parts)
        np.fill_diagonal(distances, np.inf)
        return distances

    def without(self, columns: Iterable[int]) -> np.ndarray:
        return self.distances - self._squared(columns)

    def same(self, values: np.ndarray) -> np.ndarray:
        """Which pairs share a value. `values` has one for each of the probe's rows."""
        return values[: self.queries, None] == values

    @cached_property
    def alike(self) -> np.ndarray:
        """Which pairs have the same class, or targets in the same tenth."""
        return self.same(self.truth if self.has_classes else (9.99 * ranks(self.truth)) // 1)

    def attraction(self, distances: np.ndarray, tied: np.ndarray) -> tuple[float, float]:
        """How often a query is `tied` to its nearest row, and to any other row of like label."""
        found = tied[np.arange(self.queries), distances.argmin(axis=1)].mean()
        others = np.count_nonzero(self.alike, axis=1) - 1
        chance = (np.count_nonzero(tied & self.alike, axis=1) - 1).clip(0) / others.clip(1)
        return float(found), float(chance.mean())

    def nearest(self, distances: np.ndarray, k: int, barred: np.ndarray | bool) -> np.ndarray:
        """The places (k, queries) of the nearest rows that are not `barred`."""
        left, found = np.where(barred, np.float32(1e30), distances), []
        for _ in range(k):
            found.append(left.argmin(axis=1))
            left[np.arange(len(left)), found[-1]] = np.inf
        return np.array(found)

    def result(
        self,
        distances: np.ndarray,
        barred: np.ndarray | bool = False,
        k: int = 3,
        judged: np.ndarray | slice = slice(None),
    ) -> Result:
        votes = self.truth[self.nearest(distances, k, barred)][:, judged]
        truth = self.truth[: self.queries][judged]
        if not self.has_classes:
            skill = 1 - np.mean((votes.mean(axis=0) - truth) ** 2) / (truth.var() or np.inf)
            return Result(float(skill), f"R² {skill:.2f}")
        agreeing = (votes[:, None] == votes).mean(axis=0)
        brier = 1 - 2 * (votes == truth).mean() + agreeing.mean()
        called = np.take_along_axis(votes, agreeing.argmax(axis=0)[None], axis=0)
        skill = 1 - brier / (np.mean(truth[:, None] != self.truth) or np.inf)
        return Result(float(skill), f"{np.mean(called == truth):.0%}")
