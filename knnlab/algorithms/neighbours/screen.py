"""The float32 screen: a quick estimate of every total, and how far it can be trusted.

The screen only rules rows out, and only where rounding cannot explain the gap. A tile of rows
meets a batch of queries entirely in registers. PRODUCTS takes |x|² + |q|² − 2·x·q for squares,
which needs half the instructions; that loses digits, but `margin` allows for it.
"""

from typing import Any, NamedTuple

import numpy as np

from knnlab.algorithms.compiled.jit import inline, subroutine
from knnlab.algorithms.compiled.lanes import (
    LANES,
    first_set,
    if_equal,
    item,
    load,
    repeated,
    store,
)
from knnlab.algorithms.compiled.packed import add_differing_bits, add_pair_products, as_floats
from knnlab.algorithms.neighbours.distances import Ruler, accumulate, columns_that_differ
from knnlab.algorithms.neighbours.metrics import (
    ABSOLUTES,
    BITS,
    LARGEST,
    MISMATCHES,
    PAIRS,
    POWERS,
    PRODUCTS,
    SQUARES,
)

STEP = 2 * LANES  # points are padded to a multiple of this
_BATCH = 4  # queries that meet a tile of rows at once
_SPAN = 128  # columns summed at a time: their tiles fit the fastest cache, and the sum errs less
NO_LIMIT = 3e38  # above every estimate, but for the infinite ones of rows that may not vote


class Screen(NamedTuple):
    formula: int
    width: int  # of a tile, without the columns of categories that end it
    dimensions: int  # of the rows that the tiles stand for
    sharp: bool  # whether estimates are close to the totals, and not just never above them
    largest: float  # of the rows' sizes
    noise: float  # an error that does not shrink with the values
    unit: float  # the step between the whole numbers of PAIRS, and else 1
    blur: float  # for PAIRS: how much rounding to them can change a distance
    masks: np.ndarray  # for BITS: the bits of each column that count


class Points(NamedTuple):
    """Rows or queries in the screen's order. Point i is lane i % LANES of tile i // LANES."""

    tiles: np.ndarray  # (tiles, columns, LANES), centred
    sizes: np.ndarray  # squared length, or else the sum of absolute values; infinite for padding
    groups: np.ndarray


class Job(NamedTuple):
    first: int  # the start of a tile of queries
    wanted: int  # a bit for each of them that is to be screened
    begin: int  # of the rows
    end: int


@inline
def measure_tile(formula: int, tiles: np.ndarray, tile: int, width: int, sizes: np.ndarray) -> None:
    squares = formula in (SQUARES, PRODUCTS)
    store(sizes, tile * LANES, repeated(np.float32(0)))
    for start in range(0, width, _SPAN):
        totals = repeated(np.float32(0))
        for f in range(start, min(start + _SPAN, width)):
            xs = load(tiles, (tile * tiles.shape[1] + f) * LANES)
            totals = accumulate(SQUARES if squares else ABSOLUTES, 0.0, totals, xs)
        store(sizes, tile * LANES, load(sizes, tile * LANES) + totals)


