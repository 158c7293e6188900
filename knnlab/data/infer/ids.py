"""Columns whose names or values show them to be no features. docs/data.md states the rules."""

import re

import numpy as np

from knnlab.data.infer.columns import Values
from knnlab.data.infer.meaning import Meaning
from knnlab.data.table import RawTable, plain_name

_NUMBER = r"(id|no\.?|nr\.?|num|number|code number|#)"
_SUBJECT = r"(subj(ect)?|patient|participant|user|person|speaker|donor|customer|student|animal)"
_THING = rf"(row|serial|sample|case|record|obs|{_SUBJECT})"
_ID = re.compile(
    rf"{_NUMBER}|id ?{_NUMBER}|idx|index|key|uuid|[psu]id|index level \d|{_THING}([ .]?names?)?"
    rf"|({_THING}|sl?\.?) ?{_NUMBER}|unnamed: 0(\.\d)?|\.\.\.1"
)
_ENDS_IN_ID = re.compile(r".*([ _.-][iI][dD]|[a-z]I[dD])|[iI][dD][ _].*")
_CLOCK = re.compile(r"(\S+ )?(time|timestamp|date|datetime|epoch|ts|t)( \S+)?")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = re.compile(
    rf"\d{{1,4}}[-/.]\d\d?[-/.]\d|\d\d?:\d\d|\d{{4}}-\d\d$|(\d\d?[-/ ])?{_MONTH}[-/., ]+\d\d?\b",
    re.I,
)
_SPLITS = {"train", "training", "test", "testing", "val", "valid", "validation", "dev", "holdout"}
_IN_ORDER = "may be a clock or a counter, as its numbers run in order"
FEW_ROWS = 10  # with fewer, a column's values prove nothing


def named_like_id(name: str, values: Values) -> bool:
    """'NO' can be a gas and 'index' a score, so those names need more than a few values."""
    if not values.is_whole:
        return False
    plain = plain_name(name)
    if plain == "id" or _ENDS_IN_ID.fullmatch(name):
        return True
    return bool(_ID.fullmatch(plain)) and (values.distinct > 5 or plain.endswith("id"))


def holds_dates(values: Values) -> bool:
    return sum(bool(_DATE.match(text)) for text in (values.categories or [])[:20]) > FEW_ROWS


def _runs_in_order(values: Values) -> bool:
    present = values.present
    later, earlier = present[1:], present[:-1]
    return bool((later >= earlier).all() or (later <= earlier).all())


def evident_id(table: RawTable, column: int, values: Values) -> str | None:
    """Why this column is plainly no feature, if so. One that repeats a value may be a subject."""
    rows, name = values.count, table.names[column]
    if not values.is_whole or values.distinct < max(rows, 1):
        return None
    is_text, plain = values.categories is not None, plain_name(name)
    if plain == "id" or _ENDS_IN_ID.fullmatch(name):
        return "an id"
    if _ID.fullmatch(plain) and (
        is_text or " " in plain or plain.endswith("id") or _runs_in_order(values)
    ):
        return "an id"
    if is_text:
        stems = {re.sub(r"\d+$", "#", text) for text in (values.categories or [])[:FEW_ROWS]}
        numbered = column == 0 and rows > 3 and len(stems) == 1  # such as s1, s2, s3
        return "different text in every row" if numbered or rows >= 2 * FEW_ROWS else None
    if column or not table.is_unnamed(0) or rows < FEW_ROWS:
        return None
    counts_rows = values.levels[0] in (0, 1) and values.levels[-1] <= rows
    return "row numbers" if counts_rows or table.header else None


def _numbers_rows(name: str, values: Values) -> str | None:
    """Why a column of numbers may be an id or a clock, if so."""
    if not values.has_over(FEW_ROWS - 1):
        return None
    is_clock, rows = _CLOCK.fullmatch(plain_name(name)), values.count
    if not (is_clock or (values.is_whole and values.distinct >= 0.9 * rows)):
        return None
    lowest, highest = float(values.levels[0]), float(values.levels[-1])
    if rows < 2 * FEW_ROWS and highest - lowest >= rows:
        return None
    if is_clock and (lowest > 1e8 or 1900_01_01 <= lowest <= highest <= 2100_12_31):
        return "holds dates or times"
    if _runs_in_order(values):
        return _IN_ORDER
    # Measurements in so narrow a range would have repeated some values by chance.
    is_crowded = values.distinct == rows and rows**2 > 12 * (highest - lowest)
    is_long_first = name == "column 1" and np.median(values.levels) >= 1e5
    is_serial = is_long_first or 1e4 <= lowest < highest < 1.5 * lowest
    if values.is_whole and (is_crowded or is_serial):
        return "may be an id, as its whole numbers hardly repeat"
    return None


def doubtful_id(name: str, values: Values, sorted_labels: bool) -> str | None:
    """Why this column may be no feature, if so. `sorted_labels`: the classes come in runs."""
    if named_like_id(name, values):
        return "is named like an id"
    marks = {text.lower() for text in values.categories or ["none"]}
    if (
        plain_name(name).removeprefix("is ") in _SPLITS and values.distinct == 2
    ) or marks <= _SPLITS:
        return "seems to mark training and test rows"
    if values.categories is None:
        if sorted_labels and values.has_over(2 * FEW_ROWS) and _runs_in_order(values):
            return _IN_ORDER
        return _numbers_rows(name, values)
    texts, rows = values.distinct, values.count
    if holds_dates(values):
        return "holds dates or times"
    if texts > min(max(2 * FEW_ROWS, rows / 2), max(100, rows / 5)) or texts > 0.9 * rows >= 9:
        return f"may be an id, as it holds {texts:,} different texts"
    return None


def without_ids(so_far: Meaning) -> Meaning:
    """Drops the evident ids, and sets the doubtful ones aside for the leak check to ask about."""
    table, dropped, doubts = so_far.table, {}, {}
    if table.declared.all_features:
        return so_far
    changes = int(np.count_nonzero(np.diff(so_far.labels.present)))
    in_runs = changes < len(so_far.labels.categories or []) and len(so_far.features) > 1
    for column, values in so_far.unvouched.items():
        reason = evident_id(table, column, values)
        if values.questions and values.categories and reason != "an id":
            continue  # Measurements that are stored as text differ in every row too.
        if reason:
            dropped[column] = reason
        elif reason := doubtful_id(table.names[column], values, in_runs):
            doubts[column] = reason
    ids = {column: so_far.features[column] for column in dropped}
    return so_far.adding(ids=ids, doubts=doubts).dropping(dropped)
