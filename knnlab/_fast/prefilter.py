"""The prefilter: a quick estimate of the distances between a tile of queries and a run of rows.

The tile meets four rows at a time, entirely in registers. PAIRS takes |x|² + |q|² − 2·x·q for
squares, which needs half the instructions; that loses digits, but error_bounds.py allows for it.
"""

from typing import Any

import numpy as np

from knnlab._fast.distances import (
    ABSOLUTES,
    BITS,
    CUBES,
    LARGEST,
    MISMATCHES,
    PAIRS,
    SQUARES,
    WeightedMetric,
    accumulate,
    columns_that_differ,
)
from knnlab._fast.jit import inline
from knnlab._fast.lanes import LANES, if_equal, item, load, repeated, store
from knnlab._fast.layout import CATEGORIES, GROUPS, SIZES, SPAN, lines_for
from knnlab._fast.packed import add_differing_bits, add_pair_products, as_floats

BATCH = 4  # rows


@inline
def _top(place: int, height: int) -> int:
    """Where a point's first line stands among tiles of the given height."""
    return (place & -LANES) * height + (place & LANES - 1)


@inline
def _step(formula: int, sums: Any, queries: Any, value: float) -> Any:
    if formula == PAIRS:
        return add_pair_products(sums, queries, value)
    if formula == BITS:
        return add_differing_bits(sums, queries, value)
    return accumulate(formula, 0.0, sums, queries - value)


@inline
def _join(formula: int, before: Any, sums: Any) -> Any:
    return max(before, sums) if formula == LARGEST else before + sums


@inline
def _fill(
    formula: int,
    tiles: np.ndarray,
    lines: tuple[int, int],
    query: int,
    run: tuple[int, int],
    out: np.ndarray,
) -> None:
    """`lines` bounds those that hold the columns, and `query` is the top of the queries' tile."""
    begin, end = run
    step = lines_for(PAIRS, SPAN)  # So few lines stay in the cache, and their sums err little.
    for start in range(lines[0], max(lines[1], lines[0] + 1), step):
        first_span, stop = start == lines[0], min(start + step, lines[1])
        for place in range(begin, end, BATCH):
            row = _top(place, tiles.shape[1])
            a = b = c = d = repeated(np.float32(0))
            for at in range((start + (formula == PAIRS)) * LANES, stop * LANES, LANES):
                queries = load(tiles, query + at)
                a = _step(formula, a, queries, item(tiles, row + at))
                b = _step(formula, b, queries, item(tiles, row + at + 1))
                c = _step(formula, c, queries, item(tiles, row + at + 2))
                d = _step(formula, d, queries, item(tiles, row + at + 3))
            spot, units = (place - begin) * LANES, start * LANES
            _keep(formula, tiles, query, row, units, first_span, a, out, spot)
            _keep(formula, tiles, query, row + 1, units, first_span, b, out, spot + LANES)
            _keep(formula, tiles, query, row + 2, units, first_span, c, out, spot + 2 * LANES)
            _keep(formula, tiles, query, row + 3, units, first_span, d, out, spot + 3 * LANES)


@inline
def _keep(
    formula: int,
    tiles: np.ndarray,
    query: int,
    row: int,
    units: int,
    first_span: bool,
    sums: Any,
    out: np.ndarray,
    spot: int,
) -> None:
    """Add one row's sums over a span to those at its `spot`."""
    if formula >= PAIRS:
        sums = as_floats(sums)
    if formula == PAIRS:
        sums = sums * item(tiles, row + units) * (-2 * load(tiles, query + units))
    if not first_span:
        sums = _join(formula, load(out, spot), sums)
    elif formula == PAIRS:
        sums = sums + (load(tiles, query + SIZES * LANES) + item(tiles, row + SIZES * LANES))
    store(out, spot, sums)


@inline
def estimate(
    formula: int,
    width: int,
    metric: WeightedMetric,
    tiles: np.ndarray,
    tile: int,
    run: tuple[int, int],
    out: np.ndarray,
) -> None:
    """Fill `out` (rows, LANES) for the queries of a `tile` and a `run` of rows.

    The rows of a query's own group get infinity, and so do those that fill up the last BATCH.
    """
    begin, end = run
    height, first_line = tiles.shape[1], CATEGORIES + len(metric.coded)
    query, lines = tile * height * LANES, (first_line, first_line + lines_for(formula, width))
    # Each of these is compiled for its constant formula.
    if formula == PAIRS:
        _fill(PAIRS, tiles, lines, query, run, out)
    elif formula == SQUARES:
        _fill(SQUARES, tiles, lines, query, run, out)
    elif formula == CUBES:
        _fill(CUBES, tiles, lines, query, run, out)
    elif formula == ABSOLUTES:
        _fill(ABSOLUTES, tiles, lines, query, run, out)
    elif formula == LARGEST:
        _fill(LARGEST, tiles, lines, query, run, out)
    elif formula == MISMATCHES:
        _fill(MISMATCHES, tiles, lines, query, run, out)
    else:
        _fill(BITS, tiles, lines, query, run, out)

    plain = SQUARES if formula == PAIRS else formula
    for i in range(len(metric.coded)):
        line = (CATEGORIES + i) * LANES
        categories, weight = load(tiles, query + line), item(metric.coded_weights, i)
        one = accumulate(plain, 0.0, 0.0, weight)
        gaps = if_equal(columns_that_differ(categories), 1, one, _join(plain, one, one))
        for place in range(begin, end):
            spot = (place - begin) * LANES
            differing = if_equal(categories, item(tiles, _top(place, height) + line), 0.0, gaps)
            store(out, spot, _join(plain, load(out, spot), differing))
    if item(tiles, query + GROUPS * LANES) >= 0:
        groups = load(tiles, query + GROUPS * LANES)
        for first in range(begin, end, LANES):
            theirs = first * height + GROUPS * LANES
            for i in range(min(LANES, end - first)):
                spot, group = (first - begin + i) * LANES, item(tiles, theirs + i)
                store(out, spot, load(out, spot) + if_equal(groups, group, np.inf, 0.0))
    for place in range(end, end + BATCH - 1):
        store(out, (place - begin) * LANES, repeated(np.float32(np.inf)))
