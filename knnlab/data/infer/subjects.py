"""Columns that name a subject with several rows, who must stay on one side of every split."""

import random
import re
from collections.abc import Iterable

import numpy as np

from knnlab.data.infer.cells import Cells
from knnlab.data.infer.columns import Values
from knnlab.data.infer.ids import FEW_ROWS, holds_dates, is_unnamed_id, named_like_id
from knnlab.data.infer.meaning import Meaning
from knnlab.data.numbers import is_number
from knnlab.data.table import RawTable
from knnlab.errors import quoted

# A final counter is a number, or a letter that follows a number. A file's suffix may come after.
_COUNTER = re.compile(r"(?:(?<!\d)\d++\)?|(?<=\d)[-_ .]?[A-Za-z])(?:\.[A-Za-z]\w{1,3})?$")
_PROBED = 20_000  # ids, among which any shared stems will show


def stem(text: str) -> str:
    """An id without its final counter: S01 from S01_3."""
    return _COUNTER.sub("", text).rstrip("-_ ./#(") or text


def group_names(cells: Cells, by_stem: bool) -> list[str | None]:
    """Each row's group, or None where the cell is empty."""
    names: list[str | None] = []
    for text, blank in zip(cells.texts, cells.blanks, strict=True):
        name = stem(text) if by_stem else text.removesuffix(".0")
        names.append(None if blank else name.casefold())
    return [names[place] for place in cells.places.tolist()]


def group_values(so_far: Meaning) -> Meaning:
    """Each row's group. A column that never repeats a value must mean its stems."""
    if so_far.group is None:
        return so_far
    cells, by_stem, notes = so_far.cells[so_far.group], bool(so_far.source.group_stem), []
    if not by_stem and len(cells.texts) == len(cells.places):
        by_stem = 1 < len(set(map(stem, cells.texts))) < len(cells.texts)
        outcome = "their stems are the groups" if by_stem else "each row is its own group"
        notes = [f"the values of {so_far.table.called(cells.column)} never repeat, so {outcome}"]
    return so_far.adding(notes, group_by_stem=by_stem, groups=group_names(cells, by_stem))


def _each_has_one_label(values: Values, labels: Values, others: Iterable[Values]) -> bool:
    """Whether rows with the same value share their label, far beyond chance."""
    rows = np.flatnonzero(~np.isnan(values.data + labels.data))
    rows = rows[np.argsort(values.data[rows], kind="stable")]
    same = values.data[rows[1:]] == values.data[rows[:-1]]
    differ = labels.data[rows[1:]] != labels.data[rows[:-1]]
    by_chance = labels.share_that_differ
    if (same & differ).sum() > 0.1 * by_chance * same.sum():
        return False
    if values.categories is None:
        # A measurement that decides the class does so in ranges, and is not listed value by value.
        scattered = differ[~same].sum() > 0.5 * by_chance * (~same).sum()
        if not (scattered or (np.diff(rows)[same] == 1).all()):
            return False
    copies = same.copy()  # they share everything, and show nothing
    for other in others:
        data = np.nan_to_num(other.data)
        copies &= data[rows[1:]] == data[rows[:-1]]
    expected = by_chance * (same & ~copies).sum()
    return bool(expected >= 5 and (same & ~copies & differ).sum() <= 0.1 * expected)


def shared_stems(values: Values, classes: int) -> str | None:
    """How the column's texts are made of a subject's stem and a counter, if they are."""
    texts = values.categories or []
    if len(texts) < max(FEW_ROWS, 0.9 * values.count) or holds_dates(values):
        return None
    if all(map(is_number, texts[:FEW_ROWS])):
        return None
    if len(texts) > _PROBED:
        probed = set(map(stem, random.Random(0).sample(texts, _PROBED)))
        if not 4 < len(probed) < _PROBED:
            return None
    stems = list(map(stem, texts))
    if not max(4, classes) < len(set(stems)) <= 0.8 * len(texts):
        return None
    example = f"{quoted(texts[0])} has the stem {quoted(stems[0])}"
    return f"holds ids made of {len(set(stems)):,} stems and a counter: {example}"


def repeated_subjects(
    table: RawTable, column: int, columns: dict[int, Values], labels: Values
) -> str | None:
    """Why the column's values look like subjects, if they do."""
    values = columns[column]
    if not (values.is_whole and 1 < values.distinct < values.count) or holds_dates(values):
        return None
    rows, distinct = values.count, values.distinct
    if named_like_id(table.names[column], values) or is_unnamed_id(table, column, values):
        return f"looks like an id, and repeats: {distinct:,} values in {rows:,} rows"
    # Ids stand near an edge, which spares a wide table this test.
    may_be_ids = values.categories is not None or column < 5 or column >= len(table.columns) - 5
    many = distinct >= FEW_ROWS and (labels.categories is None or distinct > 1.5 * labels.distinct)
    if may_be_ids and many and _each_has_one_label(values, labels, columns.values()):
        return f"has {distinct:,} values that each go with one label"
    return None
