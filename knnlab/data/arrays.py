"""Columns and names as the arrays that engines take."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from knnlab.data.table import RawTable, coded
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


def labelled_rows(
    table: RawTable, unlabelled: np.ndarray, groups: list[str | None] | None
) -> tuple[np.ndarray, np.ndarray | None, list[str]]:
    """The mask of the rows to keep, a number from 0 for the group of each, and notes on both."""
    notes, numbers = [], None
    if unlabelled.any():
        count = counted(int(unlabelled.sum()), "row")
        where = f"{table.unit} {listed(table.lines[unlabelled], 5)}"
        notes.append(f"left out {count} whose label is missing ({where})")
    if groups:
        rows = np.flatnonzero(~unlabelled).tolist()
        if alone := sum(groups[row] is None for row in rows):
            notes.append(f"{counted(alone, 'row')} with no group, each taken as its own")
        # Names are in lower case, so none is like those that the rows without one get.
        numbers = coded([groups[row] or f"Row {row}" for row in rows]).places.astype(np.intp)
    return ~unlabelled, numbers, notes
