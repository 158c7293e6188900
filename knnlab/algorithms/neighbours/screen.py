"""The float32 screen of brute-force search: a rough total for every pair, and how far to trust it.

Rows lie in tiles (features, TILE) and queries in batches (features, BATCH), both centred. A tile
meets a batch entirely in registers. For squares the screen shows |x|² − 2·x·q, which takes half
the instructions; that loses digits, but `limit_for` allows for it.
"""

from typing import Any, NamedTuple

import numpy as np

from knnlab.algorithms.compiled.jit import inline
from knnlab.algorithms.compiled.lanes import (
    EVERY_LANE,
    LANES,
    above,
    at_most,
    count_set,
    if_equal,
    item,
    load,
    repeated,
    store,
)
from knnlab.algorithms.compiled.tiles import aligned
from knnlab.algorithms.neighbours.distances import accumulate
from knnlab.algorithms.neighbours.metrics import ABSOLUTES, MISMATCHES, POWERS, SQUARES

TILE, BATCH = 2 * LANES, 4


class Screen(NamedTuple):
    """Scratch space for a block of queries and a chunk of rows."""

    batches: np.ndarray
    sizes: np.ndarray  # of the centred queries
    tiles: np.ndarray
    starts: np.ndarray  # what each row's value starts from
    estimates: np.ndarray  # (BATCH, chunk)
    minima: np.ndarray  # (BATCH, spread): each is the least of a part of the estimates


def new_screen(queries: int, chunk: int, width: int, spread: int) -> Screen:
    shapes = (chunk * width,), (chunk,), (BATCH, chunk), (BATCH, spread)
    batches = np.zeros((queries + BATCH) * width, np.float32)
    return Screen(batches, np.empty(queries), *(aligned(shape, np.float32) for shape in shapes))


def rough_formula(formula: int) -> int:
    return SQUARES if formula == POWERS else formula


@inline
def _narrow(
    rough: int,
    rows: np.ndarray,
    row: int,
    width: int,
    centre: np.ndarray,
    factor: float,
    size: int,
    out: np.ndarray,
) -> float:
    """Put a centred row, times `factor`, in its group of `size`. Returns how large it is."""
    lane, total = row % size, 0.0
    for f in range(width):
        value = item(rows, row * width + f) - item(centre, f)
        out[np.uint64((row - lane) * width + f * size + lane)] = factor * value
        total = accumulate(SQUARES if rough == SQUARES else ABSOLUTES, 0.0, total, value)
    return total


@inline
def set_queries(
    rough: int, screen: Screen, queries: np.ndarray, width: int, centre: np.ndarray
) -> None:
    factor = -2.0 if rough == SQUARES else 1.0
    for query in range(len(screen.sizes)):
        screen.sizes[query] = _narrow(
            rough, queries, query, width, centre, factor, BATCH, screen.batches
        )


@inline
def set_rows(
    rough: int, screen: Screen, rows: np.ndarray, count: int, width: int, centre: np.ndarray
) -> None:
    """Rows past `count` fill up the last tile, and start from infinity."""
    for row in range(count + -count % TILE):
        size = _narrow(rough, rows, row, width, centre, 1.0, TILE, screen.tiles)
        screen.starts[row] = np.inf if row >= count else size if rough == SQUARES else 0.0


@inline
def limit_for(formula: int, p: float, total: float, size: float, width: int) -> float:
    """The most that the screen can show for a row x whose exact total is at most `total`.

    Narrowing and summing in float32 err by at most (width + 4) 2⁻²⁴ of the terms' magnitudes. With
    d the distance, those come to at most (2|q| + d)² ≤ 8 size + 2 total for squares, and else to
    2 size + total, by the triangle inequality. The margin here is over twice that.
    """
    if size > 1e30:
        return np.inf
    if formula == MISMATCHES:  # values that are equal stay equal
        return total
    if formula == POWERS:  # the squared Euclidean distance is at most this
        total = (total + 1e-300) ** (2 / p) * max(1.0, float(width) ** (1 - 2 / p))
    limit = total + 1.2e-7 * (width + 6) * (8 * size + 2 * total) + 1e-35
    if limit > 1e30:
        return np.inf
    return limit - size if formula in (SQUARES, POWERS) else limit


