"""Which columns identify rows or subjects, or tell the time. docs/data.md states the rules."""

import re

import numpy as np

from knnlab.data.infer.columns import Values
from knnlab.data.table import RawTable, plain_name

_NUMBER = r"(id|no\.?|nr\.?|num|number|code number|#)"
_SUBJECT = r"(subj(ect)?|patient|participant|user|person|speaker|donor|customer|student|animal)"
_THING = rf"(row|serial|sample|case|record|obs|{_SUBJECT})"
_ID = re.compile(
    rf"{_NUMBER}|idx|index|key|uuid|[psu]id|index level \d|{_THING}( ?names?)?"
    rf"|({_THING}|sl?\.?) ?{_NUMBER}|unnamed: 0(\.\d)?|\.\.\.1"
)
_ENDS_IN_ID = re.compile(r".*([ _.-][iI][dD]|[a-z]I[dD])|[iI][dD][ _].*")
_NUMBERED = re.compile(r".*(number|[ _](no|nr|num)\.?)", re.I)
_CLOCK = re.compile(r"(.* )?(time|timestamp|date|datetime|epoch|ts|t)( .*)?")
_DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|\d{1,2}:\d\d")
_SPLITS = {"train", "training", "test", "testing", "val", "valid", "validation", "dev", "holdout"}
FEW_ROWS = 10  # with fewer, a column's values prove nothing


def named_like_id(name: str, values: Values) -> bool:
    """'NO' can be a gas and 'index' a score, so those names need more than a few values."""
    if not values.is_whole:
        return False
    plain = plain_name(name)
    if plain == "id" or _ENDS_IN_ID.fullmatch(name):
        return True
    return bool(_ID.fullmatch(plain)) and (values.distinct > 5 or plain.endswith("id"))


def is_unnamed_id(table: RawTable, column: int, values: Values) -> bool:
    """A first column of whole numbers that the header leaves unnamed, or of long ones."""
    if column or not table.is_unnamed(0) or values.categories is not None or not values.is_whole:
        return False
    if values.count < FEW_ROWS or values.distinct < 0.9 * values.count:
        return False
    return table.header is not None or bool(np.median(values.present) >= 1e5)


def marks_a_split(values: Values) -> bool:
    names = values.categories or []
    return 1 < len(names) < 5 and all(name.lower() in _SPLITS for name in names)


def holds_dates(values: Values) -> bool:
    return sum(bool(_DATE.match(text)) for text in (values.categories or [])[:20]) > FEW_ROWS


def evident_id(table: RawTable, column: int, values: Values) -> str | None:
    """Why this column is plainly no feature, if so. One that repeats a value may be a subject."""
    rows, name = values.count, table.names[column]
    if rows == 0:
        return "empty"
    if not values.is_whole or values.distinct < rows:
        return None
    is_text = values.categories is not None
    plain = plain_name(name)
    if plain == "id" or _ENDS_IN_ID.fullmatch(name) or is_unnamed_id(table, column, values):
        return "an id"
    if _ID.fullmatch(plain) and (
        is_text or " " in plain or plain.endswith("id") or _runs_in_order(values)
    ):
        return "an id"
    if is_text:
        stems = {re.sub(r"\d+$", "#", text) for text in (values.categories or [])[:FEW_ROWS]}
        numbered = column == 0 and rows > 3 and len(stems) == 1  # such as s1, s2, s3
        return "different text in every row" if numbered or rows >= 2 * FEW_ROWS else None
    lowest, highest = float(values.present.min()), float(values.present.max())
    if rows >= FEW_ROWS and lowest in (0, 1) and highest - lowest + 1 == rows:
        return "row numbers"
    return None


def _runs_in_order(values: Values) -> bool:
    present = values.present
    later, earlier = present[1:], present[:-1]
    return bool((later >= earlier).all() or (later <= earlier).all())


def doubtful_id(table: RawTable, column: int, values: Values, sorted_labels: bool) -> str | None:
    """Why this column may be no feature, if so. `sorted_labels`: the classes come in runs."""
    rows, name = values.count, table.names[column]
    all_differ = values.is_whole and values.distinct == rows
    if named_like_id(name, values) or (all_differ and _NUMBERED.fullmatch(name)):
        return "is named like an id"
    if values.categories is not None:
        if marks_a_split(values):
            return "seems to mark training and test rows"
        if holds_dates(values):
            return "holds dates or times"
        texts = values.distinct
        many = texts > max(2 * FEW_ROWS, rows / 2) or (rows >= FEW_ROWS and texts > 0.9 * rows)
        return f"may be an id, as it holds {texts:,} different texts" if many else None
    if not values.has_over(2 * FEW_ROWS - 1):
        return None
    named_clock = _CLOCK.fullmatch(plain_name(name))
    if named_clock and values.present.min() > 1e8:
        return "holds dates or times"
    counter = values.is_whole and values.distinct >= 0.9 * rows
    if (counter or named_clock or sorted_labels) and _runs_in_order(values):
        return "may be a clock or a counter, as its numbers run in order"
    if all_differ:
        # Measurements in so narrow a range would have repeated some values by chance.
        span = float(values.present.max()) - float(values.present.min())
        if rows**2 / (2 * span) > 6 or (column == 0 and table.is_unnamed(0)):
            return "may be an id, as it holds a different whole number in every row"
    return None
