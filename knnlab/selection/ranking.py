"""The filters, applied to features: a categorical feature has several columns."""

from dataclasses import replace

import numpy as np

from knnlab.engine import Training
from knnlab.selection.filters import anova, best_first, mrmr, relieff

_MOST_CATEGORIES = 32


def narrowed(training: Training, features: np.ndarray) -> Training:
    """The same rows with only these `features`, which rise."""
    columns = np.isin(training.feature_of_column, features)
    return replace(
        training,
        rows=training.rows.compress(columns, axis=1),
        feature_of_column=features.searchsorted(training.feature_of_column[columns]),
        coded=None if training.coded is None else training.coded[columns],
        categorical=None if training.categorical is None else training.categorical[features],
    )


def _as_amounts(training: Training) -> tuple[np.ndarray, np.ndarray]:
    """The rows with 0/1 columns in place of category numbers, and each column's feature."""
    rows, feature_of_column = training.rows, training.feature_of_column
    if training.categorical is None or not training.categorical.any():
        return rows, feature_of_column
    numbered = (training.categorical & (np.bincount(feature_of_column) == 1))[feature_of_column]
    parts, origins = [rows[:, ~numbered]], feature_of_column[~numbered].tolist()
    for column in np.flatnonzero(numbered):
        categories, counts = np.unique(rows[:, column], return_counts=True)
        commonest = categories[best_first(counts)[:_MOST_CATEGORIES]]
        parts.append(rows[:, column, None] == commonest)
        origins += [feature_of_column[column]] * len(commonest)
    return np.hstack(parts), np.array(origins)


def _best_columns(training: Training) -> tuple[np.ndarray, np.ndarray]:
    """The column that stands for each feature, and its merit by ANOVA."""
    rows, feature_of_column = _as_amounts(training)
    merits = anova(rows, training.target)
    order = best_first(merits)
    columns = order[np.unique(feature_of_column[order], return_index=True)[1]]
    return rows.take(columns, axis=1), merits[columns]


def by_anova(training: Training) -> np.ndarray:
    """All features, best first."""
    _, merits = _best_columns(training)
    return best_first(merits)


def by_mrmr(training: Training, count: int) -> np.ndarray:
    """The root of ANOVA's merit is a correlation, like the overlap that mRMR takes from it."""
    rows, merits = _best_columns(training)
    return mrmr(rows, np.sqrt(merits), count)


def by_relieff(training: Training, neighbours: int, samples: int) -> np.ndarray:
    training = training.judged
    rows, feature_of_column = _as_amounts(training)
    target, seed, groups = training.target, training.seed, training.groups
    return best_first(relieff(rows, target, neighbours, samples, seed, feature_of_column, groups))
