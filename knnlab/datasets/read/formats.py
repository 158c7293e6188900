"""The table of formats. A file with no suffix of theirs is text."""

from collections.abc import Sequence

from knnlab.datasets.read.arff import is_arff, read_arff
from knnlab.datasets.read.delimited import read_delimited
from knnlab.datasets.read.parquet import read_parquet
from knnlab.datasets.read.workbook import read_workbook
from knnlab.datasets.source import Source
from knnlab.datasets.table import MOST_MB, RawTable
from knnlab.files import read_text


def _read_text(source: Source, known: Sequence[str]) -> RawTable:
    text = read_text(source.path, MOST_MB)
    if is_arff(text):
        return read_arff(source.path, text)
    return read_delimited(source.path, text, source.header, known)


FORMATS = {
    read_workbook: (".xlsx", ".xlsm", ".xls", ".ods"),
    read_parquet: (".parquet", ".pq"),
}


def read_table(source: Source, known: Sequence[str] = ()) -> RawTable:
    """The file's cells. `known` are names that its header is expected to have."""
    suffix = source.path.suffix.lower()
    read = next((read for read, suffixes in FORMATS.items() if suffix in suffixes), _read_text)
    return read(source, known)
