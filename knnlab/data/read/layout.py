"""Finding the table among a sheet's rows: titles, the header, footnotes and ragged rows."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from knnlab.data.read.header import (
    count_subheaders,
    count_titles,
    filled,
    is_header,
    is_word,
    reach_of,
)
from knnlab.data.table import RawTable, as_text, check_size, coded, text_column
from knnlab.errors import InputError, counted, listed, quoted

Record = tuple[int, list[str]]  # A record is a line number and the cells on that line.
_BLOCK_CELLS = 1_000_000


class Block(NamedTuple):
    lines: np.ndarray
    columns: list[pa.ChunkedArray]


def text_blocks(records: Iterator[Record], width: int) -> Iterator[Block]:
    while batch := list(islice(records, 1 + _BLOCK_CELLS // (width + 4))):
        lines, rows = zip(*batch, strict=True)
        cells = text_column(chain.from_iterable(zip(*rows, strict=True)))
        columns = [cells.slice(i * len(rows), len(rows)) for i in range(width)]
        yield Block(np.array(lines), columns)


def gather(path: Path, blocks: Iterable[Block]) -> Block:
    """One block from many."""
    kept, rows = [], 0
    for block in blocks:
        rows += len(block.lines)
        check_size(path, rows, len(block.columns))
        kept.append(block)
    if not kept:
        return Block(np.empty(0), [])
    columns = [
        pa.chunked_array([chunk for part in parts for chunk in part.chunks])
        for parts in zip(*(block.columns for block in kept), strict=True)
    ]
    return Block(np.concatenate([block.lines for block in kept]), columns)


_FEWEST_SAMPLED, _MOST_SAMPLED, _SAMPLED_CELLS = 30, 200, 100_000


def ragged(path: Path, line: int, cells: list[str], width: int, unit: str = "line") -> InputError:
    return InputError(
        f"{path}, {unit} {line}: {counted(len(cells), 'cell')} where the table has {width}, "
        f"starting {quoted(', '.join(cells[:6]))}. Mend or remove that {unit}; "
        "a value that holds the separator needs quotes."
    )


def not_blank(records: Iterable[Record]) -> Iterator[Record]:
    return (record for record in records if any(map(str.strip, record[1])))


def _sample(records: Iterator[Record]) -> list[Record]:
    """The first records, up to enough that are not blank."""
    sample, count = [], 0
    for record in records:
        sample.append(record)
        count += any(map(str.strip, record[1]))
        wanted = min(_MOST_SAMPLED, _SAMPLED_CELLS // max(len(record[1]), 1))
        if count >= max(_FEWEST_SAMPLED, wanted):
            break
    return sample


def _names_rows(cells: list[str]) -> bool:
    """Whether a first column could go without a name: it holds words, or the rows' numbers."""
    distinct_wholes = len(set(cells)) == len(cells) and not any("." in cell for cell in cells)
    return distinct_wholes or all(map(is_word, cells))


