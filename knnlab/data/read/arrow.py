"""Pieces of a long text file, which pyarrow parses without making a Python string of each cell."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from knnlab.data.numbers import LARGEST_VALUE, MISSING
from knnlab.data.table import Array, Coded

_CODED = pa.dictionary(pa.int32(), pa.string())
_POINTS = {"point": ".", "comma": ",", None: "\x01"}  # with no mark known, neither may pass
# Numbers that are surely within the limit.
_WHOLE = r"-?\d{1,18}"
_FRACTION = (
    r"[-+]?(?:(?:\d{1,20}+(?:POINT\d*+)?|POINT\d++)(?:[eE]-\d+)?"
    r"|\d(?:POINT\d*+)?[eE]\+?0*[12]?\d)"
)


def _values(array: Any, dtype: type) -> np.ndarray:
    """The numbers, with NaN for a gap. pyarrow's own conversion would import pandas."""
    present, data = array.buffers()
    values: np.ndarray = np.frombuffer(data, dtype, len(array))
    if array.null_count:
        bits = np.unpackbits(np.frombuffer(present, np.uint8), count=len(array), bitorder="little")
        return np.where(bits, values, np.nan)
    if dtype is not np.float64:
        largest = max(int(values.max()), -int(values.min()))
        if largest < 2**31:
            return values.astype(np.int16 if largest < 2**15 else np.int32)
    return values.astype(np.float64)


def _numbers(array: Any, dtype: type) -> np.ndarray:
    values = _values(array, dtype)
    if dtype is np.float64:
        usable = np.count_nonzero(np.abs(values) <= LARGEST_VALUE)
        if usable + array.null_count < len(values):
            raise ValueError("a number that a message may have to quote as it is written")
    return values


def plain_floats(texts: list[str], gaps: list[str]) -> np.ndarray:
    """The texts as numbers, with NaN for the `gaps`. Raises a ValueError for any other word."""
    content = ("\n".join(texts) + "\n").encode()
    (column,) = csv.read_csv(
        pa.BufferReader(content),
        csv.ReadOptions(column_names=["x"], use_threads=False, block_size=len(content) + 1),
        csv.ParseOptions(quote_char=False, ignore_empty_lines=False),
        csv.ConvertOptions(column_types={"x": pa.float64()}, null_values=gaps),
        pa.system_memory_pool(),
    ).columns
    if len(column) != len(texts):
        raise ValueError("a cell that runs over lines")
    return _numbers(column.chunk(0), np.float64)


class Parser:
    """The columns in `texts` are kept as they are written, and all others become numbers."""

    def __init__(
        self, width: int, separator: str, mark: str | None, missing: Sequence[str], texts: set[int]
    ) -> None:
        self.names, self.separator = list(map(str, range(width))), separator
        self.mark, self.texts = mark, texts
        self.missing = MISSING | {word.lower() for word in missing}
        self.gaps = {""}  # as spelled so far; each one costs pyarrow memory in every column
        number = _FRACTION.replace("POINT", re.escape(_POINTS[mark])) if mark else _WHOLE
        self._numbers = re.compile(rf"(?: *+{number} *+\0)*+", re.ASCII)

    def _are_numbers(self, cells: Iterable[str]) -> bool:
        return bool(self._numbers.fullmatch("\0".join([*cells, ""])))

    def learn(self, column: int, cells: Sequence[str]) -> None:
        """Makes sure that these cells can be parsed."""
        if column in self.texts or self._are_numbers(cells):
            return
        gaps = {cell for cell in set(cells) if cell.strip().lower() in self.missing}
        if self._are_numbers(set(cells) - gaps):
            self.gaps |= gaps
        else:
            self.texts.add(column)

    def parse(self, piece: str, parts: int = 1) -> list[Array]:
        """The columns. Raises a ValueError for a ragged row, or for a word among numbers.

        Threads parse so many `parts` at once, each of which must be longer than a row.
        """
        # Whole numbers are parsed faster, but as those pyarrow would also take 0x1F.
        dtype = np.float64 if self.mark or "x" in piece or "X" in piece else np.int64
        number = pa.from_numpy_dtype(dtype)
        types = {name: _CODED if i in self.texts else number for i, name in enumerate(self.names)}
        # pyarrow drops a byte-order mark at the start, which here would be part of a cell.
        content = piece.encode("utf-8-sig" if piece.startswith("\ufeff") else "utf-8")
        size, quoted = len(content) // parts + 1, '"' in piece
        table = csv.read_csv(
            pa.BufferReader(content),
            csv.ReadOptions(column_names=self.names, use_threads=parts > 1, block_size=size),
            csv.ParseOptions(
                delimiter=self.separator, newlines_in_values=quoted, ignore_empty_lines=False
            ),
            csv.ConvertOptions(
                column_types=types, null_values=list(self.gaps), decimal_point=_POINTS[self.mark]
            ),
            pa.system_memory_pool(),
        )
        columns: list[Array] = []
        for i, column in enumerate(table.columns):
            array = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
            if i in self.texts:
                columns.append(
                    Coded(array.dictionary.to_pylist(), _values(array.indices, np.int32))
                )
            else:
                columns.append(_numbers(array, dtype))
        return columns
