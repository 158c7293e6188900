"""What was decided about a training file, which also reads a second one, and its rows as arrays."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from knnlab.data.infer.meaning import Meaning
from knnlab.data.table import RawTable, coded
from knnlab.errors import counted, listed

_READING = ("decimal", "encoding", "transpose", "missing", "numbers_only")


class Field(NamedTuple):
    name: str
    column: int  # its place in the training file, from 0


@dataclass(frozen=True)
class Feature:
    name: str
    column: int
    categories: list[str] | None  # "" is the category of a missing value
    unit: str


@dataclass(frozen=True)
class Schema:
    features: list[Feature]
    label: Field
    label_unit: str
    classes: list[str]  # none for regression
    class_values: list[Any]  # what Python is given for each: a frame's own value, or a plain int
    group: Field | None
    group_by_stem: bool
    columns: int  # how many the training file has
    named: bool  # whether it has a header
    decimal_marks: frozenset[str]
    reading: dict[str, Any]  # the user's options that hold for a second file too

    @property
    def task(self) -> str:
        return "classification" if self.classes else "regression"


def _class_values(meaning: Meaning) -> list[Any]:
    table, names = meaning.table, meaning.labels.categories or []
    if names and meaning.source.data is not None and table.series:
        rows = np.unique(meaning.labels.data, return_index=True)[1][: len(names)]
        return table.series(meaning.label).iloc[table.lines[rows] - 1].tolist()
    if all(re.fullmatch(r"0|[-+]?[1-9][0-9]{0,17}", name) for name in names):
        return list(map(int, names))
    return list(names)


def schema_of(meaning: Meaning) -> Schema:
    names, cells = meaning.table.names, meaning.cells
    return Schema(
        features=[
            Feature(names[i], i, values.categories, "" if values.categories else cells[i].unit)
            for i, values in meaning.features.items()
        ],
        label=Field(names[meaning.label], meaning.label),
        label_unit=cells[meaning.label].unit,
        classes=meaning.labels.categories or [],
        class_values=_class_values(meaning),
        group=None if meaning.group is None else Field(names[meaning.group], meaning.group),
        group_by_stem=meaning.group_by_stem,
        columns=len(names),
        named=meaning.table.header is not None,
        decimal_marks=meaning.marks,
        reading={key: getattr(meaning.source, key) for key in _READING},
    )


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
        # A row without a group gets "Row N", which no real name equals, as those are in lower case.
        numbers = coded([groups[row] or f"Row {row}" for row in rows]).places.astype(np.intp)
    return ~unlabelled, numbers, notes
