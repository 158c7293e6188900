"""Rows to classify, read in the terms of the training data."""

import numpy as np

from knnlab.datasets.columns import Cells, checked_numbers, decimal_marks
from knnlab.datasets.dataset import Dataset
from knnlab.datasets.table import Table, plain_name
from knnlab.errors import InputError, counted, listed, quoted


def _by_name(table: Table, dataset: Dataset) -> list[int]:
    exact = {name: i for i, name in enumerate(table.names)}
    plain: dict[str, list[int]] = {}
    for name, i in exact.items():
        plain.setdefault(plain_name(name), []).append(i)
    found = [
        [exact[feature.name]] if feature.name in exact else plain.get(plain_name(feature.name), [])
        for feature in dataset.features
    ]
    lacking = [
        quoted(f.name)
        for f, matches in zip(dataset.features, found, strict=True)
        if len(matches) != 1
    ]
    if lacking:
        raise InputError(
            f"{table.path}: the training data's {counted(len(lacking), 'feature')} "
            f"{listed(lacking)} "
            f"cannot be found. Its columns are: {listed(table.names)}."
        )
    return [matches[0] for matches in found]


def _by_place(table: Table, dataset: Dataset, training_columns: int) -> list[int]:
    count, places = len(table.columns), [feature.column for feature in dataset.features]
    if count == len(places):
        return list(range(count))
    if count == training_columns:
        return places
    if count == training_columns - 1 and not (table.header is None and count == len(places) + 1):
        return [place - (place > dataset.label_column) for place in places]
    raise InputError(
        f"{table.path}: without a header in both files, columns are matched by place. This has "
        f"{counted(count, 'column')}; give the {len(places)} features alone, "
        f"or all {training_columns} "
        "columns of the training file."
    )


def new_rows(
    table: Table, dataset: Dataset, training_columns: int, decimal: str | None
) -> np.ndarray:
    """Like `dataset.rows`. A category that the training data lacks is -1."""
    named = table.header and dataset.decisions["header"]
    places = _by_name(table, dataset) if named else _by_place(table, dataset, training_columns)
    columns = [Cells(table, place) for place in places]
    marks = decimal_marks(columns, decimal)
    data = []
    for feature, cells in zip(dataset.features, columns, strict=True):
        if feature.categories is None:
            data.append(checked_numbers(cells, marks, "").data)
            continue
        known = {text.casefold(): code for code, text in enumerate(feature.categories)}
        known |= {text: code for code, text in enumerate(feature.categories)}
        texts, rows = cells.distinct
        codes = [known.get(text, known.get(text.casefold(), -1)) for text in texts]
        data.append(np.where(cells.gaps, np.nan, codes)[rows])
    return np.column_stack(data)
