"""Rows gathered into columns a block at a time, so that few cells are ever Python strings."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from knnlab.datasets.table import TEXT, check_size

Record = tuple[int, list[str]]  # a line number and the cells on it
BLOCK_CELLS = 500_000


class Block(NamedTuple):
    lines: np.ndarray
    columns: list[np.ndarray]


def block_rows(width: int) -> int:
    return min(20_000, max(50, BLOCK_CELLS // width))


def text_blocks(rows: Iterator[Record], width: int) -> Iterator[Block]:
    while batch := list(islice(rows, block_rows(width))):
        cells = np.array([cells for _, cells in batch], TEXT)
        yield Block(np.array([line for line, _ in batch]), list(cells.T))


def _joined(parts: list[np.ndarray]) -> np.ndarray:
    if len(parts) == 1:
        return parts[0]
    if any(part.dtype == TEXT for part in parts):
        parts = [part.astype(TEXT, copy=False) for part in parts]
    return np.concatenate(parts)


def gather(path: Path, blocks: Iterable[Block]) -> Block:
    """One block from many. A column that is text in any of them is text."""
    kept, rows = [], 0
    for block in blocks:
        rows += len(block.lines)
        check_size(path, rows, len(block.columns))
        kept.append(block)
    if not kept:
        return Block(np.empty(0), [])
    # Taking each column's parts out of the blocks frees them as it goes.
    width = len(kept[0].columns)
    columns = [_joined([block.columns.pop() for block in kept]) for _ in range(width)]
    return Block(np.concatenate([block.lines for block in kept]), columns[::-1])
