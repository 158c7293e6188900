"""Which columns only identify rows. docs/data.md states the rules."""

import re

import numpy as np

from knnlab.datasets.infer.columns import Values
from knnlab.datasets.table import RawTable, plain_name

_NUMBER = r"(id|no\.?|nr\.?|num|number|code number)"
_THING = r"(row|serial|sample|case|record|obs|subject|patient|participant)"
_ID = re.compile(
    rf"{_NUMBER}|idx|index|#|key|uuid|unnamed: 0|index level \d|{_THING}( ?names?)?"
    rf"|({_THING}|sl?\.?) ?{_NUMBER}"
)
_ENDS_IN_ID = re.compile(r".*([ _.-][iI][dD]|[a-z]I[dD])|[iI][dD][ _].*")
_DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|\d{1,2}:\d\d")
_FEW_ROWS = 10  # with fewer, a column's values prove nothing


def _named_id(table: RawTable, column: int) -> bool:
    return bool(_ID.fullmatch(plain_name(table.names[column])))


def evident_id(table: RawTable, column: int, values: Values) -> str | None:
    """Why this column is plainly no feature, if so."""
    rows, distinct = len(values.present), len(values.levels)
    if rows == 0:
        return "empty"
    if not values.is_whole:
        return None
    name = table.names[column]
    if plain_name(name) == "id":
        return "an id"
    # 'NO' can be a gas and 'index' a score, so those names need values that look the part.
    counts = values.categories is not None or (np.diff(values.present) > 0).all()
    plainly = _ENDS_IN_ID.fullmatch(name) or (
        _named_id(table, column)
        and (counts or " " in plain_name(name) or name.lower().endswith("id"))
    )
    if plainly and distinct >= 0.9 * rows:
        return "an id"
    if rows < _FEW_ROWS:
        return None
    if values.categories is not None:
        return "different text in every row" if distinct == rows and rows >= 2 * _FEW_ROWS else None
    lowest, highest = values.levels[[0, -1]]
    if distinct == rows == highest - lowest + 1 and lowest in (0, 1):
        return "row numbers"
    if column == 0 and name == "column 1" and distinct >= 0.9 * rows:
        unnamed_in_header = table.header is not None
        return "an id" if unnamed_in_header or np.median(values.present) >= 1e5 else None
    return None


def doubtful_id(table: RawTable, column: int, values: Values) -> str | None:
    """Why this column may be no feature, if so."""
    rows, distinct = len(values.present), len(values.levels)
    if not values.is_whole:
        return None
    name = table.names[column]
    numbered = distinct == rows and re.search(r"(?i)number$|[ _](no|nr|num)\.?$", name)
    if _ENDS_IN_ID.fullmatch(name) or numbered or (_named_id(table, column) and distinct > 5):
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
