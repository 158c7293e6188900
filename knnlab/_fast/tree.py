"""A kd-tree's leaves: runs of rows that lie close together, each with the box around it."""

from typing import Any

import numpy as np

from knnlab._fast.distances import accumulate
from knnlab._fast.jit import inline
from knnlab._fast.lanes import LANES, at_most, item, load, repeated
from knnlab._fast.layout import Leaves

LEAF = 128  # rows
_MOST_AXES = 8


def tree_axes(rows: np.ndarray, columns: np.ndarray, queries: int) -> np.ndarray:
    """Which `columns` to split on: none unless there is much to search and few hold the spread."""
    count, width = len(rows), len(columns)
    if count < 2000 or queries * (width + 8) < 10_000:
        return columns[:0]
    spread = rows[:: count // 100, columns].var(axis=0)
    axes = np.argsort(-spread)[:_MOST_AXES]
    return axes if spread[axes].sum() > 0.8 * spread.sum() else axes[:0]


def kd_order(rows: np.ndarray, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The order that puts the rows in leaves, and the leaf of each query.

    All cells of a level are halved at once. Numbers past the last row pad the cells, and sort last.
    """
    count, width = rows.shape
    cells = np.arange(LEAF << ((count - 1) // LEAF).bit_length())[None]
    homes, query_starts = np.zeros(len(queries), np.intp), np.arange(len(queries)) * width
    padded = np.vstack([rows, np.full((cells.size - count, width), np.inf)])
    while cells.shape[1] > LEAF:
        half = cells.shape[1] // 2
        sample = rows.take(cells[:, :: max(1, half // 8)].T, axis=0, mode="clip")
        axes = sample.var(axis=0).argmax(axis=1)
        values = padded.take(cells * width + axes[:, None])
        order = values.argpartition(half, axis=1) + 2 * half * np.arange(len(cells))[:, None]
        splits = values.take(order[:, half])
        homes = 2 * homes + (queries.take(query_starts + axes[homes]) > splits[homes])
        cells = cells.take(order).reshape(-1, half)[: -(-count // half)]
    return cells[cells < count], homes


def boxes_of(tiles: np.ndarray, lines: np.ndarray) -> np.ndarray:
    starts, columns = np.arange(0, len(tiles), LEAF // LANES), tiles.take(lines, axis=1)
    lows = np.minimum.reduceat(columns, starts).min(axis=2)
    return np.stack([lows, np.maximum.reduceat(columns, starts).max(axis=2)], axis=2)


@inline
def within_reach(
    formula: int, leaves: Leaves, leaf: int, tiles: np.ndarray, tile: int, limits: Any
) -> int:
    """A bit for each of a tile of queries, set if the leaf's box is within the query's limit."""
    distances = repeated(np.float32(0))
    for i in range(len(leaves.lines)):
        values = load(tiles, (tile * tiles.shape[1] + item(leaves.lines, i)) * LANES)
        box = 2 * (leaf * len(leaves.lines) + i)
        gaps = max(item(leaves.boxes, box) - values, values - item(leaves.boxes, box + 1))
        distances = accumulate(formula, 0.0, distances, max(gaps, 0.0))
    return at_most(distances, limits)
