"""What each column holds: numbers, or categories."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from knnlab.datasets.numbers import MISSING, MISSING_SIGNS, Readings, readings, split_unit
from knnlab.datasets.table import TEXT, RawTable, as_text, tidy
from knnlab.errors import quoted

LARGEST_VALUE = 1e30


class Cells:
    """One column's cells, examined as far as is needed."""

    def __init__(self, table: RawTable, column: int) -> None:
        self.table, self.column, self.raw = table, column, table.columns[column]

    @cached_property
    def floats(self) -> np.ndarray | None:
        """The column as numbers, if every cell is a plain number or is missing."""
        if self.raw.dtype != TEXT:
            return self.raw
        try:
            floats = self.raw.astype(np.float64)
        except ValueError:
            gaps = np.isin(self.raw, np.array(["", "?", "NA", "<null>"], TEXT))
            try:
                floats = np.where(gaps, "nan", self.raw).astype(np.float64)
            except ValueError:
                return None
        return None if (np.strings.find(self.raw, "_") >= 0).any() else floats

    @cached_property
    def distinct(self) -> tuple[list[str], np.ndarray]:
        """The different texts in order of first appearance, and each row's place among them."""
        seen: dict[str, int] = {}
        cells = as_text(self.raw)
        places = np.array([seen.setdefault(cell, len(seen)) for cell in cells])
        texts: dict[str, int] = {}
        merged = np.array([texts.setdefault(tidy(cell), len(texts)) for cell in seen])
        return list(texts), merged[places]

    @cached_property
    def gaps(self) -> np.ndarray:
        """Which of the distinct texts stand for a missing value."""
        return np.array([text.lower() in MISSING for text in self.distinct[0]])

    @cached_property
    def unit(self) -> str:
        """The unit, percent or currency sign that most of the cells carry."""
        if self.floats is not None:
            return ""
        present = [text for text, gap in zip(self.distinct[0], self.gaps, strict=True) if not gap]
        units = Counter((split_unit(text) or ("", ""))[1] for text in present[:200])
        return next((unit for unit, count in units.items() if 2 * count > units.total()), "")

    @cached_property
    def parsed(self) -> list[Readings]:
        """The readings of the distinct texts, without their unit."""
        texts = self.distinct[0]
        if self.unit:
            parts = (split_unit(text) or ("", "") for text in texts)
            texts = [number if unit == self.unit else "" for number, unit in parts]
        return [readings(text) for text in texts]

    @cached_property
    def words(self) -> np.ndarray:
        """The rows that hold something other than a number or a missing value."""
        if self.floats is not None:
            return np.empty(0, np.intp)
        unread = np.array([both == (None, None) for both in self.parsed]) & ~self.gaps
        return np.flatnonzero(unread[self.distinct[1]])

    @cached_property
    def is_numeric(self) -> bool:
        """Whether most cells are numbers, or all but those of a mere sign such as '-'."""
        if not len(self.words):
            return True
        texts, places = self.distinct
        numbers = (~self.gaps[places]).sum() - len(self.words)
        signs = not any(map(str.isalnum, "".join(texts[i] for i in np.unique(places[self.words]))))
        return numbers >= (1 if signs else len(self.words))

    @cached_property
    def marks(self) -> set[str]:
        """The decimal marks that the column shows beyond doubt."""
        if self.raw.dtype != TEXT or not self.is_numeric:
            return set()
        if self.floats is None:
            seen = [self.parsed[place] for place in self.distinct[1].tolist()]
        else:
            seen = [readings(tidy(text)) for text in self.raw[:100]]
        shown = Counter(
            "comma" if point is None else "point"
            for point, comma in seen
            if (point is None) != (comma is None)
        )
        # One comma among many rows may be a slip, and must not make 1.250 a thousand elsewhere.
        return {
            mark for mark, count in shown.items() if mark == "point" or count > 1 or len(seen) < 4
        }

    def row_of(self, place: int) -> int:
        return int(np.argmax(self.distinct[1] == place))


