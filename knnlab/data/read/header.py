"""Judging a file's first rows: which are titles, and whether the next one names the columns."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, takewhile

from knnlab.data.numbers import is_missing, is_number, readings, split_unit
from knnlab.data.table import LABEL_NAMES, plain_name

Row = list[str]
_PROBED = 40  # columns


def filled(cells: Row) -> Row:
    return [cell for cell in cells if cell.strip()]


def reach_of(cells: Row) -> int:
    """How many cells there are up to the last that holds something."""
    return next((i for i in range(len(cells), 0, -1) if cells[i - 1].strip()), 0)


def is_word(cell: str) -> bool:
    return not is_missing(cell) and not is_number(cell)


def _is_prose(cells: Row) -> bool:
    present = filled(cells)[:_PROBED]
    return 2 * sum(map(is_word, present)) >= len(present)


def _probed(width: int) -> list[int]:
    """The columns looked at to judge a row: all, or those at both ends of a wide table."""
    return [i for i in range(width) if min(i, width - 1 - i) < _PROBED // 2]


def _numeric_columns(rows: list[Row], width: int) -> list[int]:
    def mostly_numbers(column: int) -> bool:
        cells = [row[column] for row in rows[-30:] if not is_missing(row[column])]
        return 2 * sum(map(is_number, cells)) > len(cells)

    return [column for column in _probed(width) if mostly_numbers(column)]


def count_titles(rows: list[Row], width: int, reach: int) -> int:
    """How many rows stand above the table, whose rows have `width` cells and fill `reach`."""
    numeric = _numeric_columns([cells for cells in rows if len(cells) == width], width)
    for count, (cells, below) in enumerate(pairwise(rows)):
        present = len(filled(cells))
        header_below = (
            len(below) >= reach and numeric and all(is_word(below[i]) for i in numeric if i < reach)
        )
        misfit = len(cells) < reach - 1 or reach_of(cells) > width + 1
        sparse = present < reach and (present == 1 or present <= min(2, reach / 2))
        outdone = header_below and (present < len(filled(below)) or len(cells) != len(below))
        if not (_is_prose(cells) and (misfit or sparse or outdone)):
            return count
    return len(rows) - 1


def count_subheaders(rows: list[Row], width: int) -> int:
    """How many rows below the header describe the columns, with units or a survey's questions."""
    if len(rows) < 10 or any(len(cells) != width for cells in rows[:2]):
        return 0
    body = [cells for cells in rows[2:] if len(cells) == width]
    numeric = _numeric_columns(body, width)

    def heads_answers(cells: Row) -> bool:
        """A word such as Response stands above several columns, and no cell recurs below."""
        words = filled(cells)
        if max(Counter(words).values(), default=0) < 3 or not all(map(is_word, words)):
            return False
        return all(set(words).isdisjoint(row) for row in body)

    def describes(cells: Row) -> bool:
        if 2 * len(numeric) < len(_probed(width)) and heads_answers(cells):
            return True
        present = [i for i in numeric if cells[i].strip()]
        if len(present) < max(2, len(numeric) / 2):
            return False
        if cells[0].strip() and 1 < len(set(filled(cells[1:]))) <= width / 2:
            return False  # the classes of samples that stand in columns
        words = all(is_word(cells[i]) and not split_unit(cells[i].strip("<>= ")) for i in present)
        return words and not any(row[i] == cells[i] for row in body for i in present)

    return len(list(takewhile(describes, rows[:2])))


def _numbers_are_names(
    first: Row, body: list[Row], numeric: list[int], beside_a_name: bool
) -> bool:
    """Columns counted from 0 or 1, or rising years or wavelengths that are unlike the data."""

    def values(cells: Row) -> list[float]:
        meanings = ([x for x in readings(cell.strip()) if x is not None] for cell in cells)
        return [meant[0] for meant in meanings if meant]

    numbers = values(first)
    if len(numbers) < max(3, len(first) - 2) or any(a >= b for a, b in pairwise(numbers)):
        return False
    columns = [
        values([row[column] for row in body]) for column in numeric if is_number(first[column])
    ]
    own = values([first[column] for column in numeric])
    outside = sum(
        not min(column) <= number <= max(column)
        for number, column in zip(own, columns, strict=False)
    )
    if numbers[0] in (0, 1) and numbers == [numbers[0] + i for i in range(len(numbers))]:
        return beside_a_name or (len(numbers) == len(first) and outside > 0)
    return beside_a_name and outside >= 0.9 * len(columns)


def is_header(first: Row, body: list[Row], known: Sequence[str]) -> bool:
    """Whether `first` names the columns. `known` are names that a header is expected to have."""
    names, width = [plain_name(cell) for cell in first], len(first)
    if known and 2 * len({plain_name(name) for name in known} & set(names)) >= len(known):
        return True
    named_label = any(name in LABEL_NAMES and len(name) > 1 for name in names)
    if named_label or 20 * body.count(first) <= len(body):  # joined files repeat their header
        body = [row for row in body if row != first]
    if not body:
        return not known and _is_prose(first)

    # A name is a word that its column never repeats.
    numeric = _numeric_columns(body, width)
    new: list[int] = []
    old: list[int] = []
    for column in filter(lambda i: is_word(first[i]), _probed(width)):
        below = {plain_name(row[column]) for row in body}
        if column in numeric or len(below) < len(body) or len(body) < 10:  # and not of ids
            (old if names[column] in below else new).append(column)
    above_numbers = len(set(new) & set(numeric))
    if above_numbers and 2 * above_numbers >= len(filled([first[column] for column in numeric])):
        return True
    # A word that stands once above a few categories is hardly one of them.
    above_categories = sum(4 * len({row[column] for row in body}) <= len(body) for column in new)
    is_plain = named_label or (above_categories >= 3 and not old)
    if len(new) > len(old) and (is_plain or not (numeric or known)):
        return True
    return not old and _numbers_are_names(first, body, numeric, bool(new))
