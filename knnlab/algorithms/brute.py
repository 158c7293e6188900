"""Exact brute-force neighbour search, a chunk of rows at a time.

A float32 *screen* measures every pair, 16 rows to an instruction. It only rules rows out, and
only where rounding cannot explain the gap (see `_screen_limit`). The few rows left are measured
in float64, and those totals alone decide the ranking.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from knnlab.algorithms.distances import accumulate, total_between
from knnlab.algorithms.jit import inline, kernel
from knnlab.algorithms.lanes import (
    EVERY_LANE,
    LANES,
    above,
    at_most,
    count_set,
    first_set,
    if_equal,
    item,
    load,
    store,
)
from knnlab.algorithms.metrics import MISMATCHES, POWERS, SQUARES, Metric
from knnlab.algorithms.parallel import blocks, each
from knnlab.algorithms.tiles import aligned, round_up

_TILE = 2 * LANES  # rows screened at once
_TEAM = 4  # queries screened at once
_NO_ROW = np.iinfo(np.intp).max


@kernel
def _narrow(rows: np.ndarray, centre: np.ndarray, tiles: np.ndarray) -> None:
    """Fill `tiles` (tiles, features, rows in a tile) with `rows - centre`, padded with infinity."""
    count, width = rows.shape
    size = tiles.shape[2]
    for tile in range(tiles.shape[0]):
        for f in range(width):
            for lane in range(size):
                row = tile * size + lane
                value = item(rows, row * width + f) - centre[f] if row < count else np.inf
                tiles[tile, f, lane] = value


@inline
def _screen_limit(fold: int, p: float, total: float, size: float, width: int) -> float:
    """The most that the screen can show for a row whose exact total is at most `total`.

    `size` is the centred query's Manhattan length. Narrowing moves a value by at most 2⁻²⁴ of
    itself, so by the triangle inequality a distance d grows by at most 2⁻²⁴ (2 size + d). Summing
    in float32 adds at most (width + 3) 2⁻²⁴ of the sum. The margins here are twice that.
    """
    if size > 1e30:
        return np.inf
    if fold == MISMATCHES:
        return total
    distance = total
    if fold == SQUARES:
        distance = np.sqrt(total)
    elif fold == POWERS:  # screened by Euclidean distance, which is at most this
        distance = (total + 1e-300) ** (1 / p) * max(1.0, float(width) ** (0.5 - 1 / p))
    limit = (distance + 2.4e-7 * size + 1e-18) * (1 + 1.2e-7 * (width + 6))
    if fold in (SQUARES, POWERS):
        limit *= limit
    return limit if limit < 1e37 else np.inf


@inline
def _step(fold: int, pair: Any, left: Any, right: Any, value: float) -> Any:
    return accumulate(fold, 0.0, pair[0], left - value), accumulate(
        fold, 0.0, pair[1], right - value
    )


@inline
def _start(groups: np.ndarray, row: int, group: float) -> Any:
    return (
        if_equal(load(groups, row), group, np.inf, 0.0),
        if_equal(load(groups, row + LANES), group, np.inf, 0.0),
    )


@inline
def _keep(pair: Any, shown: np.ndarray, at: int, lows: np.ndarray, low_at: int) -> None:
    for half in range(2):
        store(shown, at + half * LANES, pair[half])
        store(lows, low_at + half * LANES, min(load(lows, low_at + half * LANES), pair[half]))


@inline
def _kth_low(lows: np.ndarray, member: int, k: int) -> float:
    """The k-th smallest of a query's lows: at least k rows show no more than this."""
    count = lows.shape[1]
    kth = np.inf
    for i in range(member * count, (member + 1) * count):
        low, rank = item(lows, i), 0
        for at in range(member * count, (member + 1) * count, LANES):
            rank += count_set(at_most(load(lows, at), low))
        kth = min(kth, low if rank >= k else np.inf)
    return kth


@inline
def _insert(found: np.ndarray, totals: np.ndarray, query: int, row: int, total: float) -> None:
    """Keep a query's best rows in order. Equal totals: the earlier row comes first."""
    k = found.shape[1]
    place = k
    while place > 0:
        rival, rival_row = item(totals, query * k + place - 1), item(found, query * k + place - 1)
        if rival < total or (rival == total and rival_row < row):
            break
        if place < k:
            totals[query, place], found[query, place] = rival, rival_row
        place -= 1
    if place < k:
        totals[query, place], found[query, place] = total, row


