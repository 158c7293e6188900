"""One column's cells, examined as far as is needed."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property

import numpy as np

from knnlab.datasets.numbers import MISSING_SIGNS, MISSING_WORDS, Readings, readings, split_unit
from knnlab.datasets.table import TEXT, Kind, RawTable, as_text, tidy

_USUAL_GAPS = dict.fromkeys(["", "?", "NA", "<null>"], "nan")


def _plain_numbers(texts: list[str]) -> np.ndarray | None:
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
        return _plain_numbers(self.raw.tolist()) if self.raw.dtype == TEXT else self.raw

    @cached_property
    def _distinct(self) -> tuple[list[str], np.ndarray]:
        cells = as_text(self.raw)
        seen = {cell: place for place, cell in enumerate(dict.fromkeys(cells))}
        places = np.fromiter(map(seen.__getitem__, cells), np.intp, len(cells))
        if self.kind == "categories":
            return list(seen), places
        texts: dict[str, int] = {}
        merged = np.array([texts.setdefault(tidy(cell), len(texts)) for cell in seen])
        return list(texts), merged[places]

    @property
    def texts(self) -> list[str]:
        """The different texts, in order of first appearance."""
        return self._distinct[0]

    @property
    def places(self) -> np.ndarray:
        """Each row's place among `texts`."""
        return self._distinct[1]

    @cached_property
    def blanks(self) -> np.ndarray:
        """Which texts can only be a missing value."""
        signs = self.missing | ({""} if self.kind == "categories" else MISSING_SIGNS)
        return np.array([text.lower() in signs for text in self.texts])

    @cached_property
    def gaps(self) -> np.ndarray:
        """Which texts are a missing value among numbers. Among words, NA may be a region."""
        return self.blanks | [text.lower() in MISSING_WORDS for text in self.texts]

    @cached_property
    def unit(self) -> str:
        """The unit, percent or currency sign that most of the cells carry."""
        if self.plain is not None:
            return ""
        present = [text for text, gap in zip(self.texts, self.gaps, strict=True) if not gap]
        units = Counter((split_unit(text) or ("", ""))[1] for text in present[:200])
        return next((unit for unit, count in units.items() if 2 * count > units.total()), "")

    @cached_property
    def parsed(self) -> list[Readings]:
        """The readings of the texts, without their unit."""
        texts = ["" if gap else text for text, gap in zip(self.texts, self.gaps, strict=True)]
        if self.unit:
            parts = (split_unit(text) or ("", "") for text in texts)
            texts = [number if unit == self.unit else "" for number, unit in parts]
        return [readings(text) for text in texts]

    @cached_property
    def words(self) -> list[int]:
        """The places of the texts that are neither a number nor a missing value."""
        if self.plain is not None:
            return []
        unread = np.array([both == (None, None) for both in self.parsed])
        return np.flatnonzero(unread & ~self.gaps).tolist()

    @cached_property
    def holds_numbers(self) -> bool:
        """Whether it has several different numbers, and no more different words than those."""
        if not self.words:
            return True
        numbers = int((~self.gaps).sum()) - len(self.words)
        return numbers >= max(2, len(self.words))

    @cached_property
    def has_points(self) -> bool:
        return self.raw.dtype == TEXT and any("." in cell for cell in self.raw)

    def row_of(self, place: int) -> int:
        return int(np.argmax(self.places == place))

    def cell(self, place: int) -> str:
        """Where a text first stands, to start a sentence with."""
        return self.table.cell(self.row_of(place), self.column)
