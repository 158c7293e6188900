"""Text whose cells are separated by commas, semicolons, tabs, bars or runs of spaces."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from knnlab.datasets.layout import Record, find_table
from knnlab.datasets.table import Table
from knnlab.errors import InputError

_SEPARATORS = ",;\t| "


def lines_of(text: str) -> Iterator[str]:
    # Unlike a StringIO, this holds one byte for each plain character, not four.
    return io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8", newline="")


def records(
    path: Path, lines: Iterator[str], offset: int = 0, **dialect: object
) -> Iterator[Record]:
    """Each row's cells and the line that it starts on. `offset` lines were read before."""
    reader = csv.reader(lines, skipinitialspace=True, **dialect)  # type: ignore[arg-type]
    line = offset + 1
    try:
        for cells in reader:
            end = offset + reader.line_num
            if end > line and any(
                cell.count(reader.dialect.delimiter) > 3 * (end - line) for cell in cells
            ):
                raise csv.Error("a cell that swallows whole rows")
            yield line, cells
            line = end + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {error}. Is a closing quote missing?") from error


def _separator(text: str) -> str:
    head = [line.strip(" ") for line in text[:100_000].splitlines()[:60] if line.strip(" ,;\t")]
    if declared := re.fullmatch(r"sep=([,;|\t]),*", head[0] if head else "", re.I):
        return declared[1]
    # Titles come first, so the later lines show the table best. Of wide rows, the start will do.
    head = head[:-1] if len(text) > 100_000 and len(head) > 1 else head
    sample = re.sub(r" +", " ", re.sub(r'"[^"\n]*"', "x", "\n".join(head[-20:])))
    sample = "\n".join(line[:400] for line in re.sub(r" ?([,;\t|]) ?", r"\1", sample).split("\n"))
    present = [separator for separator in _SEPARATORS if separator in sample]
    if len(present) < 2:
        return present[0] if present else ","
    import clevercsv

    dialect = clevercsv.Sniffer().sniff(re.sub(r"""["'\\]""", "", sample), delimiters=present)
    return (dialect.delimiter if dialect else "") or ","


def read_delimited(path: Path, text: str, header: bool | None, known: Sequence[str]) -> Table:
    separator, lines = _separator(text), lines_of(text)
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    rows = records(path, lines, delimiter=separator)
    return find_table(path, rows, header, known, padded=separator == "\t")
