"""Text whose cells are separated by commas, semicolons, tabs, bars or runs of spaces."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from knnlab.datasets.read.layout import Record, find_table
from knnlab.datasets.table import RawTable, plain_name
from knnlab.errors import InputError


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


def records(
    path: Path, lines: Iterator[str], offset: int = 0, **dialect: object
) -> Iterator[Record]:
    """Each row's cells and the line that it starts on. `offset` lines were read before."""
    reader = csv.reader(lines, skipinitialspace=True, **dialect)  # type: ignore[arg-type]
    line = offset + 1
    try:
        for cells in reader:
            end = offset + reader.line_num
            if end > line and _swallowed_rows(cells, reader.dialect.delimiter):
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


def read_delimited(path: Path, text: str, header: bool | None, known: Sequence[str]) -> RawTable:
    head = [line.strip(" ") for line in text[:100_000].splitlines()[:60] if line.strip(" ,;\t")]
    head = head[:-1] if len(text) > 100_000 and len(head) > 1 else head  # it may be cut short
    one_column = len(known) == 1 and bool(head) and plain_name(head[0]) == plain_name(known[0])
    separator, lines = "\t" if one_column else _separator(head), lines_of(text)
    if separator == " " and _has_phrases(head):
        separator, lines = "\t", (re.sub(r"\s{2,}", "\t", line.strip()) + "\n" for line in lines)
    elif separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    rows = records(path, lines, delimiter=separator)
    return find_table(path, rows, header, known, padded=separator == "\t")