@cache
def _searcher(fold: int) -> Callable[..., None]:
    rough = SQUARES if fold == POWERS else fold

    @kernel
    def search(
        p: float,
        rows: np.ndarray,
        tiles: np.ndarray,
        groups: np.ndarray,
        queries: np.ndarray,
        teams: np.ndarray,
        query_groups: np.ndarray,
        sizes: np.ndarray,
        shown: np.ndarray,
        lows: np.ndarray,
        found: np.ndarray,
        totals: np.ndarray,
    ) -> None:
        count, width = rows.shape
        k, chunk, spread = found.shape[1], shown.shape[1], lows.shape[1]
        for begin in range(0, count, chunk):
            length = min(chunk, count - begin)
            for first in range(0, len(queries), _TEAM):
                # Screen the chunk. Each low is the least of every `spread`-th value shown.
                for at in range(0, lows.size, LANES):
                    store(lows, at, if_equal(load(lows, at), 0.0, np.inf, np.inf))
                low_at = 0
                for at in range(0, length, _TILE):
                    row = begin + at
                    a = _start(groups, row, item(query_groups, first))
                    b = _start(groups, row, item(query_groups, first + 1))
                    c = _start(groups, row, item(query_groups, first + 2))
                    d = _start(groups, row, item(query_groups, first + 3))
                    for f in range(width):
                        left = load(tiles, row * width + f * _TILE)
                        right = load(tiles, row * width + f * _TILE + LANES)
                        values = first * width + f * _TEAM
                        a = _step(rough, a, left, right, item(teams, values))
                        b = _step(rough, b, left, right, item(teams, values + 1))
                        c = _step(rough, c, left, right, item(teams, values + 2))
                        d = _step(rough, d, left, right, item(teams, values + 3))
                    _keep(a, shown, at, lows, low_at)
                    _keep(b, shown, chunk + at, lows, spread + low_at)
                    _keep(c, shown, 2 * chunk + at, lows, 2 * spread + low_at)
                    _keep(d, shown, 3 * chunk + at, lows, 3 * spread + low_at)
                    low_at = low_at + _TILE if low_at + _TILE < spread else 0

                # Measure exactly the rows that show a value in (done, limit]. Until k rows are
                # known the limit is a guess, and a second pass takes what the guess left out.
                for member in range(min(_TEAM, len(queries) - first)):
                    query, done = first + member, -1.0
                    limit = _screen_limit(fold, p, totals[query, k - 1], sizes[query], width)
                    if begin == 0:
                        limit = _kth_low(lows, member, k) * 1.001
                    while limit > done:
                        passing = 0
                        for at in range(member * spread, (member + 1) * spread, LANES):
                            passing |= at_most(load(lows, at), limit)
                        for at in range(0, length if passing else 0, LANES):
                            values = load(shown, member * chunk + at)
                            bits = EVERY_LANE ^ above(values, limit)
                            if bits:
                                bits &= ~at_most(values, done)
                            while bits:
                                row = begin + at + first_set(bits)
                                bits &= bits - 1
                                if row < count and item(groups, row) != item(query_groups, query):
                                    total = total_between(fold, p, rows, row, queries, query)
                                    _insert(found, totals, query, row, total)
                        done = limit
                        limit = _screen_limit(fold, p, totals[query, k - 1], sizes[query], width)

    return search


def _narrowed(rows: np.ndarray, centre: np.ndarray, size: int) -> np.ndarray:
    tiles = aligned((round_up(len(rows), size) // size, rows.shape[1], size), np.float32)
    _narrow(rows, centre, tiles)
    return tiles


def _padded(groups: np.ndarray | None, count: int, size: int, fill: int) -> np.ndarray:
    padded = np.full(round_up(count, size), fill, np.float32)
    if groups is not None:
        padded[:count] = groups
    return padded


def search(
    metric: Metric,
    rows: np.ndarray,
    queries: np.ndarray,
    k: int,
    groups: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Indices and totals, both (queries, k), of each query's nearest rows.

    With `groups`, the queries are the rows themselves, and none finds a row of its own group.
    """
    count, width = rows.shape
    centre = rows[count // 2]
    tiles, row_groups = _narrowed(rows, centre, _TILE), _padded(groups, count, _TILE, -1)
    found = np.full((len(queries), k), _NO_ROW)
    totals = np.full((len(queries), k), np.inf)
    spread = round_up(3 * k, _TILE)
    # A chunk's tiles fit the processor's second-level cache.
    chunk = round_up(min(count, max(min(2**17 // width, 4096), 256, 2 * spread)), _TILE)

    def search_block(block: slice) -> None:
        part = queries[block]
        _searcher(metric.fold)(
            metric.p,
            rows,
            tiles,
            row_groups,
            part,
            _narrowed(part, centre, _TEAM),
            _padded(None if groups is None else groups[block], len(part), _TEAM, -2),
            np.abs(part - centre).sum(axis=1),
            aligned((_TEAM, chunk), np.float32),
            aligned((_TEAM, spread), np.float32),
            found[block],
            totals[block],
        )

    each(search_block, blocks(len(queries), count * width / 2 + k * k, least=16))
    return found, totals
