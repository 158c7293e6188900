"""Delimited text, such as CSV.

The first rows, and any piece of the file with something odd in it, are checked row by row.
pyarrow cuts the other pieces into the same cells, many times faster.
"""

import csv
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from knnlab.core.parallel import threads
from knnlab.data.read import orange
from knnlab.data.read.layout import Block, Layout, Record
from knnlab.data.read.separator import HEAD, dialect
from knnlab.data.source import Source
from knnlab.data.table import RawTable, text_column
from knnlab.errors import InputError

_LINE = re.compile(r"(?s:(?=.))[^\r\n]*+(?:\r\n?|\n)?")
_LINE_END = re.compile(r"\r\n?|\n|\Z")
_WRAPPED = re.compile(r'"((?:[^"]|"")*+)"')
# A piece has so many characters. pyarrow has a cost for each column of each piece.
_PIECE, _PIECE_PER_COLUMN, _LARGEST_PIECE = 2_000_000, 5_000, 30_000_000


def lines_of(text: str) -> Iterator[str]:
    return (line[0] for line in _LINE.finditer(text))


def _is_wrapped(head: str) -> bool:
    """Whether each line is one quoted cell that holds a whole row, as Excel can save a file."""
    lines = list(filter(None, head.splitlines()[:20]))
    lines = lines[:-1] if len(head) == HEAD else lines
    return len(lines) > 1 and all(_WRAPPED.fullmatch(x) and re.search("[,;\t]", x) for x in lines)


def _unwrapped(line: str) -> str:
    wrapped = _WRAPPED.fullmatch(line.rstrip("\r\n"))
    return wrapped[1].replace('""', '"') + "\n" if wrapped else line


def _swallowed_rows(cells: list[str], separator: str) -> bool:
    """Whether a cell's line breaks and separators are those of rows, as after a stray quote."""
    for cell in cells:
        breaks, separators = len(cell.splitlines()) - 1, cell.count(separator)
        whole_rows = separators == breaks * (len(cells) - 1) and separator != " "
        if breaks and separators and (whole_rows or cell[-1] in "\r\n" or separators >= breaks > 9):
            return True
    return False


class _Text:
    """A file's text, which has been read up to character `place`, the end of line `line`."""

    def __init__(self, text: str, path: Path, known: Sequence[str]) -> None:
        self.notes: list[str] = []
        if len(known) != 1 and _is_wrapped(text[:HEAD]):
            text = "".join(map(_unwrapped, lines_of(text)))
            self.notes.append("every line is in quotes, and is read without them")
        self.separator, prepare = dialect(text[:HEAD], known)
        self.text = "".join(map(prepare, lines_of(text))) if prepare else text
        self.path, self.place, self.line = path, 0, 0
        # Spaces that begin a cell belong to it, unless the file sets them before its quotes.
        self.skips_spaces = ' "' in self.text and bool(
            re.search(rf'(?<![^\r\n{re.escape(self.separator)}]) +"', self.text)
        )

    def _lines(self) -> Iterator[str]:
        for line in _LINE.finditer(self.text, self.place):
            self.place, self.line = line.end(), self.line + 1
            yield line[0]

    def _check_quotes(self, record: str, first: int) -> None:
        """Raise csv.Error unless the record is valid CSV. If it is, it stands, with a note."""
        options: Any = {"skipinitialspace": self.skips_spaces, "delimiter": self.separator}
        next(csv.reader(lines_of(record), strict=True, **options))
        if not any("in quotes hold" in note for note in self.notes):
            self.notes.append(f"lines {first} to {self.line} in quotes hold one cell, not rows")

    def records(self, end: int) -> Iterator[Record]:
        """The first line and the cells of each further row that starts before `end`."""
        reader = csv.reader(
            self._lines(), skipinitialspace=self.skips_spaces, delimiter=self.separator
        )
        while self.place < end:
            first, start = self.line + 1, self.place
            try:
                cells = next(reader)
                if self.line > first and _swallowed_rows(cells, self.separator):
                    self._check_quotes(self.text[start : self.place], first)
            except csv.Error as error:
                problem = f"{error}. Is a closing quote missing?"
                raise InputError(f"{self.path}, line {first}: {problem}") from error
            yield first, cells

    def pieces(self, size: int) -> Iterator[slice]:
        """The rest in whole lines. The last few stand apart, as they are often blank or notes."""
        start = self.place
        while left := len(self.text) - start:
            reach = start + (min(size, left - 500 if left > 10_000 else left))
            end = next(_LINE_END.finditer(self.text, reach)).end()
            yield slice(start, end)
            start = end


def _may_hold_other_rows(columns: list[pa.ChunkedArray], header: list[str] | None) -> bool:
    """Whether a row could be blank, a footnote, or the header again."""
    suspects = None
    for i in range(1, len(columns)) or [0]:
        fillers = text_column(["", header[i].strip() if header else ""])
        empty = pc.is_in(pc.utf8_trim_whitespace(columns[i]), fillers)
        suspects = empty if suspects is None else pc.and_(suspects, empty)
        if not pc.any(suspects).as_py():
            return False
    return True


def _plain_columns(piece: str, separator: str, layout: Layout) -> list[pa.ChunkedArray] | None:
    """The piece's columns, or None unless each of its lines is plainly one row of data."""
    quoted = '"' in piece
    if piece[0] == "\ufeff":
        return None
    names = list(map(str, range(layout.width)))
    # A quote that stays open swallows the extra row at the end.
    ending = "" if piece[-1] in "\r\n" else "\n"
    content = f"{piece}{ending}{separator.join(names)}\n".encode()
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(content),
            arrow_csv.ReadOptions(
                column_names=names, use_threads=False, block_size=len(content) + 1
            ),
            arrow_csv.ParseOptions(
                delimiter=separator, newlines_in_values=quoted, ignore_empty_lines=False
            ),
            arrow_csv.ConvertOptions(
                check_utf8=False, column_types=dict.fromkeys(names, pa.string())
            ),
        )
    except pa.ArrowInvalid:
        return None
    if quoted and len(table) != max(content.count(b"\n"), content.count(b"\r")):
        return None
    columns = table[:-1].columns
    return None if _may_hold_other_rows(columns, layout.repeated) else columns


def _blocks(text: _Text, layout: Layout) -> Iterator[Block]:
    pieces = list(text.pieces(min(_PIECE + _PIECE_PER_COLUMN * layout.width, _LARGEST_PIECE)))
    if text.skips_spaces:  # pyarrow would take such a quote for part of its cell.
        yield from layout.blocks(text.records(len(text.text)))
        return
    with threads(2) as pool:
        cut = pool.map(lambda x: _plain_columns(text.text[x], text.separator, layout), pieces)
        for piece, columns in zip(pieces, cut, strict=True):
            # A quoted cell or a possible footnote can reach into this piece from the last one.
            if columns and text.place == piece.start and not layout.held:
                lines = text.line + 1 + np.arange(len(columns[0]))
                text.place, text.line = piece.stop, text.line + len(lines)
                yield Block(lines, columns)
            else:
                yield from layout.blocks(text.records(piece.stop))


def read_delimited(content: str, source: Source, known: Sequence[str]) -> RawTable:
    text = _Text(content, source.path, known)
    declared, rows = orange.split_header(text.records(len(text.text)))
    header = True if declared else source.header
    layout = Layout(source.path, rows, header, known, padded=text.separator == "\t")
    table = layout.table(_blocks(text, layout))
    table.notes += text.notes
    return orange.with_declarations(table, declared) if declared else table