@dataclass(frozen=True)
class Values:
    """A column as floats: its numbers, or places in `categories`. NaN is a missing value."""

    data: np.ndarray
    categories: list[str] | None = None

    @cached_property
    def present(self) -> np.ndarray:
        return self.data[~np.isnan(self.data)]

    @cached_property
    def levels(self) -> np.ndarray:
        return np.unique(self.present)

    @property
    def is_whole(self) -> bool:
        return bool((self.present == np.floor(self.present)).all())


def decimal_marks(columns: list[Cells], given: str | None) -> set[str]:
    """The decimal marks that the file uses; empty if no comma raises the question."""
    if given:
        return {given}
    if all(cells.floats is not None or not cells.is_numeric for cells in columns):
        return set()
    return set().union(*(cells.marks for cells in columns))


def _resolve(cells: Cells, marks: set[str]) -> np.ndarray:
    own = marks if len(marks) == 1 else cells.marks
    numbers = []
    for place, (point, comma) in enumerate(cells.parsed):
        if point is None or comma is None or point == comma:
            numbers.append(comma if point is None else point)
        elif len(own) == 1:
            numbers.append(point if "point" in own else comma)
        elif abs(point) < abs(comma) and "comma" not in marks:
            numbers.append(point)
        else:
            raise cells.table.cell_error(
                cells.row_of(place),
                cells.column,
                f"could be {point:g} or {comma:g}. Add --decimal point or --decimal comma.",
            )
    return np.array(numbers, np.float64)[cells.distinct[1]]


def as_numbers(cells: Cells, marks: set[str]) -> Values:
    """The column's numbers, with any words as missing values."""
    plain = cells.floats is not None and ("comma" not in marks or cells.raw.dtype != TEXT)
    return Values(cells.floats if plain and cells.floats is not None else _resolve(cells, marks))


def checked_numbers(cells: Cells, marks: set[str], advice: str) -> Values:
    if len(cells.words):
        problem = (
            "is not a number, but this column holds numbers. Correct it, "
            f"or write ? for a missing value. {advice}"
        )
        raise cells.table.cell_error(cells.words[0], cells.column, problem.strip())
    values = as_numbers(cells, marks)
    huge = np.flatnonzero(
        np.abs(values.data if cells.floats is None else cells.floats) > LARGEST_VALUE
    )
    if len(huge):
        problem = f"is too large to measure distances with. The limit is ±{LARGEST_VALUE:g}."
        raise cells.table.cell_error(huge[0], cells.column, problem)
    return values


def as_categories(cells: Cells, exact: bool) -> Values:
    """The column's categories, numbered by first appearance.

    Unless `exact`, `NA` is a gap, and words that differ only in letter case are one category.
    Codes such as `Aa` and `AA` may well be two, so they raise an error.
    """
    texts, places = cells.distinct
    seen: dict[str, int] = {}
    categories: list[str] = []
    codes = []
    keep_apart = cells.table.option("categorical", cells.column)
    note = f"letter case ignored in {cells.table.called(cells.column)}"
    for place, text in enumerate(texts):
        if text.lower() in (MISSING_SIGNS if exact else MISSING):
            codes.append(np.nan)
            continue
        code = seen.setdefault(text if exact else text.casefold(), len(seen))
        if code == len(categories):
            categories.append(text)
        elif len(text) < 3 and text.lower() != "no":
            raise cells.table.cell_error(
                cells.row_of(place),
                cells.column,
                f"differs from {quoted(categories[code])} only in letter case. "
                f"Spell them alike, or keep them apart with {keep_apart}.",
            )
        elif note not in cells.table.notes:
            cells.table.notes.append(note)
        codes.append(code)
    return Values(np.array(codes, np.float64)[places], categories)


def overview(cells: Cells, marks: set[str]) -> Values:
    """The column's values, good enough to judge its role by. This raises no errors."""
    if not cells.is_numeric:
        texts, places = cells.distinct
        seen: dict[str, int] = {}
        codes = [seen.setdefault(text.casefold(), len(seen)) for text in texts]
        return Values(np.where(cells.gaps, np.nan, codes)[places], list(seen))
    return as_numbers(cells, {"comma"} if marks == {"comma"} else {"point"})
