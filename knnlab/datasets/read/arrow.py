"""Pieces of a long text file, which pyarrow parses without making a Python string of each cell."""

from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from knnlab.datasets.numbers import LARGEST_VALUE, MISSING
from knnlab.datasets.table import Array, Coded

_CODED = pa.dictionary(pa.int32(), pa.string())
_DTYPES = {pa.int32(): np.int32, pa.int64(): np.int64, pa.float64(): np.float64}
# While no mark is known, a cell with either stays text.
_MARKS = {"point": ".", "comma": ",", None: "\x01"}


def _values(array: Any) -> np.ndarray:
    """The numbers, with NaN for a gap. pyarrow's own conversion would import pandas."""
    if array.null_count == len(array):
        return np.full(len(array), np.nan)
    present, data = array.buffers()
    values = np.frombuffer(data, _DTYPES[array.type], len(array))
    if array.null_count:
        bits = np.unpackbits(np.frombuffer(present, np.uint8), count=len(array), bitorder="little")
        return np.where(bits, values, np.nan)
    if values.dtype.kind == "i":
        largest = max(int(values.max()), -int(values.min()))
        if largest < 2**31:
            return values.astype(np.int16 if largest < 2**15 else np.int32)
    return values.astype(np.float64)


def _numbers(array: Any, has_hex: bool) -> np.ndarray | None:
    """None unless every cell is a gap or a plain number. To pyarrow, 0x1F and inf are numbers."""
    kind = array.type
    if array.null_count < len(array) and (kind not in _DTYPES or (has_hex and kind == pa.int64())):
        return None
    values = _values(array)
    if values.dtype.kind == "i":
        return values
    usable = np.count_nonzero(np.abs(values) <= LARGEST_VALUE)
    return values if usable + array.null_count == len(array) else None


def _has_hex(piece: str, separator: str) -> bool:
    starts = (before + "0" + x for x in "xX" if x in piece for before in f'{separator}\r\n\t "')
    return piece.startswith(("0x", "0X")) or any(start in piece for start in starts)


class Parser:
    """The columns in `texts` are kept as they are written, and all others become numbers."""

    def __init__(
        self, width: int, separator: str, mark: str | None, missing: list[str], texts: set[int]
    ) -> None:
        self.names, self.separator = list(map(str, range(width))), separator
        self.mark, self.texts = mark, texts
        gaps = {*MISSING, *map(str.upper, MISSING), "NaN", *missing}
        self.gaps = [space + gap for gap in gaps for space in ("", " ")]

    def parse(self, piece: str) -> list[Array | None]:
        """The columns, with None for one that holds more than numbers. ValueError if ragged."""
        content = piece.encode()
        table = csv.read_csv(
            pa.BufferReader(content),
            csv.ReadOptions(column_names=self.names, use_threads=False, block_size=len(content)),
            csv.ParseOptions(
                delimiter=self.separator, newlines_in_values=True, ignore_empty_lines=False
            ),
            csv.ConvertOptions(
                column_types={self.names[i]: _CODED for i in self.texts},
                null_values=self.gaps,
                decimal_point=_MARKS[self.mark],
            ),
            pa.system_memory_pool(),
        )
        has_hex = _has_hex(piece, self.separator)
        columns: list[Array | None] = []
        for i, column in enumerate(table.columns):
            array = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
            if i in self.texts:
                columns.append(Coded(array.dictionary.to_pylist(), _values(array.indices)))
            else:
                columns.append(_numbers(array, has_hex))
        return columns
