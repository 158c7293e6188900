"""A second file, to test on or to predict, read in the schema of the training file."""

from dataclasses import dataclass, replace

import numpy as np

from knnlab.data.infer.cells import Cells, cells_of
from knnlab.data.infer.columns import as_numbers, word_problem
from knnlab.data.infer.decimal_marks import DecimalMarks, marks_in
from knnlab.data.infer.meaning import Meaning
from knnlab.data.infer.roles import group_names
from knnlab.data.infer.samples import one_sheet, without_totals
from knnlab.data.matching import UNSEEN, codes_among, find_columns
from knnlab.data.numbers import is_number
from knnlab.data.read.formats import read_table
from knnlab.data.schema import Feature, Schema, stacked
from knnlab.data.source import Source
from knnlab.data.table import RawTable, spelling
from knnlab.errors import InputError, counted, listed, quoted


@dataclass(frozen=True)
class NewRows:
    rows: np.ndarray  # like `Dataset.rows`; a category that training lacks is -1
    labels: np.ndarray | None  # places in `classes` or -1; for regression, floats or NaN
    classes: list[str]  # the training file's, then any that only this one has
    groups: list[str | None] | None
    table: RawTable
    notes: list[str]


def _numbers(cells: Cells, unit: str, marks: DecimalMarks, source: Source) -> np.ndarray:
    path = cells.table.path
    if cells.words and not source.numbers_only:
        advice = "Correct it, or write ? for a missing value."
        raise InputError(f"{path}, {word_problem(cells)} {advice}")
    values = as_numbers(cells, marks)
    if values.questions:
        problem, choices, _ = values.questions[0]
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


def _feature(
    cells: Cells, feature: Feature, marks: DecimalMarks, source: Source
) -> tuple[np.ndarray, str]:
    """The feature's values, and a note on them if one is due."""
    if cells.kind == "lists":
        raise InputError(f"{cells.table.path}: {cells.table.called(cells.column)} holds lists.")
    if feature.categories is None:
        return _numbers(cells, feature.unit, marks, source), ""
    codes = codes_among(cells, feature.categories)
    unseen = np.flatnonzero(codes == UNSEEN)
    strange = [place for place in unseen.tolist() if not cells.gaps[place]]
    if strange and not cells.words and not any(map(is_number, feature.categories)):
        problem = f"is a number, but the training data has: {listed(feature.categories)}."
        raise InputError(f"{cells.table.path}, {cells.cell(strange[0])} {problem}")
    if not len(unseen):
        return codes[cells.places], ""
    rows = counted(int((codes[cells.places] == UNSEEN).sum()), "row")
    return codes[cells.places], (
        f"{cells.table.called(cells.column)} has a category that training lacks "
        f"in {rows}, such as {quoted(cells.texts[unseen[0]])}"
    )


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
    return codes[cells.places], classes


def _in_schema(meaning: Meaning, schema: Schema) -> NewRows:
    table, source, cells = meaning.table, meaning.source, meaning.cells
    places = find_columns(table, source, schema)
    notes = [*table.notes, *meaning.notes]
    if table.header and not schema.named:
        notes.append("matched by place, as the training file has no header")
    label = None if places.label is None else cells[places.label]
    pairs = [(cells[i], x) for i, x in zip(places.features, schema.features, strict=True)]
    numeric = [column for column, feature in pairs if feature.categories is None]
    if label and not schema.classes:
        numeric.append(label)
    marks = (
        frozenset({source.decimal}) if source.decimal else schema.decimal_marks | marks_in(numeric)
    )
    read = [_feature(column, feature, marks, source) for column, feature in pairs]
    rows = stacked([values for values, _ in read], np.ones(len(table.lines), bool))
    notes += [note for _, note in read if note]

    labels, classes, groups = None, schema.classes, None
    if label and not label.gaps.all():
        if schema.classes:
            labels, classes = _classes(label, schema.classes)
        else:
            labels = _numbers(label, schema.label_unit, marks, source).astype(np.float64)
    if strangers := classes[len(schema.classes) :]:
        notes.append(f"has classes that training lacks: {listed(map(quoted, strangers), 5)}")
    if places.group is not None:
        groups = group_names(cells[places.group], schema.group_by_stem)
    if table.encoding not in (None, "utf-8"):
        notes.append(f"encoding: {table.encoding}")
    return NewRows(rows, labels, classes, groups, table, notes)


def read_new(source: Source, schema: Schema, totals: bool = True) -> NewRows:
    """Rows of `totals` stay among those to predict, so that every row gets an answer."""
    inherited = {key: value for key, value in schema.reading.items() if not getattr(source, key)}
    if source.data is not None:
        inherited.pop("transpose", None)
    source = replace(source, **inherited)
    table = read_table(source, [feature.name for feature in schema.features])
    meaning = one_sheet(Meaning(source, table, cells_of(table, source.missing)))
    if meaning.questions:
        advice = "Name one with --new-sheet or, for a test file, test: {path: ..., sheet: ...}."
        raise InputError(f"{table.path}: {meaning.questions[0].problem} {advice}")
    return _in_schema(meaning if totals else without_totals(meaning), schema)
