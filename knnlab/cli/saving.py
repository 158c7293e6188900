"""Writing a table of predictions as CSV, a workbook or Parquet."""

import io
import os
import re
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knnlab.cli.terminal import note
from knnlab.data.table import Array, coded, is_text, text_column
from knnlab.errors import InputError, counted, quoted
from knnlab.escape import formulas_among, spreadsheet
from knnlab.files import write_whole

_NOT_WRITTEN = (".xls", ".xlsm", ".ods", ".mat", ".gz", ".zip")
_NEEDS_QUOTES = re.compile(r'[",\r\n]')
# Not 007, nor an id too long for a float.
_PLAIN_NUMBER = re.compile(r"-?((0|[1-9]\d{0,14})(\.\d+)?)([eE][-+]?\d{1,2})?")


def check_target(out: Path, inputs: list[Path]) -> None:
    if out.is_dir() or (out.exists() and any(out.samefile(path) for path in inputs)):
        problem = "a folder" if out.is_dir() else "an input"
        raise InputError(f"--out: {out} is {problem}. Name a new file.")
    if out.exists() and not out.is_file():
        raise InputError(f"--out: {out} is not an ordinary file. Name a new file.")
    parent = next(place for place in out.absolute().parents if place.exists())
    if not (parent.is_dir() and os.access(parent, os.W_OK | os.X_OK)):
        raise InputError(f"--out: cannot write in {parent}. Choose another place.")
    suffix = out.suffix.lower()
    if suffix in _NOT_WRITTEN:
        raise InputError(f"--out: knnlab writes no {suffix} files. Use .csv, .xlsx or .parquet.")


def _typed(column: Array) -> list:
    """Numbers where the whole column plainly holds them, and else text. A gap is None."""
    cells = coded(column)
    distinct = list(filter(None, cells.texts))
    values: list = distinct
    if not is_text(column) or all(map(_PLAIN_NUMBER.fullmatch, distinct)):
        is_whole = all(text.lstrip("-").isdecimal() for text in distinct)
        numbers = list(map(int if is_whole else float, distinct))
        if len(set(numbers)) == len(distinct):  # 1.1 and 1.10 may be two classes
            values = numbers
    if "" in cells.texts:
        values.insert(cells.texts.index(""), None)
    return np.array(values, object)[cells.places].tolist()


def _csv_cells(column: Array, changed: list[str]) -> pa.Array:
    """The cells as a CSV file has them. Those that got an apostrophe are added to `changed`."""
    texts, places = coded(column)
    if formulas := formulas_among(texts):
        changed += [texts[place] for place in places[np.isin(places, formulas)]]
        texts = list(map(spreadsheet, texts))
    if _NEEDS_QUOTES.search("".join(texts)):
        texts = ['"' + x.replace('"', '""') + '"' if _NEEDS_QUOTES.search(x) else x for x in texts]
    return pa.array(texts, pa.large_string()).take(places)


def _csv(out: Path, names: list[str], columns: list[Array]) -> bytes:
    """Python's own writer leaves a carriage return bare, which then splits its row."""
    changed: list[str] = []
    header = ",".join(_csv_cells(text_column(names), changed).to_pylist())
    cells = [_csv_cells(column, changed) for column in columns]
    lines = pc.binary_join_element_wise(*cells, pa.scalar(",", pa.large_string()))
    if changed:
        note(
            f"{counted(len(changed), 'cell')} in {out}, such as {quoted(changed[0])}, "
            "got a leading apostrophe, so that no spreadsheet runs them as formulas. "
            "An .xlsx or .parquet file needs none."
        )
    return "\n".join([header, *lines.to_pylist(), ""]).encode()


def _workbook(out: Path, names: list[str], columns: list[Array]) -> bytes:
    from xlsxwriter import Workbook

    content = io.BytesIO()
    options = {"constant_memory": True, "nan_inf_to_errors": True}
    with Workbook(content, options) as book:
        sheet = book.add_worksheet("predictions")
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
        for number, row in enumerate([names, *zip(*map(_typed, columns), strict=True)]):
            if sheet.write_row(number, 0, row):
                raise InputError(
                    f"--out: row {number + 1} of {out} is beyond a sheet's limits "
                    "on rows, columns or the length of a text. Use .csv or .parquet."
                )
    return content.getvalue()


def _parquet(out: Path, names: list[str], columns: list[Array]) -> bytes:
    import pyarrow.parquet as pq

    content = io.BytesIO()
    pq.write_table(pa.table([pa.array(_typed(column)) for column in columns], names), content)
    return content.getvalue()


def save_table(out: Path, names: list[str], columns: list[Array]) -> None:
    write = {".xlsx": _workbook, ".parquet": _parquet}.get(out.suffix.lower(), _csv)
    content = write(out, names, columns)
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        write_whole(out, content)
    except OSError as error:
        raise InputError(f"--out: cannot write {out}: {error.strerror}.") from error
