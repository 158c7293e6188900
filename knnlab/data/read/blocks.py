"""Rows gathered into columns a block at a time, so that few cells are ever Python strings."""

from collections.abc import Iterable, Iterator
from itertools import accumulate, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from knnlab.data.table import TEXT, Array, Coded, check_size

Record = tuple[int, list[str]]  # a line number and the cells on it
_BLOCK_CELLS = 200_000


class Block(NamedTuple):
    lines: np.ndarray
    columns: list[Array]


def text_blocks(rows: Iterator[Record], width: int) -> Iterator[Block]:
    while batch := list(islice(rows, max(50, _BLOCK_CELLS // width))):
        cells = np.array([cells for _, cells in batch], TEXT)
        yield Block(np.array([line for line, _ in batch]), list(cells.T))


def _joined(parts: list[Any]) -> Array:
    if len(parts) == 1:
        return parts[0]
    if not isinstance(parts[-1], Coded):
        return np.concatenate(parts)
    merged = Coded.of([text for part in parts for text in part.texts])
    starts = accumulate((len(part.texts) for part in parts), initial=0)
    places = [merged.places[i:][part.places] for i, part in zip(starts, parts, strict=False)]
    return Coded(merged.texts, np.concatenate(places))


def gather(path: Path, blocks: Iterable[Block]) -> Block:
    """One block from many."""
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
