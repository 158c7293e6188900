"""The arrays that a study runs on, built from a table and its meaning."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from knnlab.datasets.infer.meaning import interpret
from knnlab.datasets.read.formats import read_table
from knnlab.datasets.source import Source
from knnlab.datasets.table import RawTable
from knnlab.errors import counted, listed


@dataclass(frozen=True)
class Feature:
    name: str
    column: int  # its place in the file, from 0
    categories: list[str] | None
    unit: str


@dataclass(frozen=True)
class Dataset:
    name: str
    rows: np.ndarray  # (rows, features): numbers, or places among categories; NaN if missing
    labels: np.ndarray  # (rows,): places in `classes`
    features: list[Feature]
    classes: list[str]
    label_column: int
    decisions: dict[str, Any]

    @cached_property
    def categorical(self) -> np.ndarray:
        return np.array([feature.categories is not None for feature in self.features])

    @cached_property
    def width(self) -> int:
        """Columns after encoding, at most."""
        return sum(len(feature.categories or [0]) for feature in self.features)

    @cached_property
    def digest(self) -> str:
        """A hash of all that results depend on: values, order and kinds, but no names."""
        digest = hashlib.sha256(repr(self.rows.shape).encode())
        for array in self.rows, self.labels.astype("<i8"), self.categorical:
            digest.update(array.data)
        return digest.hexdigest()

    @cached_property
    def summary(self) -> dict[str, Any]:
        names = [feature.name for feature in self.features]
        gaps = np.isnan(self.rows).sum(axis=0).tolist()
        return {
            "name": self.name,
            "rows": len(self.rows),
            "features": len(names),
            "classes": len(self.classes),
            **self.decisions,
            "class_counts": dict(zip(self.classes, np.bincount(self.labels).tolist(), strict=True)),
            "feature_names": names,
            "categorical": [f.name for f in self.features if f.categories is not None],
            "missing_values": {names[i]: gaps[i] for i in np.flatnonzero(gaps)},
            "duplicate_rows": len(self.rows) - len({row.tobytes() for row in self.rows}),
            "sha256": self.digest,
        }


def from_table(table: RawTable, source: Source) -> Dataset:
    meaning = interpret(table, source)
    labels, features = meaning.labels, meaning.features
    labelled = ~np.isnan(labels.data)
    if not labelled.all():
        where = f"{table.unit} {listed(table.lines[~labelled], 5)}"
        count = counted(int((~labelled).sum()), "row")
        table.notes.append(f"left out {count} with no label ({where})")
    rows = np.column_stack([values.data for values in features.values()])
    return Dataset(
        name=source.name,
        rows=(rows if labelled.all() else rows[labelled]) + 0.0,  # adding 0 turns -0 into 0
        labels=labels.present.astype(np.intp),
        features=[
            Feature(table.names[i], i, values.categories, meaning.units[i])
            for i, values in features.items()
        ],
        classes=labels.categories or [],
        label_column=meaning.label,
        decisions=meaning.decisions,
    )


def load_dataset(source: Source) -> Dataset:
    return from_table(read_table(source), source)
