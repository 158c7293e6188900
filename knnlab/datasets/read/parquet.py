"""Parquet, through pyarrow."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from knnlab.datasets.source import Source
from knnlab.datasets.table import MOST_MB, TEXT, RawTable, cell_text, check_size
from knnlab.errors import InputError, missing_extra
from knnlab.files import read_bytes


def _parquet_column(column: Any) -> np.ndarray:
    import pyarrow as pa

    if column.type == pa.float32():  # by its shortest digits, as in a CSV file
        column = column.cast(pa.string()).cast(pa.float64())
    if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
        with suppress(pa.ArrowInvalid):  # whole numbers too long for a float stay text
            return column.cast(pa.float64()).to_numpy()
    return np.array(list(map(cell_text, column.to_pylist())), TEXT)


def read_parquet(source: Source, known: Sequence[str]) -> RawTable:
    path = source.path
    try:
        import pyarrow as pa
        import pyarrow.parquet as pq
    except ImportError as error:
        raise missing_extra(f"{path}: a Parquet file", "parquet") from error
    try:
        file = pq.ParquetFile(pa.BufferReader(read_bytes(path, MOST_MB)))
        check_size(path, file.metadata.num_rows, file.metadata.num_columns)
        data = file.read()
        columns = list(map(_parquet_column, data.columns))
        written = (data.schema.pandas_metadata or {}).get("columns", [])
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path}: not a Parquet file that can be read: {error}") from error
    categorical = {
        column["field_name"] for column in written if column["pandas_type"] == "categorical"
    }
    kinds = {i: "categorical" for i, name in enumerate(data.column_names) if name in categorical}
    lines = np.arange(1, data.num_rows + 1)
    return RawTable(path, data.column_names, columns, lines, unit="row", declared_kinds=kinds)
