"""Imputing, scaling and encoding, all fitted on training rows alone."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

_FARTHEST = 1e30  # a scaled value beyond this would overflow a distance


@dataclass(frozen=True)
class Preparation:
    """Turns a dataset's rows into those that engines take.

    A categorical feature becomes an unscaled 0/1 column for each category in training, or stays
    one column of category numbers, with -1 for a category that training lacks.
    """

    fills: np.ndarray  # (features,): what a missing number becomes
    shift: np.ndarray | None  # (features,); None if nothing is scaled
    size: np.ndarray | None
    categories: dict[int, np.ndarray]  # by feature, those seen in training
    one_hot: list[int]  # the features that become 0/1 columns

    @cached_property
    def feature_of_column(self) -> np.ndarray:
        """The feature that each prepared column encodes."""
        counts = np.ones(len(self.fills), np.intp)
        counts[self.one_hot] = [len(self.categories[feature]) for feature in self.one_hot]
        return np.repeat(np.arange(len(counts)), counts)

    @property
    def coded(self) -> np.ndarray:
        """Whether each prepared column holds category numbers."""
        features = np.zeros(len(self.fills), bool)
        features[list(self.categories.keys() - set(self.one_hot))] = True
        return features[self.feature_of_column]

    def apply(self, rows: np.ndarray) -> np.ndarray:
        rows = np.where(np.isnan(rows), self.fills, rows)
        if self.shift is not None:
            rows -= self.shift
            with np.errstate(over="ignore"):
                rows /= self.size
            rows.clip(-_FARTHEST, _FARTHEST, out=rows)
        for feature, seen in self.categories.items():
            rows[:, feature] = _places(rows[:, feature], seen)
        return self._encoded(rows) if self.one_hot else rows

    def _encoded(self, rows: np.ndarray) -> np.ndarray:
        feature_of_column = self.feature_of_column
        starts = np.searchsorted(feature_of_column, np.arange(rows.shape[1]))
        single = np.setdiff1d(np.arange(len(starts)), self.one_hot)
        columns = np.zeros((len(rows), len(feature_of_column)))
        columns[:, starts[single]] = rows[:, single]
        for feature in self.one_hot:
            known = np.flatnonzero(rows[:, feature] >= 0)
            columns[known, starts[feature] + rows[known, feature].astype(np.intp)] = 1
        return columns


def _places(codes: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Each code's place in the rising `seen`, or -1."""
    places = seen.searchsorted(codes).clip(max=len(seen) - 1)
    return np.where(seen[places] == codes, places, -1)


def _fills(columns: np.ndarray) -> np.ndarray:
    """Each column's median.

    A column with a single value says only which rows have it, so its gaps get a lower value.
    """
    ordered, each = np.sort(columns), np.arange(len(columns))  # NaN comes last
    known = np.count_nonzero(ordered == ordered, axis=1)
    medians = (ordered[each, (known - 1) // 2] + ordered[each, known // 2]) / 2
    lone = (known < columns.shape[1]) & (ordered[:, 0] == ordered[each, known - 1])
    return np.nan_to_num(np.where(lone, medians - np.maximum(1, np.abs(medians)), medians))


def _scaling(rows: np.ndarray, categorical: np.ndarray, scale: str) -> tuple[np.ndarray, ...]:
    shift = rows.min(axis=0)
    size = rows.max(axis=0) - shift
    constant = size == 0
    size[constant] = 1
    if scale == "standard":
        rows = np.sort(rows, axis=0)  # The last bit of a sum must not depend on the rows' order.
        # This goes by way of [0, 1], as the squares of tiny values would vanish.
        size, shift = size * ((rows - shift) / size).std(axis=0), rows.mean(axis=0)
    return np.where(categorical, 0, shift), np.where(categorical | constant, 1, size)


def fit_preparation(
    rows: np.ndarray, categorical: np.ndarray, gappy: np.ndarray, scale: str, most_one_hot: float
) -> Preparation:
    """`gappy` marks the features in which a value may be missing, here or in rows to come.

    A feature with more than `most_one_hot` categories stays one column.
    """
    fills = np.zeros(rows.shape[1])
    if gappy.any():
        fills[gappy] = _fills(rows.T[gappy])
    shift = size = None
    if scale != "none":
        filled = np.where(np.isnan(rows), fills, rows) if gappy.any() else rows
        shift, size = _scaling(filled, categorical, scale)
    features = np.flatnonzero(categorical).tolist()
    categories = {feature: np.unique(rows[:, feature]) for feature in features}
    one_hot = [feature for feature in features if len(categories[feature]) <= most_one_hot]
    return Preparation(fills, shift, size, categories, one_hot)
