"""Choosing the reader for a file."""

from collections.abc import Sequence

from knnlab.datasets.read.binary import read_parquet, read_workbook
from knnlab.datasets.read.declared import is_declared, read_declared
from knnlab.datasets.read.delimited import read_delimited
from knnlab.datasets.source import Source
from knnlab.datasets.table import MOST_MB, Table
from knnlab.files import read_text


def read_table(source: Source, known: Sequence[str] = ()) -> Table:
    """The file's cells. `known` are names that its header is expected to have."""
    suffix = source.path.suffix.lower()
    if suffix in (".xlsx", ".xlsm", ".xls", ".ods"):
        return read_workbook(source, known)
    if suffix in (".parquet", ".pq"):
        return read_parquet(source)
    text = read_text(source.path, MOST_MB)
    if is_declared(text):
        return read_declared(source.path, text)
    return read_delimited(source.path, text, source.header, known)
