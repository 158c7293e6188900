"""A file as features and classes, with a record of every decision made on the way."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from knnlab.datasets.infer.columns import (
    Cells,
    Values,
    as_categories,
    checked_numbers,
    decimal_marks,
    overview,
)
from knnlab.datasets.infer.ids import doubtful_id, evident_id
from knnlab.datasets.infer.label_choice import choose_label, copies_label, named_like_label
from knnlab.datasets.infer.labels import read_labels
from knnlab.datasets.read.formats import read_table
from knnlab.datasets.source import Source
from knnlab.datasets.table import Table
from knnlab.errors import InputError, counted, listed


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
            "missing_values": {
                name: count for name, count in zip(names, gaps, strict=True) if count
            },
            "duplicate_rows": len(self.rows) - len({row.tobytes() for row in self.rows}),
            "sha256": self.digest,
        }


def _ask_about_leaks(table: Table, columns: dict[int, Values], label: int, labels: Values) -> None:
    """Stop at columns that may give the class away."""
    doubts = []
    for i, values in columns.items():
        reason = doubtful_id(table, i, values)
        doubt = reason and f"may be an id, as {reason}"
        if copies_label(values, labels):
            if named_like_label(table.names[i], table.names[label]):
                doubt = "is the label under another name"
            else:
                table.notes.append(f"{table.called(i)} alone gives the class away")
        if doubt:
            options = f"{table.option('drop', i)} or {table.option('keep', i)}"
            doubts.append(f"{table.called(i)} {doubt}: add {options}.")
    if doubts:
        raise InputError(f"{table.path}: " + "\n".join(doubts[:10]))


def _feature_values(cells: Cells, marks: set[str], exact: bool) -> Values:
    table, kind = cells.table, cells.table.declared_kinds.get(cells.column)
    if exact or kind == "categorical" or not (cells.is_numeric or kind == "numeric"):
        return as_categories(cells, exact or kind == "categorical")
    options = (table.option(flag, cells.column) for flag in ("categorical", "drop"))
    advice = "If the column holds no measurements, add {} or {}.".format(*options)
    return checked_numbers(cells, marks, advice)


def from_table(table: Table, source: Source) -> Dataset:
    keep, categorical = table.find_all(source.keep), table.find_all(source.categorical)
    dropped = dict.fromkeys(set(table.declared_unused) - keep, "not among the file's inputs")
    asked = table.find_all(source.drop)
    dropped |= dict.fromkeys(asked, "as asked")
    label, reason = table.find(source.label) if source.label else None, "as asked"
    if source.label and label in asked:
        raise InputError(
            f"{source.label.place}: {table.called(label)} is both the label and dropped."
        )
    dropped.pop(label, None)  # type: ignore[arg-type]

    cells = {i: Cells(table, i) for i in range(len(table.columns)) if i not in dropped}
    marks = decimal_marks(list(cells.values()), source.decimal)
    seen = {i: overview(column, marks) for i, column in cells.items()}
    trusted = keep | categorical | {label, table.declared_label if label is None else None}
    dropped |= {i: why for i in seen if i not in trusted and (why := evident_id(table, i, seen[i]))}
    seen = {i: values for i, values in seen.items() if i not in dropped}
    if len(seen) < 2:
        raise InputError(
            f"{table.path}: a label and at least one feature are needed, but it has "
            f"{counted(len(seen), 'usable column')}. Cells may be separated by commas, semicolons, "
            "tabs, bars or spaces."
        )
    if label is None:
        label, reason = choose_label(table, seen)
    del seen[label]
    features = {i: _feature_values(cells[i], marks, i in categorical) for i in seen}
    labels = read_labels(cells[label], marks, label in categorical)
    _ask_about_leaks(table, {i: seen[i] for i in seen if i not in trusted}, label, labels)

    labelled = ~np.isnan(labels.data)
    if not labelled.all():
        where = f"{table.unit} {listed(table.lines[~labelled], 5)}"
        table.notes.append(
            f"left out {counted(int((~labelled).sum()), 'row')} with no label ({where})"
        )
    rows = np.column_stack([values.data for values in features.values()])
    return Dataset(
        name=source.name,
        rows=(rows if labelled.all() else rows[labelled]) + 0.0,  # adding 0 turns -0 into 0
        labels=labels.present.astype(np.intp),
        features=[
            Feature(table.names[i], i, values.categories, cells[i].unit)
            for i, values in features.items()
        ],
        classes=labels.categories or [],
        label_column=label,
        decisions={
            "header": table.header is not None,
            "decimal": "comma" if marks == {"comma"} else "point",
            "label": table.names[label],
            "label_reason": reason,
            "dropped": {table.names[i]: dropped[i] for i in sorted(dropped)},
            "notes": table.notes,
        },
    )


def load_dataset(source: Source) -> Dataset:
    return from_table(read_table(source), source)
