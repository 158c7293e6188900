"""Rows to classify, read in the terms of the training data."""

import numpy as np

from knnlab.datasets.dataset import Dataset, Feature
from knnlab.datasets.infer.columns import Cells, checked_numbers, decimal_marks
from knnlab.datasets.numbers import is_number
from knnlab.datasets.table import RawTable, plain_name
from knnlab.errors import InputError, counted, listed, quoted


def _codes(cells: Cells, categories: list[str]) -> np.ndarray:
    """Each cell's place among `categories`; -1 if it has none, and NaN if it is missing."""
    loose = {text.casefold().removesuffix(".0"): code for code, text in enumerate(categories)}
    exact, (texts, places) = {text: code for code, text in enumerate(categories)}, cells.distinct
    codes = [
        exact.get(text, loose.get(text.casefold().removesuffix(".0"), np.nan if gap else -1))
        for text, gap in zip(texts, cells.gaps, strict=True)
    ]
    return np.array(codes, np.float64)[places]


def _values(cells: Cells, feature: Feature, marks: set[str]) -> np.ndarray:
    table = cells.table
    if feature.categories is None:
        if cells.unit not in ("", feature.unit):
            theirs = f"is in {quoted(feature.unit)}" if feature.unit else "has no unit"
            row = int((~cells.gaps[cells.distinct[1]]).argmax())
            raise table.cell_error(
                row, cells.column, f"has a unit, but the training data {theirs}. Convert it."
            )
        return checked_numbers(cells, marks, "").data
    codes = _codes(cells, feature.categories)
    if len(unseen := np.flatnonzero(codes < 0)):
        if cells.is_numeric and not any(map(is_number, feature.categories)):
            problem = f"is a number, but the training data has: {listed(feature.categories)}."
            raise table.cell_error(unseen[0], cells.column, problem)
        table.notes.append(
            f"{table.called(cells.column)} has a category that training lacks "
            f"in {counted(len(unseen), 'row')}, such as {quoted(cells.raw[unseen[0]])}"
        )
    return codes


def _by_name(table: RawTable, dataset: Dataset) -> list[int]:
    exact = {name: i for i, name in enumerate(table.names)}
    plain: dict[str, list[int]] = {}
    for name, i in exact.items():
        plain.setdefault(plain_name(name), []).append(i)
    found = [
        [exact[feature.name]] if feature.name in exact else plain.get(plain_name(feature.name), [])
        for feature in dataset.features
    ]
    lacking = [quoted(f.name) for f, i in zip(dataset.features, found, strict=True) if len(i) != 1]
    if lacking:
        wanted = f"{counted(len(lacking), 'feature')} {listed(lacking)}"
        raise InputError(
            f"{table.path}: the training data's {wanted} cannot be found. "
            f"Its columns are: {listed(table.names)}."
        )
    return [matches[0] for matches in found]


def _by_place(table: RawTable, dataset: Dataset, training_columns: int) -> list[int]:
    count, places = len(table.columns), [feature.column for feature in dataset.features]
    if count == len(places):
        return list(range(count))
    if count == training_columns:
        cells = Cells(table, dataset.label_column)
        codes = _codes(cells, dataset.classes)
        if (codes < 0).any() and not (codes >= 0).any():
            problem = (
                "stands where the training file has its label, and is no class. "
                "Give the features alone, or add a header to both files."
            )
            raise cells.table.cell_error(int((codes < 0).argmax()), cells.column, problem)
        return places
    if count == training_columns - 1 and not (table.header is None and count == len(places) + 1):
        return [place - (place > dataset.label_column) for place in places]
    raise InputError(
        f"{table.path}: without a header in both files, columns are matched by place. "
        f"This has {counted(count, 'column')}; give the {len(places)} features alone, "
        f"or all {training_columns} columns of the training file."
    )


def new_rows(
    table: RawTable, dataset: Dataset, training_columns: int, decimal: str | None
) -> np.ndarray:
    """Like `dataset.rows`. A category that the training data lacks is -1."""
    named = table.header and dataset.decisions["header"]
    places = _by_name(table, dataset) if named else _by_place(table, dataset, training_columns)
    if table.header and not named:
        table.notes.append("matched by place and not by name, as the training file has no header")
    columns = [Cells(table, place) for place in places]
    marks = decimal_marks(columns, decimal)
    if dataset.decisions["decimal"] == "comma" and not marks:  # unless this file shows otherwise
        marks = set().union(*(cells.marks for cells in columns)) or {"comma"}
    return np.column_stack(
        [
            _values(cells, feature, marks)
            for cells, feature in zip(columns, dataset.features, strict=True)
        ]
    )
