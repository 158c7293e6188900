"""The label column as classes."""

import numpy as np

from knnlab.datasets.infer.columns import Cells, Values, as_categories, as_numbers
from knnlab.datasets.infer.label_choice import is_continuous
from knnlab.datasets.numbers import MISSING_WORDS
from knnlab.errors import InputError, counted


def _by_value(cells: Cells, numbers: Values) -> Values:
    """Classes by value, so that 1 and 1.0 are one. Each is named as it first appears."""
    rows = np.flatnonzero(~np.isnan(numbers.data))
    _, firsts, codes = np.unique(numbers.data[rows], return_index=True, return_inverse=True)
    data = np.full(len(numbers.data), np.nan)
    data[rows] = np.argsort(np.argsort(firsts))[codes]
    texts, places = cells.distinct
    return Values(data, [texts[place] for place in places[rows[np.sort(firsts)]]])


def _refuse_doubtful_gaps(cells: Cells) -> None:
    """'NA' on many rows may be a class, such as North America, and not a gap."""
    texts, places = cells.distinct
    for place, text in enumerate(texts):
        if text.lower() not in MISSING_WORDS:
            continue
        count = int((places == place).sum())
        if count > max(2, len(places) / 20):
            problem = (
                f"is the label of {count:,} rows. "
                f"If it is a class, add {cells.table.option('categorical', cells.column)}. "
                "If it marks a missing label, write ? instead."
            )
            raise cells.table.cell_error(cells.row_of(place), cells.column, problem)


def read_labels(cells: Cells, marks: set[str], exact: bool) -> Values:
    """Classes numbered by first appearance, so that their names never matter."""
    table, where = cells.table, f"{cells.table.path}, {cells.table.called(cells.column)}"
    if len(cells.words) and not exact:
        _refuse_doubtful_gaps(cells)
    if exact or len(cells.words):
        labels = judged = as_categories(cells, exact)
    else:
        judged = as_numbers(cells, marks)
        # 1.1 and 1.10 can be two sections of a book.
        labels = _by_value(cells, judged) if judged.is_whole else as_categories(cells, False)
    declared = table.declared_kinds.get(cells.column) == "categorical"
    if not (exact or declared) and is_continuous(judged):
        raise InputError(
            f"{where}: the label looks continuous, "
            f"with {len(judged.levels):,} different values in {len(judged.present):,} rows, "
            "and knnlab needs classes. Choose another column with --label, or bin this one. "
            f"If these really are classes, add {table.option('categorical', cells.column)}."
        )
    if len(labels.levels) < 2:
        found = counted(len(labels.levels), "class", "classes")
        raise InputError(
            f"{where}: the label has {found}, and at least 2 are needed. Check --label."
        )
    return labels
