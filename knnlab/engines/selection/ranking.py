"""The filters, applied to features: a categorical feature has several columns."""

from dataclasses import replace

import numpy as np

from knnlab.algorithms.selection.filters import anova, best_first, mrmr, relieff
from knnlab.engines.base import Training


def narrowed(training: Training, features: np.ndarray) -> Training:
    """The same rows with only these `features`, which rise."""
    columns = np.isin(training.origin, features)
    origin = features.searchsorted(training.origin[columns])
    return replace(training, rows=training.rows.compress(columns, axis=1), origin=origin)


def _best_columns(training: Training) -> tuple[np.ndarray, np.ndarray]:
    """The column that stands for each feature, and its merit by ANOVA."""
    merits = anova(training.rows, training.target)
    order = best_first(merits)
    columns = order[np.unique(training.origin[order], return_index=True)[1]]
    return columns, merits[columns]


def by_anova(training: Training) -> np.ndarray:
    """All features, best first."""
    return best_first(_best_columns(training)[1])


def by_mrmr(training: Training, count: int) -> np.ndarray:
    """The root of ANOVA's merit is a correlation, like the overlap that mRMR takes from it."""
    columns, merits = _best_columns(training)
    return mrmr(training.rows[:, columns], np.sqrt(merits), count)


def by_relieff(training: Training, neighbours: int, samples: int) -> np.ndarray:
    rows, target, seed = training.rows, training.target, training.seed
    merits = relieff(rows, target, neighbours, samples, seed, training.origin, training.groups)
    return best_first(merits)
