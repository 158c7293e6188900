"""What was decided about a training file: all that is needed to read a second one like it."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from knnlab.data.infer.meaning import Meaning

_READING = ("decimal", "encoding", "transpose", "missing")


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
