"""The float32 screen: a quick estimate of every total, and how far it can be trusted.

The screen only rules rows out, and only where rounding cannot explain the gap. Two tiles of rows
meet a batch of queries entirely in registers. For squares it takes |x|² + |q|² − 2·x·q, which
needs half the instructions; that loses digits, but `margin` allows for it.
"""

from typing import Any, NamedTuple

import numpy as np

from knnlab.algorithms.compiled.jit import inline, subroutine
from knnlab.algorithms.compiled.lanes import (
    LANES,
    differing_bits,
    if_equal,
    item,
    load,
    repeated,
    store,
)
from knnlab.algorithms.neighbours.distances import Ruler, accumulate, columns_that_differ
from knnlab.algorithms.neighbours.metrics import (
    ABSOLUTES,
    BITS,
    LARGEST,
    MISMATCHES,
    POWERS,
    SQUARES,
)

STEP, BATCH = 2 * LANES, 4  # the rows and the queries that meet at once
NO_LIMIT = 3e38  # above every estimate, but for the infinite ones of rows that may not vote


class Screen(NamedTuple):
    formula: int
    width: int  # of a tile, without the columns of categories that end it
    dimensions: int  # of the rows that the tiles stand for
    sharp: bool  # whether estimates are close to the totals, and not just never above them
    largest: float  # of the rows' sizes
    noise: float  # an error that does not shrink with the values
    masks: np.ndarray  # for BITS: the bits of each column that count


class Points(NamedTuple):
    """Rows or queries in the screen's order. Point i is lane i % LANES of tile i // LANES."""

    tiles: np.ndarray  # (tiles, columns, LANES), centred
    sizes: np.ndarray  # each point's total from the centre; infinite for padding
    groups: np.ndarray


@inline
def margin(screen: Screen, ruler: Ruler, total: float, size: float) -> float:
    """How far an estimate can be from a `total`, for a query q of the given `size`.

    Narrowing and summing n terms in float32 errs by at most (n + 16) 2⁻²⁴ of their magnitudes, to
    first order. For squares those come to (|x| + |q|)², and else to |x| + |q|. `reach` bounds both,
    by the triangle inequality or by the largest row.
    """
    if screen.formula == BITS:
        return 0.0
    error = (screen.width + 2 * len(ruler.coded) + 16) * 2.0**-24
    reach = min(8 * size + 2 * total, max(2 * size + 2 * screen.largest, total))
    return error * (1 + 8 * error) * reach + screen.noise


@inline
def limit_for(screen: Screen, ruler: Ruler, total: float, size: float) -> float:
    """The largest estimate that a row can have if its total is at most `total`."""
    if ruler.formula == POWERS and screen.formula == SQUARES:
        stretch = max(1.0, float(screen.dimensions) ** (1 - 2 / ruler.p))
        total = (total + 1e-300) ** (2 / ruler.p) * stretch  # no less than the sum of squares
    return min(total + margin(screen, ruler, total, size), NO_LIMIT)


@inline
def _step(formula: int, pair: Any, left: Any, right: Any, value: float, mask: float) -> Any:
    if formula == SQUARES:
        return pair[0] + left * value, pair[1] + right * value
    if formula == BITS:
        return (
            pair[0] + differing_bits(left, value, mask),
            pair[1] + differing_bits(right, value, mask),
        )
    return (
        accumulate(formula, 0.0, pair[0], left - value),
        accumulate(formula, 0.0, pair[1], right - value),
    )


@inline
def _sum_steps(
    formula: int,
    screen: Screen,
    rows: np.ndarray,
    queries: np.ndarray,
    first: int,
    span: Any,
    out: np.ndarray,
) -> None:
    columns, (begin, end) = rows.shape[1], span
    batch = (first - first % LANES) * columns + first % LANES
    for at in range(begin, end, STEP):
        zero = repeated(np.float32(0))
        a = b = c = d = (zero, zero)
        for f in range(screen.width):
            left = load(rows, at * columns + f * LANES)
            right = load(rows, (at + LANES) * columns + f * LANES)
            values, mask = batch + f * LANES, item(screen.masks, f if formula == BITS else 0)
            a = _step(formula, a, left, right, item(queries, values), mask)
            b = _step(formula, b, left, right, item(queries, values + 1), mask)
            c = _step(formula, c, left, right, item(queries, values + 2), mask)
            d = _step(formula, d, left, right, item(queries, values + 3), mask)
        for member, pair in enumerate((a, b, c, d)):
            store(out, member * out.shape[1] + at - begin, pair[0])
            store(out, member * out.shape[1] + at - begin + LANES, pair[1])


@subroutine
def estimate(
    screen: Screen,
    ruler: Ruler,
    rows: Points,
    queries: Points,
    first: int,
    span: Any,
    out: np.ndarray,
) -> None:
    """Fill `out` (BATCH, rows) for the queries from `first` and the rows in `span` (begin, end).

    Padding, and a row of the query's own group, get infinity.
    """
    formula, (begin, end) = screen.formula, span
    # Each call is compiled for its constant formula.
    if formula == SQUARES:
        _sum_steps(SQUARES, screen, rows.tiles, queries.tiles, first, span, out)
    elif formula == ABSOLUTES:
        _sum_steps(ABSOLUTES, screen, rows.tiles, queries.tiles, first, span, out)
    elif formula == LARGEST:
        _sum_steps(LARGEST, screen, rows.tiles, queries.tiles, first, span, out)
    elif formula == MISMATCHES:
        _sum_steps(MISMATCHES, screen, rows.tiles, queries.tiles, first, span, out)
    else:
        _sum_steps(BITS, screen, rows.tiles, queries.tiles, first, span, out)

    columns = rows.tiles.shape[1]
    for query in range(first, first + BATCH):
        start = (query - first) * out.shape[1] - begin
        size, group = item(queries.sizes, query), item(queries.groups, query)
        for at in range(begin, end, LANES):
            totals, sizes = load(out, start + at), load(rows.sizes, at)
            if formula == SQUARES:
                totals = sizes + size - 2.0 * totals
            totals = if_equal(sizes, np.inf, np.inf, totals)
            store(out, start + at, if_equal(load(rows.groups, at), group, np.inf, totals))
        for i in range(len(ruler.coded)):
            f = columns - len(ruler.coded) + i
            category = queries.tiles[query // LANES, f, query % LANES]
            for _ in range(columns_that_differ(category)):
                for at in range(begin, end, LANES):
                    categories = load(rows.tiles, at * columns + f * LANES)
                    gaps = if_equal(categories, category, 0.0, item(ruler.coded_weights, i))
                    store(out, start + at, accumulate(formula, 0.0, load(out, start + at), gaps))