@inline
def guess_limit(rough: int, screen: Screen, query: int, k: int, width: int) -> float:
    """A limit from the k-th minimum. k rows pass it, and nearly always the k nearest do."""
    minima, size = screen.minima, screen.sizes[query]
    begin = query % BATCH * minima.shape[1]
    kth = np.float32(np.inf)
    for i in range(begin, begin + minima.shape[1]):
        low, rank = item(minima, i), 0
        for at in range(begin, begin + minima.shape[1], LANES):
            rank += count_set(at_most(load(minima, at), low))
        candidate = low if rank >= k else np.float32(np.inf)
        kth = candidate if candidate < kth else kth
    offset = size if rough == SQUARES else 0.0
    total = limit_for(rough, 0.0, max(0.0, float(kth) + offset), size, width) + offset
    return limit_for(rough, 0.0, total, size, width)


@inline
def _barred(pair: Any, groups: np.ndarray, at: int, group: float) -> Any:
    return (
        if_equal(load(groups, at), group, np.inf, pair[0]),
        if_equal(load(groups, at + LANES), group, np.inf, pair[1]),
    )


@inline
def _step(rough: int, pair: Any, left: Any, right: Any, value: float) -> Any:
    if rough == SQUARES:
        return pair[0] + left * value, pair[1] + right * value
    return accumulate(rough, 0.0, pair[0], left - value), accumulate(
        rough, 0.0, pair[1], right - value
    )


@inline
def _keep(pair: Any, screen: Screen, member: int, at: int, min_at: int) -> None:
    at, min_at = member * screen.estimates.shape[1] + at, member * screen.minima.shape[1] + min_at
    store(screen.estimates, at, pair[0])
    store(screen.estimates, at + LANES, pair[1])
    # In this order, a NaN from overflow cannot hide its neighbour.
    store(screen.minima, min_at, min(min(load(screen.minima, min_at), pair[0]), pair[1]))


@inline
def estimate(rough: int, screen: Screen, first: int, length: int, width: int, groups: Any) -> None:
    """Screen the chunk for the batch that starts at query `first`.

    `groups` holds the chunk's groups and the queries'. A row of a query's group shows infinity.
    """
    row_groups, query_groups = groups
    batches, min_at = screen.batches, 0
    for at in range(0, screen.minima.size, LANES):
        store(screen.minima, at, repeated(np.float32(np.inf)))
    for at in range(0, length, TILE):
        a = b = c = d = (load(screen.starts, at), load(screen.starts, at + LANES))
        if item(row_groups, 0) >= 0:
            a = _barred(a, row_groups, at, item(query_groups, first))
            b = _barred(b, row_groups, at, item(query_groups, first + 1))
            c = _barred(c, row_groups, at, item(query_groups, first + 2))
            d = _barred(d, row_groups, at, item(query_groups, first + 3))
        for f in range(width):
            left = load(screen.tiles, at * width + f * TILE)
            right = load(screen.tiles, at * width + f * TILE + LANES)
            values = first * width + f * BATCH
            a = _step(rough, a, left, right, item(batches, values))
            b = _step(rough, b, left, right, item(batches, values + 1))
            c = _step(rough, c, left, right, item(batches, values + 2))
            d = _step(rough, d, left, right, item(batches, values + 3))
        _keep(a, screen, 0, at, min_at)
        _keep(b, screen, 1, at, min_at)
        _keep(c, screen, 2, at, min_at)
        _keep(d, screen, 3, at, min_at)
        min_at = min_at + LANES if min_at + LANES < screen.minima.shape[1] else 0


@inline
def between(
    screen: Screen, query: int, length: int, done: float, limit: float, hits: np.ndarray
) -> int:
    """List the lanes that show a value in (done, limit], each as its start · 2¹⁶ + its bits.

    `done` is NaN while nothing is. A NaN shown counts only in that first pass.
    """
    member, spread, count = query % BATCH, screen.minima.shape[1], 0
    for min_at in range(0, spread, LANES):
        if at_most(load(screen.minima, member * spread + min_at), limit):
            for tile in range(2 * min_at, length, 2 * spread):
                for at in (tile, tile + LANES):
                    values = load(screen.estimates, member * screen.estimates.shape[1] + at)
                    bits = EVERY_LANE ^ above(values, limit)
                    if done == done:
                        bits &= above(values, done)
                    hits[np.uint64(count)] = at << LANES | bits
                    count += bits != 0
    return count
