"""Rows gathered into columns a block at a time, so that few cells are ever Python strings."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from knnlab.data.table import check_size, text_column

Record = tuple[int, list[str]]  # A record is a line number and the cells on that line.
_BLOCK_CELLS = 1_000_000


class Block(NamedTuple):
    lines: np.ndarray
    columns: list[pa.ChunkedArray]


def text_blocks(records: Iterator[Record], width: int) -> Iterator[Block]:
    while batch := list(islice(records, 1 + _BLOCK_CELLS // (width + 4))):
        lines, rows = zip(*batch, strict=True)
        cells = text_column(chain.from_iterable(zip(*rows, strict=True)))
        columns = [cells.slice(i * len(rows), len(rows)) for i in range(width)]
        yield Block(np.array(lines), columns)


def gather(path: Path, blocks: Iterable[Block]) -> Block:
    """One block from many."""
    kept, rows = [], 0
    for block in blocks:
        rows += len(block.lines)
        check_size(path, rows, len(block.columns))
        kept.append(block)
    if not kept:
        return Block(np.empty(0), [])
    columns = [
        pa.chunked_array([chunk for part in parts for chunk in part.chunks])
        for parts in zip(*(block.columns for block in kept), strict=True)
    ]
    return Block(np.concatenate([block.lines for block in kept]), columns)
