"""One column's cells, examined as far as is needed."""

from collections import Counter
from collections.abc import Iterable, Iterator, Set
from contextlib import suppress
from functools import cached_property

import numpy as np

from knnlab.data.numbers import (
    MISSING_SIGNS,
    MISSING_WORDS,
    NEITHER,
    Readings,
    is_number,
    readings,
    split_unit,
)
from knnlab.data.table import TEXT, Coded, Kind, RawTable, coded, tidy

MANY_TEXTS = 2_000  # more different texts are ids or prose, and not worth reading one by one
_MANY_CELLS, _LONG_COLUMN = 1_000_000, 1_000
_USUAL_GAPS = dict.fromkeys(["", "?", "NA", "<null>"], "nan")


def _plain_numbers(texts: list[str], many: bool) -> np.ndarray | None:
    """For a table of `many` cells it pays to import pyarrow, which takes the commonest forms."""
    if many and len(texts) > _LONG_COLUMN:
        from knnlab.data.read.arrow import plain_floats

        with suppress(ValueError):
            return plain_floats(texts, list(_USUAL_GAPS))
    try:
        floats = np.fromiter(map(float, map(_USUAL_GAPS.get, texts, texts)), np.float64, len(texts))
    except ValueError:
        return None
    # Python also reads inf and 1_0.
    return None if np.isinf(floats).any() or "_" in "".join(texts) else floats


class Cells:
    """`missing` are the user's own words for a missing value."""

    def __init__(self, table: RawTable, column: int, missing: Iterable[str] = ()) -> None:
        self.table, self.column, self.raw = table, column, table.columns[column]
        self.kind: Kind | None = table.declared.kinds.get(column)
        self.missing = {tidy(word).lower() for word in missing}

    @cached_property
    def plain(self) -> np.ndarray | None:
        """The column as numbers, if every cell is a plain number or is missing."""
        many = len(self.raw) * len(self.table.columns) > _MANY_CELLS
        if isinstance(self.raw, Coded):
            numbers = _plain_numbers(self.raw.texts, many)
            return None if numbers is None else numbers[self.raw.places]
        return _plain_numbers(self.raw.tolist(), many) if self.raw.dtype == TEXT else self.raw

    @cached_property
    def _tidied(self) -> Coded:
        written = coded(self.raw)
        joined = " ".join(["|", *filter(None, written.texts), "|"])
        is_tidy = joined.isascii() and joined.isprintable() and "  " not in joined
        if is_tidy or self.kind == "categories":
            return written
        merged = Coded.of(list(map(tidy, written.texts)))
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

    def dotted(self) -> Iterator[str]:
        """The cells of a column of text that have a point in them."""
        cells = self.raw.texts if isinstance(self.raw, Coded) else self.raw
        for start in range(0, len(cells), 50):  # the first few mostly settle a question
            part = cells[start : start + 50]
            texts = part if isinstance(part, list) else part.tolist()
            yield from (tidy(cell) for cell in texts if "." in cell)

    def cell(self, place: int) -> str:
        """Where a text first stands, to start a sentence with."""
        return self.table.cell(int(np.argmax(self.places == place)), self.column)