class Layout:
    """Where the table stands, judged by its first rows, which this takes from `records`.

    Rows have `width` cells, and none fills more than the first `reach` of them.
    `known` are the features expected in a second file. There, a sparse row is never a title.
    In a `padded` file, empty cells that make a row too long are alignment, not missing values.
    """

    def __init__(
        self,
        path: Path,
        records: Iterator[Record],
        header: bool | None,
        known: Sequence[str],
        unit: str = "line",
        padded: bool = False,
    ) -> None:
        self.path, self.known, self.unit, self.padded = path, known, unit, padded
        first_records = _sample(records)
        sample = list(not_blank(first_records))
        if not sample:
            raise InputError(f"{path}: there are no rows of data in it.")
        widths = Counter(len(cells) for _, cells in sample)
        self.width = max(widths, key=lambda width: (widths[width] * min(width, 2), width))
        check_size(path, 1, self.width)
        self.reach = max(reach_of(cells) for _, cells in sample if len(cells) == self.width)
        titles = count_titles([cells for _, cells in sample], self.width, self.reach)
        self.names = self._header_names(sample[titles:], header)
        while known and not self.names and titles and len(sample[titles - 1][1]) == self.width:
            titles -= 1
        self.skipped = [line for line, _ in sample[:titles]]
        above = max(self.skipped, default=0)  # This is the last line above the rows of data.
        if self.names:
            below = sample[titles + 1 :]
            count = count_subheaders([cells for _, cells in below], self.width)
            self.skipped += [line for line, _ in below[:count]]
            above = sample[titles + count][0]
        self.first_rows = [record for record in first_records if record[0] > above]
        # Files that were joined repeat their header.
        self.repeated = sample[titles][1] if any(map(is_word, self.names or [])) else None
        self.held: list[Record] = []  # A phrase or an empty line is no row if nothing follows it.

    def _header_names(self, sample: list[Record], header: bool | None) -> list[str] | None:
        line, first = sample[0]
        body = [cells for _, cells in sample[1:] if len(cells) == self.width]
        one_short = len(first) == self.reach - 1 and (header or all(map(is_word, first)))
        if one_short and _names_rows([cells[0] for cells in body]):
            first = ["", *first]  # as R writes it
        elif len(first) == self.width + 1 and first[0].strip() == "#":
            first = first[1:]
        names = self._full(first)
        if header is False or not (header or is_header(names, body, self.known)):
            return None
        if len(first) < self.reach or reach_of(first) > self.width:
            raise ragged(self.path, line, first, self.width, self.unit)
        return [names[0].removeprefix("# "), *names[1:]]

    def _full(self, cells: list[str]) -> list[str]:
        return (cells + [""] * self.width)[: self.width]

    def _mended(self, line: int, cells: list[str]) -> list[str] | None:
        """A row of another width made to fit, or None if it is a comment."""
        if len(cells) >= self.reach and reach_of(cells) <= self.width:
            return self._full(cells)
        if self.padded and len(filled(cells)) == self.reach:
            return self._full(filled(cells))
        if cells[0].lstrip().startswith(("#", "%")):
            return None
        raise ragged(self.path, line, cells, self.width, self.unit)

    def _is_phrase(self, cells: list[str]) -> bool:
        if self.known or self.reach < 2 or (len(cells) > 1 and cells[1]):
            return False
        return reach_of(cells) == 1 and is_word(cells[0])

    def rows(self, records: Iterable[Record]) -> Iterator[Record]:
        """The rows of data among `records`, each of the table's width."""
        for record in records:
            # Every row of a second file gets an answer, also if all its cells are empty.
            is_row = bool(self.known) and max(len(record[1]), 1) == self.width
            if not (is_row or any(map(str.strip, record[1]))):
                continue
            if record[1] == self.repeated:
                self.skipped.append(record[0])
                continue
            self.held.append((record[0], record[1] or [""]))
            if not record[1] or self._is_phrase(record[1]):
                continue
            for line, cells in self.held:
                row = cells if len(cells) == self.width else self._mended(line, cells)
                if row is None:
                    self.skipped.append(line)
                else:
                    yield line, row
            self.held.clear()

    def blocks(self, records: Iterable[Record]) -> Iterator[Block]:
        return text_blocks(self.rows(records), self.width)

    def table(self, later_blocks: Iterable[Block]) -> RawTable:
        lines, columns = gather(self.path, chain(self.blocks(self.first_rows), later_blocks))

        def is_margin(i: int) -> bool:
            """Margins and trailing separators leave columns that hold nothing, or only commas."""
            named = self.names[i].strip(" \t,") if self.names else self.known
            if named or as_text(columns[i][:1])[0].strip(" \t,"):
                return False
            return not any(text.strip().strip(",") for text in coded(columns[i]).texts)

        used = [i for i in range(len(columns)) if not is_margin(i)]
        names = self.names and [self.names[i] for i in used]
        skipped = sorted(self.skipped + [line for line, cells in self.held if any(cells)])
        notes = [f"skipped as titles or notes: {self.unit} {listed(skipped, 5)}"] if skipped else []
        return RawTable(self.path, names, [columns[i] for i in used], lines, self.unit, notes=notes)


def find_table(
    path: Path, records: Iterator[Record], header: bool | None, known: Sequence[str], unit: str
) -> RawTable:
    layout = Layout(path, records, header, known, unit)
    return layout.table(layout.blocks(records))
