"""The rows of a long text file, read in pieces to the same effect as cell by cell."""

import csv
import io
import re
from contextlib import suppress
from itertools import islice

import numpy as np

from knnlab.data.numbers import is_missing, readings
from knnlab.data.read.blocks import Block, Record
from knnlab.data.read.header import is_word
from knnlab.data.read.layout import Layout
from knnlab.data.source import Source
from knnlab.data.table import LABEL_NAMES, Array, Coded, RawTable, plain_name
from knnlab.errors import InputError
from knnlab.options.values import Column

_PROBED = 20  # columns
_PARTS, _WORTH_THREADS = 2, 4_000_000  # characters

Sample = list[tuple[str, ...]]  # each column's first cells


def _decimal_mark(sample: Sample) -> str | None:
    """The one mark that the columns of numbers show beyond doubt."""
    marked = (cells for cells in sample if any("." in cell or "," in cell for cell in cells))
    numeric = (cells for cells in marked if not any(map(is_word, cells)))
    both = [readings(cell.strip()) for cells in islice(numeric, _PROBED) for cell in cells]
    points = any(point is not None and comma is None for point, comma in both)
    commas = sum(comma is not None and point is None for point, comma in both)
    if points:
        return None if commas else "point"
    return "comma" if commas > 1 else None  # a single comma may be a slip


def _found(head: RawTable, *given: Column | None) -> set[int]:
    places: set[int] = set()
    for column in filter(None, given):
        with suppress(InputError):  # reported once the whole table is there
            places |= head.find_all([column])
    return places


def _spelling_matters(source: Source, head: RawTable, sample: Sample, reach: int) -> set[int]:
    """The columns that may become classes, groups or categories, where 01 differs from 1."""
    named = {i for i, name in enumerate(head.names) if plain_name(name) in LABEL_NAMES}
    labels = _found(head, source.label) or named
    texts = _found(head, source.group, source.group_stem, *source.categorical)
    for i, cells in enumerate(sample):
        distinct = set(cells)
        repeats = len(distinct) <= len(cells) / 2
        at_an_edge = i < 2 or i >= reach - 1
        is_label = i in labels and (repeats or all(map(str.isdecimal, distinct)))
        is_tick = len(distinct) <= 2 and any(map(is_missing, distinct))
        if is_label or is_tick or (repeats and at_an_edge):
            texts.add(i)
    return texts


def _is_misquoted(column: Coded) -> bool:
    """Whether a cell runs over lines, or has a space before its opening quote."""
    cells = "\0" + "\0".join(column.texts)
    return any(sign in cells for sign in ("\n", "\r", '\0 "', '  "'))


class LongRows:
    """Makes blocks of the rows below `layout`'s header, of which `first` are the first few.

    `texts` are columns known to hold more than numbers. It gains each that turns out to.
    """

    def __init__(
        self, source: Source, layout: Layout, first: list[Record], separator: str, texts: set[int]
    ) -> None:
        from knnlab.data.read.arrow import Parser

        self.layout, self.separator, self.verbatim = layout, separator, source.verbatim
        sample = list(zip(*(cells for _, cells in first), strict=True))
        head = RawTable(source.path, layout.names, [np.empty(0)] * layout.width, np.ones(1))
        texts |= _spelling_matters(source, head, sample, layout.reach)
        ignored = texts | _found(head, *source.drop)
        numbers = [cells for i, cells in enumerate(sample) if i not in ignored]
        self.mark = source.decimal or _decimal_mark(numbers)
        self.parser = Parser(layout.width, separator, self.mark, source.missing, texts)

    def _may_be_no_data(self, columns: list[Array]) -> bool:
        """Whether a row could be blank, a footnote or the header again."""
        names = self.layout.repeated or [""] * len(columns)
        suspects = np.arange(len(columns[0]))
        for name, column in zip(names[1:] or names, columns[1:] or columns, strict=True):
            cells = column[suspects] if len(suspects) < len(column) else column
            if isinstance(cells, Coded):
                empty = np.array([text.strip() in ("", name.strip()) for text in cells.texts])
                suspects = suspects[empty[cells.places]]
            else:
                suspects = suspects[np.isnan(cells)]
            if not len(suspects):
                return False
        return True

    def of_piece(self, piece: str, line: int) -> Block | None:
        """The block that starts at `line`, or None unless each line is plainly a row of data."""
        if self.layout.held:
            return None
        if self.verbatim and re.search(rf"[\r\n{re.escape(self.separator)}] ", "\n" + piece):
            return None  # pyarrow would keep the spaces that begin a cell
        try:
            columns = self.parser.parse(piece, _PARTS if len(piece) > _WORTH_THREADS else 1)
        except ValueError:
            return None
        if self._may_be_no_data(columns):
            return None
        if '"' in piece and any(_is_misquoted(x) for x in columns if isinstance(x, Coded)):
            return None
        return Block(np.arange(line, line + len(columns[0]), dtype=np.int32), columns)

    def of_rows(self, rows: list[Record]) -> Block | None:
        """The block of rows that have been checked one by one, if there are any."""
        if not rows:
            return None
        lines, table = zip(*rows, strict=True)
        for i, cells in enumerate(zip(*table, strict=True)):
            self.parser.learn(i, cells)
        text = io.StringIO()
        csv.writer(text, delimiter=self.separator).writerows(table)
        return Block(np.array(lines, np.int32), self.parser.parse(text.getvalue()))
