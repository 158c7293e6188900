"""Text whose cells are separated by commas, semicolons, tabs, bars or runs of spaces."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from knnlab.datasets.read import orange
from knnlab.datasets.read.blocks import Block, Record, block_rows
from knnlab.datasets.read.clean import CleanColumns
from knnlab.datasets.read.layout import Layout
from knnlab.datasets.source import Column, Source
from knnlab.datasets.table import LABEL_NAMES, RawTable, plain_name
from knnlab.errors import InputError

Lines = Iterator[tuple[int, str]]  # each with its number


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


def _records(path: Path, lines: Iterable[str], separator: str, offset: int = 0) -> Iterator[Record]:
    """Each row's cells and the line that it starts on. `offset` lines were read before."""
    reader = csv.reader(lines, skipinitialspace=True, delimiter=separator)
    line = offset + 1
    try:
        for cells in reader:
            end = offset + reader.line_num
            if end > line and _swallowed_rows(cells, separator):
                raise csv.Error("a quoted cell runs on over whole rows")
            yield line, cells
            line = end + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {error}. Is a closing quote missing?") from error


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
    if len(common) < 2:
        return common[0] if common else " "
    import clevercsv

    dialect = clevercsv.Sniffer().sniff("\n".join(lines), delimiters=common)
    return (dialect.delimiter if dialect else "") or ","


def _has_phrases(head: list[str]) -> bool:
    """Whether wide gaps part the columns, and single spaces only the words of a cell."""
    body = "\n".join(head[1:][-20:])
    return all("  " in line for line in head[-20:]) and not re.search(r'\d \S|\S -?\d|"', body)


def _split(text: str, known: Sequence[str]) -> tuple[str, Iterator[str]]:
    """The separator, and the lines made ready to be cut at it."""
    head = [line.strip(" ") for line in text[:100_000].splitlines()[:60] if line.strip(" ,;\t")]
    head = head[:-1] if len(text) > 100_000 and len(head) > 1 else head  # it may be cut short
    one_column = len(known) == 1 and bool(head) and plain_name(head[0]) == plain_name(known[0])
    separator, lines = "\t" if one_column else _separator(head), lines_of(text)
    if separator != " ":
        return separator, lines
    if _has_phrases(head):
        return "\t", (re.sub(r"\s{2,}", "\t", line.strip()) + "\n" for line in lines)
    return " ", (line.replace("\t", " ").strip() + "\n" for line in lines)


def _spelling_matters(source: Source, layout: Layout, first: Block) -> set[int]:
    """The columns that may become classes, groups or categories, where 01 differs from 1."""
    head = RawTable(source.path, layout.names, first.columns, first.lines)

    def found(*columns: Column | None) -> set[int]:
        places: set[int] = set()
        for column in filter(None, columns):
            with suppress(InputError):  # reported once the whole table is there
                places |= head.find_all([column])
        return places

    def is_measured(cells: list[str]) -> bool:
        return len({cell for cell in cells if "." in cell}) > len(cells) / 2

    labels = {0, min(1, layout.reach - 1), layout.reach - 1, *found(source.label)}
    labels |= {i for i, name in enumerate(head.names) if plain_name(name) in LABEL_NAMES}
    classes = {i for i in labels if not is_measured(head.columns[i].tolist())}
    return classes | found(source.group, source.group_stem, *source.categorical)


def _blocks(source: Source, layout: Layout, lines: Lines, separator: str) -> Iterator[Block]:
    """The rows after the header. Only a block that NumPy cannot parse is read cell by cell."""
    first = list(layout.blocks(layout.first_rows))
    batch = list(islice(lines, block_rows(layout.width)))
    if not batch:
        yield from first
        return
    verbatim = _spelling_matters(source, layout, first[0]) if first else set(range(layout.width))
    clean = CleanColumns(layout.width, verbatim, separator, points=source.decimal != "comma")
    yield from map(clean.narrowed, first)
    while batch:
        start, texts = batch[0][0], [line for _, line in batch]
        # A quoted cell may hold line breaks, and a batch must not end inside one.
        quotes = sum(line.count('"') for line in texts if '"' in line)
        while quotes % 2 and (following := next(lines, None)):
            texts.append(following[1])
            quotes += following[1].count('"')
        if not layout.held and (block := clean.parse(texts, start)):
            yield block
        else:
            rows = _records(source.path, texts, separator, start - 1)
            yield from map(clean.narrowed, layout.blocks(rows))
        batch = list(islice(lines, block_rows(layout.width)))


def read_delimited(text: str, source: Source, known: Sequence[str]) -> RawTable:
    separator, plain_lines = _split(text, known)
    lines = enumerate(plain_lines, 1)
    rows = _records(source.path, (line for _, line in lines), separator)
    marks, rows = orange.split_header(rows)
    header = True if marks else source.header
    layout = Layout(source.path, rows, header, known, padded=separator == "\t")
    if marks or source.verbatim:
        table = layout.table(layout.blocks(chain(layout.first_rows, rows)))
    else:
        table = layout.table(_blocks(source, layout, lines, separator))
    if marks:
        orange.declare(table, marks)
    return table
