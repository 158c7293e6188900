"""One column's cells, examined as far as is needed."""

from collections import Counter
from collections.abc import Iterable, Iterator, Set
from contextlib import suppress
from functools import cached_property, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knnlab.core.parallel import each, on_threads
from knnlab.data.numbers import (
    MISSING,
    MISSING_SIGNS,
    MISSING_WORDS,
    NEITHER,
    Readings,
    is_number,
    readings,
    split_unit,
)
from knnlab.data.table import Array, Coded, Kind, RawTable, coded, is_text, text_column, tidy

MANY_TEXTS = 2_000  # More different texts are ids or prose, and not worth reading one by one.
_NAN = text_column(["nan"])[0]


def _wholes(cells: pa.ChunkedArray, gaps: pa.ChunkedArray) -> np.ndarray:
    # pyarrow would also take 0x1F for a whole number.
    if not pc.all(pc.ascii_is_decimal(cells)).as_py():
        raise ValueError("not digits alone")
    return np.from_dlpack(cells.cast(pa.int16()).combine_chunks())


def _floats(cells: pa.ChunkedArray, gaps: pa.ChunkedArray) -> np.ndarray:
    cells = pc.if_else(pc.is_in(cells, gaps), _NAN, cells)
    numbers = np.from_dlpack(cells.cast(pa.float64()).combine_chunks())
    if np.isinf(numbers).any():
        raise ValueError("infinity is a word")
    return numbers


def _untidy_floats(cells: pa.ChunkedArray, gaps: pa.ChunkedArray) -> np.ndarray:
    return _floats(pc.ascii_lower(pc.ascii_trim_whitespace(cells)), gaps)


def _comma_floats(cells: pa.ChunkedArray, gaps: pa.ChunkedArray) -> np.ndarray:
    spoiled = pc.replace_substring(cells, ".", "!")
    return _untidy_floats(pc.replace_substring(spoiled, ",", "."), gaps)


def _plain_numbers(cells: Array, missing: Set[str]) -> tuple[np.ndarray | None, str]:
    """The numbers and their decimal mark, if every cell is a plain number or is missing."""
    if not is_text(cells):
        return cells, "point"
    gaps = text_column(MISSING | missing)
    # The quickest way comes first. Each raises a ValueError for a cell that it cannot read.
    for read in _wholes, _floats, _untidy_floats, _comma_floats:
        with suppress(ValueError):
            if len(cells) > 1_000:
                read(cells[:50], gaps)  # A long column would be slow to fail.
            return read(cells, gaps), "comma" if read is _comma_floats else "point"
    return None, "point"


class Cells:
    """`missing` are the user's own words for a missing value."""

    def __init__(self, table: RawTable, column: int, missing: Iterable[str] = ()) -> None:
        self.table, self.column, self.raw = table, column, table.columns[column]
        self.kind: Kind | None = table.declared.kinds.get(column)
        self.missing = {tidy(word).lower() for word in missing}
        self.plain, self.plain_mark = _plain_numbers(self.raw, self.missing)
        self._written = coded(self.raw) if self.plain is None else None

    @cached_property
    def _tidied(self) -> Coded:
        written = self._written or coded(self.raw)
        joined = " ".join(["|", *filter(None, written.texts), "|"])
        is_tidy = joined.isascii() and joined.isprintable() and "  " not in joined
        if is_tidy or self.kind == "categories":
            return written
        merged = coded(list(map(tidy, written.texts)))
        return Coded(merged.texts, merged.places[written.places])

    @property
    def texts(self) -> list[str]:
        """The different texts, in order of first appearance."""
        return self._tidied.texts

    @property
    def places(self) -> np.ndarray:
        """Each row's place among `texts`."""
        return self._tidied.places

    def _among(self, words: Set[str]) -> np.ndarray:
        return np.fromiter(map(words.__contains__, map(str.lower, self.texts)), bool)

    @cached_property
    def blanks(self) -> np.ndarray:
        """Which texts can only be a missing value."""
        return self._among(self.missing | ({""} if self.kind == "categories" else MISSING_SIGNS))

    @cached_property
    def gaps(self) -> np.ndarray:
        """Which texts are a missing value among numbers. Among words, NA may be a region."""
        return self.blanks | self._among(MISSING_WORDS)

    @cached_property
    def unit(self) -> str:
        """The unit, percent or currency sign that most of the cells carry."""
        if self.plain is not None:
            return ""
        present = [self.texts[place] for place in np.flatnonzero(~self.gaps)[:200]]
        units = Counter((split_unit(text) or ("", ""))[1] for text in present)
        return next((unit for unit, count in units.items() if 2 * count > units.total()), "")

    @cached_property
    def parsed(self) -> list[Readings]:
        """The readings of the texts, without their unit."""
        texts = np.where(self.gaps, "", np.array(self.texts, object)).tolist()
        if self.unit:
            parts = (split_unit(text) or ("", "") for text in texts)
            texts = [number if unit == self.unit else "" for number, unit in parts]
        return list(map(readings, texts))

    @cached_property
    def words(self) -> list[int]:
        """The places of the texts that are neither a number nor a missing value."""
        if self.plain is not None:
            return []
        unread = np.array([both == NEITHER for both in self.parsed])
        return np.flatnonzero(unread & ~self.gaps).tolist()

    @cached_property
    def holds_numbers(self) -> bool:
        """Whether it has several different numbers, and no more different words than those."""
        if self.plain is None and len(self.texts) > MANY_TEXTS and not self.unit:
            probed = self.texts[:: len(self.texts) // MANY_TEXTS]
            if 4 * sum(map(is_number, probed)) < len(probed):
                return False
        words = len(self.words)
        return not words or int((~self.gaps).sum()) - words >= max(2, words)

    def marked(self) -> Iterator[str]:
        """The cells of a column of plain numbers that are written with a decimal mark."""
        if isinstance(self.raw, np.ndarray) or self.plain is None or self.plain.dtype.kind == "i":
            return
        sign = "." if self.plain_mark == "point" else ","
        for chunk in self.raw.chunks:
            yield from (
                cell.as_py().strip() for cell in chunk.filter(pc.match_substring(chunk, sign))
            )

    def cell(self, place: int) -> str:
        """Where a text first stands, to start a sentence with."""
        return self.table.cell(int(np.argmax(self.places == place)), self.column)


def cells_of(table: RawTable, missing: Iterable[str]) -> list[Cells]:
    """Every column's cells. Two threads share the first look at them."""
    work, places = partial(Cells, table, missing=missing), range(len(table.columns))
    if len(table.lines) > 10_000 and any(map(is_text, table.columns)):
        return on_threads(2, each, work, places)
    return list(map(work, places))
