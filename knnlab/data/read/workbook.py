"""Spreadsheets, through calamine."""

import fnmatch
import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from knnlab.data.read.layout import Record, find_table
from knnlab.data.read.packed import DAMAGED
from knnlab.data.source import Source
from knnlab.data.table import RawTable, cell_text, check_size, check_unpacked
from knnlab.errors import InputError, choices, quoted

# The column and row of a cell that holds something, and is not just coloured.
_FILLED = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d{1,9})"[^>/]*><[^/]')


def _check_grid(path: Path, book: zipfile.ZipFile) -> None:
    """A small workbook can stand for a vast grid, which calamine would lay out in full."""
    check_unpacked(path, sum(part.file_size for part in book.infolist()))
    for name in fnmatch.filter(book.namelist(), "xl/worksheets/*.xml"):
        rows, letters = set(), set()
        for cell in _FILLED.finditer(book.read(name)):
            letters.add(cell[1])
            rows.add(cell[2])
        columns = 0
        for letter in max(letters, key=lambda text: (len(text), text), default=b""):
            columns = 26 * columns + letter - ord("A") + 1
        check_size(path, max(map(int, rows), default=0), columns)


def _sheets(content: bytes, source: Source, calamine: Any) -> list[tuple[Any, list[Any]]]:
    """The sheet asked for, or else each that can be seen, with its ranges of merged cells."""
    if zipfile.is_zipfile(io.BytesIO(content)):
        _check_grid(source.path, zipfile.ZipFile(io.BytesIO(content)))
    book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
    if source.sheet and source.sheet not in book.sheet_names:
        allowed = choices(source.sheet, book.sheet_names)
        raise InputError(f"{source.path}: no sheet {quoted(source.sheet)}. {allowed}")
    visible = calamine.SheetVisibleEnum.Visible
    names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == visible]
    sheets = []
    for name in [source.sheet] if source.sheet else names:
        try:
            sheet = book.get_sheet_by_name(name, load_merged_cells=True)
            sheets.append((sheet, sheet.merged_cell_ranges))
        except calamine.MergedCellsNotSupported:
            sheets.append((book.get_sheet_by_name(name, load_merged_cells=False), []))
    return sheets


def _records(sheet: Any, merged: list[Any]) -> Iterator[Record]:
    """The sheet's rows. A cell that is merged downward gives its value to each row."""
    rows, (top, left) = sheet.to_python(preserve_errors=True), sheet.start or (0, 0)
    for (first, column), (last, _) in merged:
        if first >= top and 0 <= column - left < sheet.width:
            for row in rows[first - top + 1 : last - top + 1]:
                row[column - left] = rows[first - top][column - left]
    for number, row in enumerate(rows, top + 1):
        # A formula that failed has its error, such as #DIV/0!, as its `value`.
        yield number, [cell_text(getattr(cell, "value", cell)) for cell in row]


def read_workbook(content: bytes, source: Source, known: Sequence[str]) -> RawTable:
    import python_calamine as calamine

    path = source.path
    try:
        sheets = _sheets(content, source, calamine)
    except InputError:
        raise
    except (calamine.CalamineError, *DAMAGED) as error:
        raise InputError(f"{path}: not a spreadsheet that can be read: {error}.") from error
    if not sheets:
        raise InputError(f"{path}: it has no visible sheet. Name one with --sheet.")
    sheets.sort(key=lambda pair: pair[0].height * pair[0].width, reverse=True)
    tables = [pair for pair in sheets if pair[0].height > 1 and pair[0].width > 1] or sheets[:1]
    check_size(path, tables[0][0].height, tables[0][0].width)
    table = find_table(path, _records(*tables[0]), source.header, known, unit="row")
    return replace(table, sheets=[sheet.name for sheet, _ in tables])
