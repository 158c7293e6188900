"""From a source to its columns, by way of the reader of its format."""

from collections.abc import Sequence
from dataclasses import replace

from knnlab.data.read.arff import is_arff, read_arff
from knnlab.data.read.delimited import read_delimited
from knnlab.data.read.frame import read_frame
from knnlab.data.read.layout import find_table
from knnlab.data.read.libsvm import is_libsvm, read_libsvm
from knnlab.data.read.matlab import read_matlab
from knnlab.data.read.packed import unpack
from knnlab.data.read.parquet import read_parquet
from knnlab.data.read.separator import HEAD
from knnlab.data.read.workbook import read_workbook
from knnlab.data.source import Source
from knnlab.data.table import MOST_MB, RawTable, as_text
from knnlab.files import decode, opened

# Each reader with its suffixes. A file with any other suffix is text.
FORMATS = {
    read_workbook: (".xlsx", ".xlsm", ".xls", ".ods"),
    read_parquet: (".parquet", ".pq"),
    read_matlab: (".mat",),
}
_ADVICE = "Correct it, or name the file's --encoding. Perhaps this is not a text file at all."


def read_table(source: Source, known: Sequence[str] = ()) -> RawTable:
    """The source's cells. `known` are names that its header is expected to have."""
    if source.transpose:
        table = read_table(replace(source, header=True, transpose=False))
        return _transposed(table, source.header, known)
    if source.data is not None:
        return read_frame(source)
    with opened(source.path, MOST_MB) as file:
        suffix, stream = unpack(source.path, file, set().union(*FORMATS.values()))
        for read, suffixes in FORMATS.items():
            if suffix in suffixes:
                return read(stream.read(), source, known)
        text, encoding = decode(stream.read(), source.path, source.encoding, _ADVICE)
    return replace(_read_text(text, source, known), encoding=encoding)


def _read_text(text: str, source: Source, known: Sequence[str]) -> RawTable:
    """The format of a text file shows in its content, whatever its suffix."""
    if is_arff(text[: 2 * HEAD]):
        return read_arff(text, source.path)
    if is_libsvm(text[:HEAD]):
        return read_libsvm(text, source.path, known)
    return read_delimited(text, source, known)


def _transposed(table: RawTable, header: bool | None, known: Sequence[str]) -> RawTable:
    """Each column as a row, for samples that stand in columns, as in gene expression files."""
    firsts = table.header or table.names
    rows = ([first, *as_text(cells)] for first, cells in zip(firsts, table.columns, strict=True))
    turned = find_table(table.path, enumerate(rows, 1), header, known, unit="the file's column")
    notes = table.notes + turned.notes
    return replace(turned, notes=notes, sheets=table.sheets, encoding=table.encoding)
