"""Spreadsheets, through calamine."""

import fnmatch
import io
import re
import zipfile
import zlib
from collections.abc import Sequence
from functools import reduce
from pathlib import Path
from typing import Any

from knnlab.datasets.read.layout import find_table
from knnlab.datasets.source import Source
from knnlab.datasets.table import MOST_MB, RawTable, cell_text, check_size
from knnlab.errors import InputError, choices, listed, missing_extra, quoted
from knnlab.files import read_bytes


def _check_packed_size(path: Path, book: zipfile.ZipFile) -> None:
    """A small workbook can stand for a vast grid, which the reader would lay out in full."""
    if sum(part.file_size for part in book.infolist()) > MOST_MB * 1e6:
        raise InputError(f"{path}: unpacks to more than the limit of {MOST_MB} MB. Save it as CSV.")
    for name in fnmatch.filter(book.namelist(), "xl/worksheets/*.xml"):
        with book.open(name) as sheet:
            corner = re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', sheet.read(4096))
        if corner:
            columns = reduce(lambda number, letter: 26 * number + letter - 64, corner[1], 0)
            check_size(path, int(corner[2]), columns)


def _unmerged(sheet: Any) -> list[list[Any]]:
    """The sheet's rows. A cell that is merged downward gives its value to each row."""
    rows, (top, left) = sheet.to_python(), sheet.start or (0, 0)
    for (first, column), (last, _) in sheet.merged_cell_ranges or ():
        if first >= top and 0 <= column - left < sheet.width:
            for row in rows[first - top + 1 : last - top + 1]:
                row[column - left] = rows[first - top][column - left]
    return rows


def read_workbook(source: Source, known: Sequence[str]) -> RawTable:
    path = source.path
    try:
        import python_calamine as calamine
    except ImportError as error:
        raise missing_extra(f"{path}: a spreadsheet", "xlsx") from error
    content = io.BytesIO(read_bytes(path, MOST_MB))
    try:
        if zipfile.is_zipfile(content):
            _check_packed_size(path, zipfile.ZipFile(content))
        content.seek(0)
        book = calamine.CalamineWorkbook.from_filelike(content)
        if source.sheet and source.sheet not in book.sheet_names:
            raise InputError(
                f"{path}: no sheet {quoted(source.sheet)}. "
                f"{choices(source.sheet, book.sheet_names)}"
            )
        sheets = [
            book.get_sheet_by_name(n, load_merged_cells=path.suffix.lower() != ".ods")
            for n in ([source.sheet] if source.sheet else book.sheet_names)
        ]
    except (calamine.CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path}: not a spreadsheet that can be read: {error}.") from error
    tables = [sheet for sheet in sheets if sheet.height > 1 and sheet.width > 1] or sheets[:1]
    if len(tables) > 1:
        options = listed(f"--sheet {quoted(sheet.name)}" for sheet in tables)
        raise InputError(f"{path}: several sheets hold tables. Choose one: {options}.")
    check_size(path, tables[0].height, tables[0].width)
    rows = enumerate(_unmerged(tables[0]), (tables[0].start or (0, 0))[0] + 1)
    records = ((number, list(map(cell_text, row))) for number, row in rows)
    return find_table(path, records, source.header, known, unit="row")
