"""Filling the screen's tiles from float64 rows."""

import math
from typing import Any

import numpy as np

from knnlab.algorithms.compiled.jit import inline, kernel
from knnlab.algorithms.compiled.lanes import (
    LANES,
    item,
    largest_lane,
    load,
    load_column,
    local,
    narrowed,
    put,
    repeated,
    store,
)
from knnlab.algorithms.compiled.packed import add_pair_products, append_sign, as_floats, as_pairs
from knnlab.algorithms.neighbours.distances import Ruler
from knnlab.algorithms.neighbours.layout import (
    CATEGORIES,
    GROUPS,
    SIZES,
    SPAN,
    TINY,
    Extent,
    Screen,
    Side,
    Sketch,
    clip_for,
    lines_for,
)
from knnlab.algorithms.neighbours.metrics import BITS, MISMATCHES, PAIRS

_LENGTH = 32700.0  # of a span in its own units, so that 32 bits hold any dot product
_STAGE = (SPAN + 1) * LANES


@inline
def _stage(
    ruler: Ruler,
    screen: Screen,
    side: Side,
    tile: int,
    numbers: np.ndarray,
    columns: np.ndarray,
    staged: np.ndarray,
) -> Any:
    """Put some columns of the points `numbers`, centred and weighted, in float32. Returns sizes."""
    clip, sizes = clip_for(screen.formula), repeated(np.float32(0))
    top = (tile - side.first_tile) * side.seen.shape[1]
    for i in range(len(columns)):
        f = item(columns, i)
        # Equal values must stay equal on both sides, which a weight's rounding could upset.
        weight = 1.0 if screen.formula == MISMATCHES else item(ruler.weights, f)
        if len(side.unweighted):
            xs = load(side.unweighted, (top + f) * LANES) * weight
        else:
            centred = load_column(side.seen, numbers, f) - item(screen.centre, f)
            xs = max(min(narrowed(centred * weight), clip), -clip)
        sizes = sizes + xs * xs
        store(staged, i * LANES, xs)
    return sizes


@inline
def _as_pairs(staged: np.ndarray, count: int, sizes: Any, tiles: np.ndarray, at: int) -> Any:
    """Returns the sizes of the points once rounded, and of their rounding errors."""
    units = max(math.sqrt(sizes), TINY) * (1 / _LENGTH)
    scales = 1 / units
    squares = errors = repeated(np.float32(0))
    store(tiles, at, units)
    store(staged, count * LANES, squares)
    for i in range(0, count, 2):
        even, odd = load(staged, i * LANES) * scales, load(staged, (i + 1) * LANES) * scales
        pairs = as_pairs(round(even), round(odd))
        even, odd = even - round(even), odd - round(odd)
        errors = errors + (even * even + odd * odd)
        store(tiles, at + (1 + i // 2) * LANES, pairs)
        squares = add_pair_products(squares, pairs, pairs)
    return as_floats(squares) * units * units, errors * units * units


@inline
def _as_bits(staged: np.ndarray, count: int, tiles: np.ndarray, at: int) -> None:
    for start in range(0, count, 32):
        bits = repeated(np.float32(0))
        for i in range(start, min(start + 32, count)):
            bits = append_sign(bits, load(staged, i * LANES))
        store(tiles, at + start // 32 * LANES, bits)


@kernel
def narrow(ruler: Ruler, sketch: Sketch, first: int, last: int) -> Extent:
    """Fill the tiles from `first` to `last`."""
    screen, rows, queries, tiles, _ = sketch
    numbers, staged = local(np.intp, LANES), local(np.float32, _STAGE)
    largest = moved = 0.0
    for tile in range(first, last):
        side = queries if 0 < queries.first_tile <= tile else rows
        _, seen, groups, order, first_tile, _ = side
        top = tile * tiles.shape[1] * LANES
        for lane in range(LANES):  # The last point is repeated to fill its tile.
            number = item(order, min((tile - first_tile) * LANES + lane, len(order) - 1))
            put(numbers, lane, number)
            put(tiles, top + GROUPS * LANES + lane, item(groups, number) if len(groups) else -1)
        for i in range(len(ruler.coded)):
            categories = load_column(seen, numbers, item(ruler.coded, i))
            store(tiles, top + (CATEGORIES + i) * LANES, narrowed(categories))

        sizes = errors = repeated(np.float32(0))
        for start in range(0, len(screen.columns), SPAN):
            columns = screen.columns[start : start + SPAN]
            count = len(columns)
            squares = _stage(ruler, screen, side, tile, numbers, columns, staged)
            at = top + (CATEGORIES + len(ruler.coded) + lines_for(screen.formula, start)) * LANES
            if screen.formula == PAIRS:
                squares, rounding = _as_pairs(staged, count, squares, tiles, at)
                errors = errors + rounding
            elif screen.formula == BITS:
                _as_bits(staged, count, tiles, at)
            else:
                for i in range(count):
                    store(tiles, at + i * LANES, load(staged, i * LANES))
            sizes = sizes + squares
        store(tiles, top + SIZES * LANES, sizes)
        largest = max(largest, largest_lane(sizes))
        moved = max(moved, largest_lane(errors / (sizes + TINY * TINY)))
    return largest, moved