@inline
def margin(screen: Screen, ruler: Ruler, total: float, size: float) -> float:
    """How far an estimate can be from a `total`, for a query q of the given `size`.

    Summing n terms in float32 errs by at most (n + 16) 2⁻²⁴ of their magnitudes, to first order.
    For products those come to (|x| + |q|)², and for absolute values to |x| + |q|. `reach` bounds
    both, by the triangle inequality or by the largest row. Narrowing the points can also `blur` a
    Euclidean distance.
    """
    if screen.formula == BITS:
        return 0.0
    terms = min(screen.width, _SPAN) + 2 * (screen.width // _SPAN + len(ruler.coded))
    error = (terms + 16) * 2.0**-24
    reach = min(8 * size + 2 * total, max(2 * size + 2 * screen.largest, total))
    blur = screen.blur
    if screen.formula == SQUARES:
        reach, blur = total, 2.0**-21 * np.sqrt(size)
    rounding = error * (1 + 8 * error) * reach + screen.noise
    if blur == 0:
        return rounding
    return rounding + 2 * blur * (np.sqrt(abs(total) + rounding) + blur)


@inline
def limit_for(screen: Screen, ruler: Ruler, total: float, size: float) -> float:
    """The largest estimate that a row can have if its total is at most `total`."""
    if ruler.formula == POWERS and screen.formula != BITS:
        stretch = max(1.0, float(screen.dimensions) ** (1 - 2 / ruler.p))
        total = (total + 1e-300) ** (2 / ruler.p) * stretch  # no less than the sum of squares
    return min(total + margin(screen, ruler, total, size), NO_LIMIT)


@inline
def _step(formula: int, totals: Any, xs: Any, value: float, mask: float) -> Any:
    if formula == PRODUCTS:
        return totals + xs * value
    if formula == PAIRS:
        return add_pair_products(totals, xs, value)
    if formula == BITS:
        return add_differing_bits(totals, xs, value, mask)
    return accumulate(formula, 0.0, totals, xs - value)


@inline
def _add(formula: int, factor: float, out: np.ndarray, at: int, totals: Any) -> None:
    if formula >= PAIRS:
        totals = as_floats(totals)
    before = load(out, at)
    if formula == LARGEST:  # Adding 0 avoids a masked store, which is slow on some processors.
        store(out, at, max(before, totals) + 0.0)
    else:
        store(out, at, before + factor * totals)


@inline
def _add_columns(
    formula: int, screen: Screen, rows: np.ndarray, queries: np.ndarray, job: Job, out: np.ndarray
) -> None:
    first, wanted, begin, end = job
    columns, length = rows.shape[1], out.shape[1]
    factor = -2 * screen.unit * screen.unit if formula in (PRODUCTS, PAIRS) else 1.0
    for start in range(0, screen.width, _SPAN):
        stop = min(start + _SPAN, screen.width)
        for at in range(begin, end, LANES):
            for lane in range(0, LANES, _BATCH):
                if wanted >> lane & (2**_BATCH - 1):
                    a = b = c = d = repeated(np.float32(0))
                    for f in range(start, stop):
                        xs, mask = (
                            load(rows, at * columns + f * LANES),
                            item(screen.masks, f if formula == BITS else 0),
                        )
                        values = first * columns + f * LANES + lane
                        a = _step(formula, a, xs, item(queries, values), mask)
                        b = _step(formula, b, xs, item(queries, values + 1), mask)
                        c = _step(formula, c, xs, item(queries, values + 2), mask)
                        d = _step(formula, d, xs, item(queries, values + 3), mask)
                    place = lane * length + at - begin
                    _add(formula, factor, out, place, a)
                    _add(formula, factor, out, place + length, b)
                    _add(formula, factor, out, place + 2 * length, c)
                    _add(formula, factor, out, place + 3 * length, d)


@subroutine
def estimate(
    screen: Screen, ruler: Ruler, rows: Points, queries: Points, job: Job, out: np.ndarray
) -> None:
    """Fill `out` (LANES, rows). Padding, and the rows of a query's own group, get infinity."""
    formula, columns = screen.formula, rows.tiles.shape[1]
    first, wanted, begin, end = job
    products = formula in (PRODUCTS, PAIRS)
    while wanted:
        lane = first_set(wanted)
        wanted &= wanted - 1
        start = lane * out.shape[1] - begin
        size, group = item(queries.sizes, first + lane), item(queries.groups, first + lane)
        for at in range(begin, end, LANES):
            sizes = load(rows.sizes, at)
            totals = sizes + size if products else if_equal(sizes, np.inf, np.inf, 0.0)
            if group >= 0:
                totals = if_equal(load(rows.groups, at), group, np.inf, totals)
            store(out, start + at, totals)
        for i in range(len(ruler.coded)):
            f = (columns - len(ruler.coded) + i) * LANES
            category = item(queries.tiles, first * columns + f + lane)
            gap = 0.0
            for _ in range(columns_that_differ(category)):
                gap = accumulate(formula, 0.0, gap, item(ruler.coded_weights, i))
            for at in range(begin, end, LANES):
                gaps = if_equal(load(rows.tiles, at * columns + f), category, 0.0, gap)
                _add(LARGEST if formula == LARGEST else ABSOLUTES, 1.0, out, start + at, gaps)

    # Each of these is compiled for its constant formula.
    if formula == SQUARES:
        _add_columns(SQUARES, screen, rows.tiles, queries.tiles, job, out)
    elif formula == PRODUCTS:
        _add_columns(PRODUCTS, screen, rows.tiles, queries.tiles, job, out)
    elif formula == PAIRS:
        _add_columns(PAIRS, screen, rows.tiles, queries.tiles, job, out)
    elif formula == ABSOLUTES:
        _add_columns(ABSOLUTES, screen, rows.tiles, queries.tiles, job, out)
    elif formula == LARGEST:
        _add_columns(LARGEST, screen, rows.tiles, queries.tiles, job, out)
    elif formula == MISMATCHES:
        _add_columns(MISMATCHES, screen, rows.tiles, queries.tiles, job, out)
    else:
        _add_columns(BITS, screen, rows.tiles, queries.tiles, job, out)
