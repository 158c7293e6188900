"""Decimal points and commas: whether 1.200 is a little over one, or over a thousand."""

from collections import Counter
from itertools import islice

import numpy as np

from knnlab.data.infer.cells import Cells
from knnlab.data.numbers import readings
from knnlab.data.questions import Choice, Question
from knnlab.data.table import is_text

DecimalMarks = frozenset[str]  # It holds "point", "comma", both or neither.


def _shown(cells: Cells) -> Counter[str]:
    """How many cells show each mark beyond doubt. Of plain numbers, two are enough."""
    if not is_text(cells.raw):
        return Counter(point=len(cells.raw) if cells.raw.dtype.kind == "f" else 0)
    if cells.plain is not None:
        certain = (cell for cell in cells.marked() if None in readings(cell))
        return Counter({cells.plain_mark: len(list(islice(certain, 2)))})
    shown: Counter[str] = Counter()
    for (point, comma), count in zip(cells.parsed, np.bincount(cells.places), strict=True):
        if (point is None) != (comma is None):
            shown["comma" if point is None else "point"] += count
    return shown


def marks_in(columns: list[Cells]) -> DecimalMarks:
    """The decimal marks that a table uses."""
    shown: Counter[str] = Counter()
    for cells in columns:
        if cells.kind in (None, "numbers") and cells.holds_numbers:
            shown += _shown(cells)
    # One comma among many rows may be a slip, and must not make 1.250 a thousand elsewhere.
    if shown["comma"] == 1 and len(columns[0].raw) > 3:
        shown["point"] += 1
    return frozenset(shown)


def _settles(cells: Cells, mark: str, marks: DecimalMarks) -> bool:
    """Whether the column shows `mark` to be its decimal one, in a table that leaves it open."""
    if marks:
        return set(+_shown(cells)) == {mark}
    beside_wholes = any(point is not None and point == comma for point, comma in cells.parsed)
    return mark == "point" and not beside_wholes


def numbers_in(cells: Cells, marks: DecimalMarks) -> tuple[np.ndarray, Question | None]:
    """The column's numbers, with NaN for any word, and the question if one could be either."""
    usual = {"point"} if cells.kind == "numbers" else marks
    if cells.plain is not None and (usual == {cells.plain_mark} or not any(cells.marked())):
        return cells.plain, None
    numbers = [comma if point is None else point for point, comma in cells.parsed]
    settled = [mark for mark in ("point", "comma") if _settles(cells, mark, marks)]
    question = None
    for place, (point, comma) in enumerate(cells.parsed):
        if point is None or comma is None or point == comma:
            continue
        written = "point" if abs(point) < abs(comma) else "comma"
        if len(marks) == 1 or written in settled:
            (mark,) = marks if len(marks) == 1 else settled
            numbers[place] = point if mark == "point" else comma
        elif not question:
            problem = f"{cells.cell(place)} could be {point:g} or {comma:g}."
            question = Question(problem, [Choice("decimal", "point"), Choice("decimal", "comma")])
    return np.array(numbers, np.float64)[cells.places], question
