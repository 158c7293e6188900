"""Which column is the label, and which only identify rows. docs/data.md states the rules."""

import re

import numpy as np

from knnlab.datasets.columns import Values
from knnlab.datasets.table import Table, plain_name
from knnlab.errors import InputError, counted, listed

LABEL_NAMES = frozenset(
    {"class", "classes", "class label", "label", "target", "y", "outcome", "species", "diagnosis"}
)
_LIKELY_LABELS = frozenset({"quality", "type", "category", "variety", "group", "grade", "result"})
_ID = re.compile(
    r"id|idx|index|#|no\.?|nr\.?|key|uuid|unnamed: 0| *index level \d *"
    r"|(row|s\.?|sl\.?|serial|sample|case|record|obs)"
    r" ?(|id|no\.?|nr\.?|num|number|code number|names?)"
)
_ENDS_IN_ID = re.compile(r".*([ _.-][iI][dD]|[a-z]I[dD])|[iI][dD][ _].*")
_DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|\d{1,2}:\d\d")
_FEW_ROWS = 10  # with fewer, a column's values prove nothing


def _named_id(table: Table, column: int) -> bool:
    return plain_name(table.names[column]) != "s" and bool(
        _ID.fullmatch(plain_name(table.names[column]))
    )


def evident_id(table: Table, column: int, values: Values) -> str | None:
    """Why this column is plainly no feature, if so."""
    rows, distinct = len(values.present), len(values.levels)
    if rows == 0:
        return "empty"
    if not values.is_whole:
        return None
    name = table.names[column]
    if plain_name(name) == "id" or (
        (_named_id(table, column) or _ENDS_IN_ID.fullmatch(name)) and distinct >= 0.9 * rows
    ):
        return "an id"
    if rows < _FEW_ROWS:
        return None
    if values.categories is not None:
        return "different text in every row" if distinct == rows and rows >= 2 * _FEW_ROWS else None
    if (
        distinct == rows
        and values.levels[0] in (0, 1)
        and values.levels[-1] - values.levels[0] == rows - 1
    ):
        return "row numbers"
    if column == 0 and name == "column 1" and distinct >= 0.9 * rows:
        unnamed_in_header = table.header is not None
        return "an id" if unnamed_in_header or np.median(values.present) >= 1e5 else None
    return None


def doubtful_id(table: Table, column: int, values: Values) -> str | None:
    """Why this column may be no feature, if so."""
    rows, distinct = len(values.present), len(values.levels)
    if not values.is_whole:
        return None
    if _ENDS_IN_ID.fullmatch(table.names[column]) or (
        _named_id(table, column) and distinct > _FEW_ROWS
    ):
        return "it is named like an id"
    if values.categories is not None:
        if (rows >= _FEW_ROWS and distinct > 0.9 * rows) or distinct > max(_FEW_ROWS * 2, rows / 2):
            return f"it holds {distinct:,} different texts"
        dates = sum(bool(_DATE.match(text)) for text in values.categories[:20])
        return "it holds dates or times" if dates > _FEW_ROWS else None
    if rows < 2 * _FEW_ROWS or distinct < 0.9 * rows:
        return None
    steps = np.diff(values.present)
    if (steps >= 0).all() or (steps <= 0).all():
        return "its whole numbers run in order"
    dense = values.levels[-1] - values.levels[0] < 1.5 * rows
    if distinct == rows and (column == 0 or dense):
        return "it holds a different whole number in every row"
    return None


def copies_label(values: Values, labels: Values) -> bool:
    """Whether a column is the label again under other names."""
    classes = len(labels.levels)
    if len(values.levels) != classes or len(labels.present) < 2 * _FEW_ROWS:
        return False
    known = ~np.isnan(values.data + labels.data)
    return len(np.unique(values.data[known] + 1j * labels.data[known])) == classes


def named_like_label(name: str, label: str) -> bool:
    words = set(plain_name(name).split())
    return bool(words & (LABEL_NAMES | _LIKELY_LABELS)) or plain_name(label) in plain_name(name)


def is_continuous(values: Values) -> bool:
    rows, distinct = len(values.present), len(values.levels)
    if values.is_whole:
        return (
            distinct > max(20, rows / 5)
            if values.categories is None
            else distinct > max(20, rows / 2)
        )
    return distinct > min(10, rows / 2)


def _could_be_label(values: Values) -> bool:
    distinct = len(values.levels)
    if values.categories is not None:
        return distinct > 1 and not is_continuous(values)
    return values.is_whole and 1 < distinct <= max(3, 1.5 * len(values.data) ** 0.5)


def _clear_label(table: Table, columns: dict[int, Values], candidates: list[int]) -> int | None:
    first, last = min(columns), max(columns)
    hinted = [i for i in candidates if plain_name(table.names[i]) in _LIKELY_LABELS]
    if hinted == [last] or candidates == [last]:
        return last
    if candidates == [first]:
        # Before a header's last column of measurements, 'sex' is no more a label than 'price' is.
        return first if not table.header or hinted or columns[first].categories else None
    if hinted or not candidates:
        return None
    text = [i for i in columns if columns[i].categories is not None]
    if text == [last] and last in candidates:
        return last
    if table.header:
        return None

    def stands_out(column: int) -> bool:
        """It is no yes/no flag, and no other column has its values."""
        levels = columns[column].levels
        alike = [
            i for i in candidates if i not in text and np.array_equal(columns[i].levels, levels)
        ]
        return column in candidates and alike == [column] and levels.tolist() != [0, 1]

    if text:
        return first if text == [first] and first in candidates and not stands_out(last) else None
    fewest = min(len(columns[i].levels) for i in candidates)
    if stands_out(last) and not stands_out(first) and len(columns[last].levels) <= max(fewest, 3):
        return last
    return None


def choose_label(table: Table, columns: dict[int, Values]) -> tuple[int, str]:
    """The label among `columns`, and the reason."""
    if table.declared_label in columns:
        return table.declared_label, "declared by the file"
    named = [i for i in columns if plain_name(table.names[i]) in LABEL_NAMES]
    if any(plain_name(name) in ("x", "z") for name in table.names) or len(named) > 1:
        named = [
            i for i in named if plain_name(table.names[i]) != "y" or _could_be_label(columns[i])
        ]
    if len(named) == 1:
        return named[0], "by its name"
    candidates = [i for i, values in columns.items() if _could_be_label(values)]
    if not named and (clear := _clear_label(table, columns, candidates)) is not None:
        return clear, "the one clear candidate"
    if not candidates:
        raise InputError(
            f"{table.path}: no column looks like a label: each is continuous or has one value. "
            "knnlab needs classes. If a column holds them, name it with --label."
        )
    # Labels usually stand at an edge, so those come first.
    edges = min(columns), max(columns)
    options = [
        f"{table.option('label', i)} ({counted(len(columns[i].levels), 'value')})"
        for i in sorted(candidates, key=lambda i: (i not in named, i not in edges, -i))
    ]
    raise InputError(
        f"{table.path}: the label column is not clear. Choose one: {listed(options, 12)}."
    )
