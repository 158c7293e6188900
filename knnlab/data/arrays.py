"""Columns and names as the arrays that engines take."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from knnlab.data.table import RawTable
from knnlab.errors import counted, listed

_TILE_ROWS, _TILE_COLUMNS = 4096, 32  # copied at a time, as whole columns would miss the cache


def stacked(columns: list[np.ndarray], kept: np.ndarray) -> np.ndarray:
    """The `kept` rows of the columns, in which equal values have equal bytes."""
    rows = np.empty((int(kept.sum()), len(columns)))
    above = np.cumsum(kept) - kept

    def fill(start: int) -> None:
        part = slice(start, start + _TILE_ROWS)
        top, count = above[start], int(kept[part].sum())
        for left in range(0, len(columns), _TILE_COLUMNS):
            tile = np.array([column[part] for column in columns[left : left + _TILE_COLUMNS]])
            if tile.dtype.kind == "f":
                tile += 0.0  # turns -0 into 0
                tile[np.isnan(tile)] = np.nan
            if count < tile.shape[1]:
                tile = tile[:, kept[part]]
            rows[top : top + count, left : left + _TILE_COLUMNS] = tile.T

    fill(0)  # A short table starts no thread.
    with ThreadPoolExecutor(2) as pool:  # memory is the limit, so more threads gain little
        list(pool.map(fill, range(_TILE_ROWS, len(kept), _TILE_ROWS)))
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
