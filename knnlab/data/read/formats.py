"""The table of formats, and the way from a source to its cells."""

from collections.abc import Sequence
from dataclasses import replace

from knnlab.data.read.frame import read_frame
from knnlab.data.read.matlab import read_matlab
from knnlab.data.read.packed import unpack
from knnlab.data.read.parquet import read_parquet
from knnlab.data.read.text import read_text_table
from knnlab.data.read.transpose import transposed
from knnlab.data.read.workbook import read_workbook
from knnlab.data.source import Source
from knnlab.data.table import MOST_MB, RawTable
from knnlab.files import opened

# Each reader with its suffixes. A file with any other suffix is text.
FORMATS = {
    read_workbook: (".xlsx", ".xlsm", ".xls", ".ods"),
    read_parquet: (".parquet", ".pq"),
    read_matlab: (".mat",),
}


def read_table(source: Source, known: Sequence[str] = ()) -> RawTable:
    """The source's cells. `known` are names that its header is expected to have."""
    if source.transpose:
        return transposed(_as_it_stands(replace(source, header=True), ()), source.header, known)
    return _as_it_stands(source, known)


def _as_it_stands(source: Source, known: Sequence[str]) -> RawTable:
    if source.data is not None:
        return read_frame(source)
    with opened(source.path, MOST_MB) as file:
        suffix, stream = unpack(source.path, file)
        for read, suffixes in FORMATS.items():
            if suffix in suffixes:
                return read(stream.read(), source, known)
        return read_text_table(stream, source, known)
