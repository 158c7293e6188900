"""The label column as classes."""

import numpy as np

from knnlab.datasets.infer.columns import Cells, Values, as_categories, as_numbers
from knnlab.datasets.infer.label_choice import is_continuous
from knnlab.datasets.numbers import MISSING_WORDS
from knnlab.errors import InputError, counted


def _numbered_classes(cells: Cells, numbers: Values) -> Values:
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
        if text.lower() in MISSING_WORDS and (count := int((places == place).sum())) > max(
            2, len(places) / 20
        ):
            raise cells.table.cell_error(
                cells.row_of(place),
                cells.column,
                f"is the label of {count:,} rows. If it is a class, add "
                f"{cells.table.option('categorical', cells.column)}. If it marks a missing label, "
                "write ? instead.",
            )


def read_labels(cells: Cells, marks: set[str], exact: bool) -> Values:
    """Classes numbered by first appearance, so that their names never matter."""
    table, where = cells.table, f"{cells.table.path}, {cells.table.called(cells.column)}"
    if exact:
        labels = judged = as_categories(cells, exact)
    elif len(cells.words):
        _refuse_doubtful_gaps(cells)
        labels = judged = as_categories(cells, exact)
    else:
        judged = as_numbers(cells, marks)
        # 1.1 and 1.10 can be two sections of a book.
        labels = (
            _numbered_classes(cells, judged) if judged.is_whole else as_categories(cells, exact)
        )
    if (
        not exact
        and table.declared_kinds.get(cells.column) != "categorical"
        and is_continuous(judged)
    ):
        raise InputError(
            f"{where}: the label looks continuous, with {len(judged.levels):,} different values in "
            f"{len(judged.present):,} rows, and knnlab needs classes. "
            "Choose another column with --label, or "
            "bin this one. If these really are classes, "
            f"add {table.option('categorical', cells.column)}."
        )
    if len(labels.levels) < 2:
        found = counted(len(labels.levels), "class", "classes")
        raise InputError(
            f"{where}: the label has {found}, and at least 2 are needed. Check --label."
        )
    return labels
