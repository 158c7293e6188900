"""Filling the prefilter's tiles from float64 rows."""

import math
from typing import Any

import numpy as np

from knnlab._fast.distances import BITS, MISMATCHES, PAIRS, WeightedMetric
from knnlab._fast.jit import inline, kernel
from knnlab._fast.lanes import (
    LANES,
    item,
    largest_lane,
    load,
    load_column,
    local,
    put,
    repeated,
    store,
    to_float32,
)
from knnlab._fast.layout import (
    CATEGORIES,
    GROUPS,
    SIZES,
    SPAN,
    TINY,
    Extent,
    Points,
    Prefilter,
    SearchPlan,
    clip_for,
    lines_for,
)
from knnlab._fast.packed import add_pair_products, append_sign, as_floats, as_pairs

_LENGTH = 32700.0  # of a span in its own units, so that 32 bits hold any dot product
_STAGE = (SPAN + 1) * LANES


@inline
def _stage(
    metric: WeightedMetric,
    prefilter: Prefilter,
    points: Points,
    tile: int,
    numbers: np.ndarray,
    columns: np.ndarray,
    staged: np.ndarray,
) -> Any:
    """Put some columns of the points `numbers`, centred and weighted, in float32. Returns sizes."""
    clip, sizes = clip_for(prefilter.formula), repeated(np.float32(0))
    top = (tile - points.first_tile) * points.seen.shape[1]
    for i in range(len(columns)):
        f = item(columns, i)
        # Equal values must stay equal on both sides, which a weight's rounding could upset.
        weight = 1.0 if prefilter.formula == MISMATCHES else item(metric.weights, f)
        if len(points.unweighted):
            xs = load(points.unweighted, (top + f) * LANES) * weight
        else:
            centred = load_column(points.seen, numbers, f) - item(prefilter.centre, f)
            xs = max(min(to_float32(centred * weight), clip), -clip)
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
def quantise(metric: WeightedMetric, plan: SearchPlan, first: int, last: int) -> Extent:
    """Fill the tiles from `first` to `last`."""
    prefilter, rows, queries, tiles, _ = plan
    numbers, staged = local(np.intp, LANES), local(np.float32, _STAGE)
    largest = moved = 0.0
    for tile in range(first, last):
        points = queries if 0 < queries.first_tile <= tile else rows
        _, seen, groups, order, first_tile, _ = points
        top = tile * tiles.shape[1] * LANES
        for lane in range(LANES):  # The last point is repeated to fill its tile.
            number = item(order, min((tile - first_tile) * LANES + lane, len(order) - 1))
            put(numbers, lane, number)
            put(tiles, top + GROUPS * LANES + lane, item(groups, number) if len(groups) else -1)
        for i in range(len(metric.coded)):
            categories = load_column(seen, numbers, item(metric.coded, i))
            store(tiles, top + (CATEGORIES + i) * LANES, to_float32(categories))

        sizes = errors = repeated(np.float32(0))
        for start in range(0, len(prefilter.columns), SPAN):
            columns = prefilter.columns[start : start + SPAN]
            count = len(columns)
            squares = _stage(metric, prefilter, points, tile, numbers, columns, staged)
            at = (
                top + (CATEGORIES + len(metric.coded) + lines_for(prefilter.formula, start)) * LANES
            )
            if prefilter.formula == PAIRS:
                squares, rounding = _as_pairs(staged, count, squares, tiles, at)
                errors = errors + rounding
            elif prefilter.formula == BITS:
                _as_bits(staged, count, tiles, at)
            else:
                for i in range(count):
                    store(tiles, at + i * LANES, load(staged, i * LANES))
            sizes = sizes + squares
        store(tiles, top + SIZES * LANES, sizes)
        largest = max(largest, largest_lane(sizes))
        moved = max(moved, largest_lane(errors / (sizes + TINY * TINY)))
    return largest, moved
