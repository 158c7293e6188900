"""The ways in which members see the prepared rows: as they are, as ranks, or along linear axes."""

from dataclasses import dataclass

import numpy as np

MOST_AXIS_COLUMNS = 2000
_RIDGE = 0.2  # the penalty, as a share of a centred row's mean squared length
_DIGITS = 6  # Rounding errors, which differ between machines, must not reach the distances.


class View:
    """The rows as they are."""

    def see(self, rows: np.ndarray) -> np.ndarray:
        return rows

    def credit(self, kept: np.ndarray) -> np.ndarray:
        """How much each prepared column counts for a member that keeps these columns."""
        return kept


@dataclass(frozen=True, eq=False)
class Ranks(View):
    """Each amount as its place among the training values, from 0 to 1. That undoes any skew."""

    scales: dict[int, tuple[np.ndarray, np.ndarray]]  # a column's values, and their places

    def see(self, rows: np.ndarray) -> np.ndarray:
        seen = rows.copy()
        for column, (values, places) in self.scales.items():
            seen[:, column] = np.interp(rows[:, column], values, places)
        return seen


def fit_ranks(rows: np.ndarray, columns: np.ndarray) -> Ranks:
    scales = {}
    for column in columns.tolist():
        values, counts = np.unique(rows[:, column], return_counts=True)
        middles = counts.cumsum() - counts / 2  # equal values share their middle rank
        scales[column] = values, (middles - middles[0]) / max(np.ptp(middles), 1)
    return Ranks(scales)


@dataclass(frozen=True, eq=False)
class Axes(View):
    """The outputs of a ridge regression: one weighted sum of the columns for each class."""

    centre: np.ndarray  # (columns,)
    spread: np.ndarray  # (columns,): their standard deviations
    slopes: np.ndarray  # (columns, axes)

    def see(self, rows: np.ndarray) -> np.ndarray:
        return ((rows - self.centre) @ self.slopes).round(_DIGITS)

    def credit(self, kept: np.ndarray) -> np.ndarray:
        return np.linalg.norm(self.slopes * self.spread[:, None], axis=1).round(_DIGITS + 3)


def fit_axes(
    rows: np.ndarray, columns: np.ndarray, wanted: np.ndarray, folds: np.ndarray
) -> tuple[Axes, np.ndarray]:
    """Axes that predict `wanted` (rows, axes) from these `columns`, and each row's place on them.

    A row's place comes from a fit without its fold. On axes that had seen its label, a row of wide
    data would always lie among its own class, even if the labels were random.
    """
    centre, spread = rows.mean(axis=0), rows.std(axis=0)
    if min(len(rows), len(columns)) > MOST_AXIS_COLUMNS:
        columns = columns[np.argsort(-spread[columns], kind="stable")[:MOST_AXIS_COLUMNS]]
    length = np.linalg.norm(spread[columns]) or 1
    X, Y = rows.take(columns, axis=1), wanted - wanted.mean(axis=0)
    X -= centre[columns]
    X /= length
    ridge = _ridge_by_rows if len(columns) > len(rows) else _ridge_by_columns
    slopes = np.zeros((rows.shape[1], Y.shape[1]))
    slopes[columns], places = ridge(X, Y, [folds == fold for fold in np.unique(folds)])
    return Axes(centre, spread, slopes / length), places.round(_DIGITS)


def _ridge_by_columns(
    X: np.ndarray, Y: np.ndarray, folds: list[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """The slopes (XᵀX + λI)⁻¹ XᵀY, and each fold's outputs from the other folds' slopes."""
    gram, moments = X.T @ X + _RIDGE * np.eye(X.shape[1]), X.T @ Y
    places = np.empty_like(Y)
    for fold in folds:
        x, y = X[fold], Y[fold]
        places[fold] = x @ np.linalg.solve(gram - x.T @ x, moments - x.T @ y)
    return np.linalg.solve(gram, moments), places


def _ridge_by_rows(
    X: np.ndarray, Y: np.ndarray, folds: list[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """The same from Xᵀ (XXᵀ + λI)⁻¹ Y, which is far less work on wide data."""
    gram = X @ X.T + _RIDGE * np.eye(len(X))
    places = np.empty_like(Y)
    for fold in folds:
        places[fold] = gram[fold][:, ~fold] @ np.linalg.solve(gram[~fold][:, ~fold], Y[~fold])
    return X.T @ np.linalg.solve(gram, Y), places
