"""Columns and names as the arrays that engines take."""

import numpy as np

from knnlab.datasets.table import RawTable
from knnlab.errors import counted, listed

_TILE = 32  # columns copied at a time, as one at a time would miss the cache on every row


def stacked(columns: list[np.ndarray], kept: np.ndarray) -> np.ndarray:
    """The `kept` rows of the columns, in which equal values have equal bytes."""
    rows = np.empty((int(kept.sum()), len(columns)))
    for start in range(0, len(columns), _TILE):
        tile = np.array(columns[start : start + _TILE])
        if tile.dtype.kind == "f":
            tile += 0.0  # turns -0 into 0
            tile[np.isnan(tile)] = np.nan
        rows[:, start : start + _TILE] = (tile if kept.all() else tile[:, kept]).T
    return rows


def labelled_rows(table: RawTable, missing: np.ndarray) -> np.ndarray:
    """The mask of the rows whose label is not `missing`. A note names the others."""
    if missing.any():
        count = counted(int(missing.sum()), "row")
        where = f"{table.unit} {listed(table.lines[missing], 5)}"
        table.notes.append(f"left out {count} whose label is missing ({where})")
    return ~missing


def group_numbers(table: RawTable, names: list[str | None], kept: np.ndarray) -> np.ndarray:
    """Numbers from 0 for the groups of the `kept` rows. A row with no group is one of its own."""
    rows = np.flatnonzero(kept).tolist()
    if alone := sum(names[row] is None for row in rows):
        table.notes.append(f"{counted(alone, 'row')} with no group, each taken as its own")
    numbers: dict[str | int, int] = {}
    return np.array([numbers.setdefault(names[row] or row, len(numbers)) for row in rows])
