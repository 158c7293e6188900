"""Text whose cells are separated by commas, semicolons, tabs, bars or runs of spaces."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import TextIO

from knnlab.data.read import orange
from knnlab.data.read.blocks import Block, Record
from knnlab.data.read.layout import Layout
from knnlab.data.read.long import LongRows
from knnlab.data.source import Source
from knnlab.data.table import RawTable, check_size, plain_name
from knnlab.errors import InputError

HEAD = 100_000  # characters that show a file's format
LONG = 500_000  # characters below the first rows, from which it pays to import pyarrow
_PIECE, _PIECE_PER_COLUMN, _LARGEST_PIECE = 2_000_000, 10_000, 20_000_000


def lines_of(text: str) -> Iterator[str]:
    # Unlike a StringIO, this holds one byte for each plain character, not four.
    return io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8", newline="")


def _swallowed_rows(cells: list[str], separator: str) -> bool:
    """Whether a cell's line breaks and separators are those of rows, as after a stray quote."""
    for cell in cells:
        breaks, separators = len(cell.splitlines()) - 1, cell.count(separator)
        whole_rows = separators == breaks * (len(cells) - 1) and separator != " "
        if breaks and separators and (whole_rows or cell[-1] in "\r\n" or separators >= breaks > 9):
            return True
    return False


def _separator(head: list[str]) -> str:
    """The separator of a file's first lines."""
    if declared := re.fullmatch(r"sep=([,;|\t]),*", head[0] if head else "", re.I):
        return declared[1]
    # Titles come first, so the later lines show the table best. Of wide rows, the start will do.
    lines = [re.sub(r'"[^"]*"', "x", line)[:400] for line in head[-20:]]
    common = [mark for mark in ",;\t|" if 2 * sum(mark in line for line in lines) >= len(lines)]
    words = " ".join(lines).split()
    if common == [","] and all(re.fullmatch(r"[^,]+|[-+]?\d+,\d+", word) for word in words):
        common = [] if len(words) > len(lines) else common  # every comma is a decimal one
    counts = {len(line.split()) for line in lines}
    if len(counts) == 1 and min(counts) > 1 + max(sum(map(x.count, common)) for x in lines):
        # Spaces cut every line alike, so a mark that some lines lack stands inside cells.
        common = [mark for mark in common if all(mark in line for line in lines)]
    if len(common) < 2:
        return common[0] if common else " "
    import clevercsv

    dialect = clevercsv.Sniffer().sniff("\n".join(lines), delimiters=common)
    return (dialect.delimiter if dialect else "") or ","


def _has_phrases(head: list[str]) -> bool:
    """Whether wide gaps part the columns, and single spaces only the words of a cell."""
    body = "\n".join(head[1:][-20:])
    return all("  " in line for line in head[-20:]) and not re.search(r'\d \S|\S -?\d|"', body)


def _gaps_as_tabs(line: str) -> str:
    return re.sub(r"\s{2,}", "\t", line.strip()) + "\n"


def _single_spaced(line: str) -> str:
    line = line.replace("\t", " ").strip()
    while "  " in line:
        line = line.replace("  ", " ")
    return line + "\n"


def _dialect(start: str, known: Sequence[str]) -> tuple[str, Callable[[str], str] | None]:
    """The separator, and what makes a line ready to be cut at it."""
    head = [line.strip(" ") for line in start.splitlines()[:60] if line.strip(" ,;\t")]
    head = head[:-1] if len(start) == HEAD and len(head) > 1 else head  # it may be cut short
    one_column = len(known) == 1 and bool(head) and plain_name(head[0]) == plain_name(known[0])
    separator = "\t" if one_column else _separator(head)
    if separator != " ":
        return separator, None
    return ("\t", _gaps_as_tabs) if _has_phrases(head) else (" ", _single_spaced)


class _Text:
    """A file read from its start, by rows or by pieces. `line` lines have been read."""

    def __init__(self, file: TextIO, path: Path, known: Sequence[str]) -> None:
        file.seek(0)
        self.separator, self.prepare = _dialect(file.read(HEAD), known)
        file.seek(0)
        self.file, self.path, self.line = file, path, 0

    def _prepared(self, lines: Iterable[str]) -> Iterable[str]:
        return map(self.prepare, lines) if self.prepare else lines

    def piece(self, size: int) -> str:
        """The next whole lines, which do not count as read yet."""
        piece = self.file.read(size) + self.file.readline()
        if len(piece) < size and '"' not in piece:
            piece = piece.rstrip("\r\n")  # blank lines at the file's end are nothing odd
        return "".join(self._prepared(lines_of(piece))) if self.prepare else piece

    def records(self, piece: str | None = None) -> Iterator[Record]:
        """Each row's first line and its cells: to the end, or as far as rows start in `piece`."""
        ahead = list(lines_of(piece or ""))
        lines = chain(ahead, self._prepared(self.file))
        reader = csv.reader(lines, skipinitialspace=True, delimiter=self.separator)
        before = self.line
        try:
            for cells in reader:
                first, last = self.line + 1, before + reader.line_num
                if last > first and _swallowed_rows(cells, self.separator):
                    raise csv.Error("a quoted cell runs on over whole rows")
                self.line = last
                yield first, cells
                if piece and reader.line_num >= len(ahead):
                    return
        except csv.Error as error:
            place = f"{self.path}, line {self.line + 1}"
            raise InputError(f"{place}: {error}. Is a closing quote missing?") from error


def _blocks(text: _Text, layout: Layout, long: LongRows, piece: str) -> Iterator[Block]:
    """The rows from `piece` on. Only a piece with something odd in it is checked row by row."""
    size = min(max(_PIECE, _PIECE_PER_COLUMN * layout.width), _LARGEST_PIECE)
    piece += text.piece(size)
    count = 0
    while piece:
        if block := long.of_piece(piece, text.line + 1):
            text.line += len(block.lines)
        else:
            block = long.of_rows(list(layout.rows(text.records(piece))))
        if block:
            count += len(block.lines)
            check_size(text.path, count, layout.width)
            yield block
        piece = text.piece(size)


def _read(file: TextIO, source: Source, known: Sequence[str], texts: set[int]) -> RawTable:
    text = _Text(file, source.path, known)
    marks, rows = orange.split_header(text.records())
    header = True if marks else source.header
    layout = Layout(source.path, rows, header, known, padded=text.separator == "\t")
    if marks:
        table = layout.table_of_text(rows)
        orange.declare(table, marks)
        return table
    piece = text.piece(LONG)
    if len(piece) < LONG or source.transpose:  # turning a table takes it apart cell by cell
        return layout.table_of_text(chain(text.records(piece), text.records()))
    first = list(layout.rows(layout.first_rows))
    if source.verbatim:
        texts = set(range(layout.width))
    long = LongRows(source, layout, first, text.separator, texts)
    blocks = list(filter(None, [long.of_rows(first)]))
    at_first = len(texts)
    blocks += _blocks(text, layout, long, piece)
    if len(texts) > at_first:
        blocks.clear()
        return _read(file, source, known, texts)  # for the spelling of what seemed to be numbers
    table = layout.table(blocks)
    if not source.verbatim:
        table.parsed, table.mark = True, long.mark
    return table


def read_delimited(file: TextIO, source: Source, known: Sequence[str]) -> RawTable:
    return _read(file, source, known, set())
