"""Parquet, through pyarrow."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from knnlab.data.read.frame import table_of
from knnlab.data.source import Source
from knnlab.data.table import RawTable, check_size, check_unpacked
from knnlab.errors import InputError


def _text_size(column: Any) -> int:
    """The bytes that a column of dictionary codes stands for."""
    sizes = (pc.binary_length(part.dictionary).take(part.indices) for part in column.chunks)
    return sum(pc.sum(part).as_py() or 0 for part in sizes)


def _check_shared_beginnings(path: Path, file: Any, parts: list[Any]) -> None:
    """A text can also be stored as what it adds to the last one. Measure those in small batches."""
    parts = [part for part in parts if "DELTA_BYTE_ARRAY" in part.encodings]
    if not parts:
        return
    longest = max(part.total_uncompressed_size for part in parts)
    rows, size = max(1, 100_000_000 // longest, file.metadata.num_rows // 20_000), 0
    for name in {part.path_in_schema for part in parts}:
        for batch in file.iter_batches(min(rows, 65_536), columns=[name]):
            size += batch.nbytes
            check_unpacked(path, size)


def _read(path: Path, content: bytes) -> tuple[Any, list[str]]:
    """The flat columns as a DataFrame, and the names of the nested ones, which stay unread."""
    import pyarrow.parquet as pq

    file = pq.ParquetFile(pa.BufferReader(content))
    groups = [file.metadata.row_group(i) for i in range(file.num_row_groups)]
    check_size(path, sum(group.num_rows for group in groups), file.metadata.num_columns)
    nested = [field.name for field in file.schema_arrow if pa.types.is_nested(field.type)]
    flat = [name for name in file.schema_arrow.names if name not in nested]
    parts = [group.column(i) for group in groups for i in range(group.num_columns)]
    check_unpacked(path, sum(part.total_uncompressed_size for part in parts))

    # One long text can stand in every row at no cost, so measure it while it is still packed.
    coded = {part.path_in_schema for part in parts if part.has_dictionary_page} & set(flat)
    packed = pq.ParquetFile(pa.BufferReader(content), read_dictionary=list(coded))
    texts = [field.name for field in packed.schema_arrow if pa.types.is_dictionary(field.type)]
    check_unpacked(path, sum(map(_text_size, packed.read(texts).columns)))
    _check_shared_beginnings(path, file, [part for part in parts if part.path_in_schema in flat])
    frame = file.read(flat).to_pandas(integer_object_nulls=True)
    for column in (file.schema_arrow.pandas_metadata or {}).get("columns", []):
        if column["pandas_type"] == "categorical" and column["name"] in frame:
            frame[column["name"]] = frame[column["name"]].astype("category")
    return frame, nested


def read_parquet(content: bytes, source: Source, known: Sequence[str]) -> RawTable:
    try:
        frame, nested = _read(source.path, content)
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{source.path}: not a Parquet file that can be read: {error}") from error
    for name in nested:
        frame[name] = [[]] * len(frame)
    return table_of(source.path, frame)
