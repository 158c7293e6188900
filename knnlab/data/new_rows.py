"""A second file, to test on or to predict, read in the schema of the training file."""

from dataclasses import dataclass, replace

import numpy as np

from knnlab.data.arrays import stacked
from knnlab.data.infer.cells import Cells
from knnlab.data.infer.columns import as_numbers, word_problem
from knnlab.data.infer.marks import Marks, marks_in
from knnlab.data.infer.subjects import group_names
from knnlab.data.infer.totals import without_totals
from knnlab.data.matching import UNSEEN, codes_among, find_columns
from knnlab.data.numbers import is_number
from knnlab.data.read.formats import read_table
from knnlab.data.schema import Feature, Schema
from knnlab.data.source import Source
from knnlab.data.table import Array, RawTable, spelling
from knnlab.errors import InputError, counted, listed, quoted
from knnlab.options.values import Column


@dataclass(frozen=True)
class NewRows:
    rows: np.ndarray  # like `Dataset.rows`; a category that training lacks is -1
    labels: np.ndarray | None  # places in `classes` or -1; for regression, floats or NaN
    classes: list[str]  # the training file's, then any that only this one has
    groups: list[str | None] | None
    table: RawTable

    @property
    def names(self) -> list[str]:
        return self.table.names

    @property
    def cells(self) -> list[Array]:
        return self.table.columns

    @property
    def notes(self) -> list[str]:
        return self.table.notes


def _numbers(cells: Cells, unit: str, marks: Marks) -> np.ndarray:
    path = cells.table.path
    if cells.words:
        advice = "Correct it, or write ? for a missing value."
        raise InputError(f"{path}, {word_problem(cells)} {advice}")
    values = as_numbers(cells, marks)
    if values.questions:
        problem, choices = values.questions[0]
        if choices[0].key == "decimal":
            problem += " Use one decimal mark throughout both files, and no thousands separator."
        raise InputError(f"{path}, {problem}")
    # A bare 5 beside 5 cm is plain. A bare 0.8 beside 80% could be either 80% or 0.8%.
    if cells.unit != unit and (cells.unit or unit == "%") and values.distinct:
        ours = "has a unit" if cells.unit else "has no unit"
        theirs = f"is in {quoted(unit)}" if unit else "has none"
        row = int(np.isnan(values.data).argmin())
        problem = f"{ours}, but the training data {theirs}. Write both alike."
        raise cells.table.cell_error(row, cells.column, problem)
    return values.data


def _feature(cells: Cells, feature: Feature, marks: Marks) -> np.ndarray:
    if cells.kind == "lists":
        raise InputError(f"{cells.table.path}: {cells.table.called(cells.column)} holds lists.")
    if feature.categories is None:
        return _numbers(cells, feature.unit, marks)
    codes = codes_among(cells, feature.categories)
    unseen = np.flatnonzero(codes == UNSEEN)
    strange = [place for place in unseen.tolist() if not cells.gaps[place]]
    if strange and not cells.words and not any(map(is_number, feature.categories)):
        problem = f"is a number, but the training data has: {listed(feature.categories)}."
        raise InputError(f"{cells.table.path}, {cells.cell(strange[0])} {problem}")
    if len(unseen):
        rows = counted(int((codes[cells.places] == UNSEEN).sum()), "row")
        cells.table.notes.append(
            f"{cells.table.called(cells.column)} has a category that training lacks "
            f"in {rows}, such as {quoted(cells.texts[unseen[0]])}"
        )
    return codes[cells.places]


def _classes(cells: Cells, known: list[str]) -> tuple[np.ndarray, list[str]]:
    """Each row's class or -1, and the classes, with those that training lacks at the end."""
    codes = codes_among(cells, known)
    missing = cells.blanks if cells.kind == "categories" else cells.gaps
    added: dict[str, int] = {}
    classes = list(known)
    for place in np.flatnonzero((codes == UNSEEN) & ~missing).tolist():
        text = cells.texts[place]
        key = text if cells.kind == "categories" else spelling(text)
        codes[place] = added.setdefault(key, len(classes))
        if codes[place] == len(classes):
            classes.append(text)
    if added:
        strangers = listed(map(quoted, classes[len(known) :]), 5)
        cells.table.notes.append(f"has classes that training lacks: {strangers}")
    return codes[cells.places], classes


def in_schema(table: RawTable, source: Source, schema: Schema) -> NewRows:
    places = find_columns(table, source, schema)
    columns = [Cells(table, place, source.missing) for place in places.features]
    label = None if places.label is None else Cells(table, places.label, source.missing)
    pairs = list(zip(columns, schema.features, strict=True))
    numeric = [cells for cells, feature in pairs if feature.categories is None]
    if label and not schema.classes:
        numeric.append(label)
    marks = frozenset({source.decimal}) if source.decimal else schema.marks | marks_in(numeric)
    every_row = np.ones(len(table.lines), bool)
    rows = stacked([_feature(cells, feature, marks) for cells, feature in pairs], every_row)

    labels, classes, groups = None, schema.classes, None
    if label and not label.gaps.all():
        if schema.classes:
            labels, classes = _classes(label, schema.classes)
        else:
            labels = _numbers(label, schema.label_unit, marks).astype(np.float64)
    if places.group is not None:
        groups = group_names(Cells(table, places.group, source.missing), schema.group_by_stem)
    if table.encoding not in (None, "utf-8"):
        table.notes.append(f"encoding: {table.encoding}")
    return NewRows(rows, labels, classes, groups, table)


def read_new(source: Source, schema: Schema, verbatim: bool = True) -> NewRows:
    """With `verbatim`, the cells stay exactly as they are written, which takes longer."""
    inherited = {key: value for key, value in schema.reading.items() if not getattr(source, key)}
    if source.data is not None:
        inherited.pop("transpose", None)
    names = [feature.name for feature in schema.features if feature.categories is not None]
    names += [schema.label.name] if schema.classes else []
    names += [schema.group.name] if schema.group else []
    coded = tuple(Column(name, "") for name in names)
    source = replace(source, categorical=coded, verbatim=verbatim, **inherited)
    table = read_table(source, [feature.name for feature in schema.features])
    if table.questions:
        advice = "Name one with --new-sheet or, for a test file, test: {path: ..., sheet: ...}."
        raise InputError(f"{table.path}: {table.questions[0].problem} {advice}")
    return in_schema(table if verbatim else without_totals(table), source, schema)
