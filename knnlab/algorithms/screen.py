"""The float32 screen of brute-force search: rough totals for every pair, and how far to trust them.

Rows lie in tiles (features, TILE) and queries in teams (features, TEAM), both centred. A tile
meets a team entirely in registers.
"""

from typing import Any

import numpy as np

from knnlab.algorithms.distances import accumulate
from knnlab.algorithms.jit import inline
from knnlab.algorithms.lanes import LANES, at_most, count_set, if_equal, item, load, repeated, store
from knnlab.algorithms.metrics import MISMATCHES, POWERS, SQUARES

TILE, TEAM = 2 * LANES, 4


@inline
def narrow(
    rows: np.ndarray, count: int, width: int, centre: np.ndarray, size: int, out: np.ndarray
) -> None:
    """Lay flat `rows - centre` into groups (features, size) of float32, padded with infinity."""
    for first in range(0, count, size):
        for lane in range(size):
            for f in range(width):
                value = np.inf
                if first + lane < count:
                    value = item(rows, (first + lane) * width + f) - item(centre, f)
                out[np.uint64(first * width + f * size + lane)] = value


@inline
def limit_for(fold: int, p: float, total: float, size: float, width: int) -> float:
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
    if fold == SQUARES or fold == POWERS:  # noqa: SIM109  (`in` compiles to a loop)
        limit *= limit
    return limit if limit < 1e37 else np.inf


@inline
def _start(groups: np.ndarray, at: int, group: float) -> Any:
    return (
        if_equal(load(groups, at), group, np.inf, 0.0),
        if_equal(load(groups, at + LANES), group, np.inf, 0.0),
    )


@inline
def _step(fold: int, pair: Any, left: Any, right: Any, value: float) -> Any:
    rough = SQUARES if fold == POWERS else fold
    return accumulate(rough, 0.0, pair[0], left - value), accumulate(
        rough, 0.0, pair[1], right - value
    )


@inline
def _keep(pair: Any, shown: np.ndarray, at: int, lows: np.ndarray, low_at: int) -> None:
    store(shown, at, pair[0])
    store(shown, at + LANES, pair[1])
    store(lows, low_at, min(load(lows, low_at), min(pair[0], pair[1])))


@inline
def screen(
    fold: int,
    tiles: np.ndarray,
    groups: np.ndarray,
    begin: int,
    length: int,
    teams: np.ndarray,
    query_groups: np.ndarray,
    first: int,
    width: int,
    shown: np.ndarray,
    lows: np.ndarray,
) -> None:
    """Fill `shown` (TEAM, chunk) for the team at `first`; a row of its own group shows infinity.

    Each value also goes to one of its query's `lows` (TEAM, spread), which keeps the least.
    """
    chunk, spread, low_at = shown.shape[1], lows.shape[1], 0
    for at in range(0, TEAM * spread, LANES):
        store(lows, at, repeated(np.float32(np.inf)))
    for at in range(0, length, TILE):
        a = b = c = d = (repeated(np.float32(0)), repeated(np.float32(0)))
        if item(groups, 0) >= 0:
            a = _start(groups, begin + at, item(query_groups, first))
            b = _start(groups, begin + at, item(query_groups, first + 1))
            c = _start(groups, begin + at, item(query_groups, first + 2))
            d = _start(groups, begin + at, item(query_groups, first + 3))
        for f in range(width):
            left = load(tiles, at * width + f * TILE)
            right = load(tiles, at * width + f * TILE + LANES)
            values = first * width + f * TEAM
            a = _step(fold, a, left, right, item(teams, values))
            b = _step(fold, b, left, right, item(teams, values + 1))
            c = _step(fold, c, left, right, item(teams, values + 2))
            d = _step(fold, d, left, right, item(teams, values + 3))
        _keep(a, shown, at, lows, low_at)
        _keep(b, shown, chunk + at, lows, spread + low_at)
        _keep(c, shown, 2 * chunk + at, lows, 2 * spread + low_at)
        _keep(d, shown, 3 * chunk + at, lows, 3 * spread + low_at)
        low_at = low_at + LANES if low_at + LANES < spread else 0


@inline
def kth_low(lows: np.ndarray, member: int, k: int) -> np.float32:
    """The k-th smallest of a query's lows: at least k rows show no more than this."""
    begin, end = member * lows.shape[1], (member + 1) * lows.shape[1]
    kth = np.float32(np.inf)
    for i in range(begin, end):
        low, rank = item(lows, i), 0
        for at in range(begin, end, LANES):
            rank += count_set(at_most(load(lows, at), low))
        candidate = low if rank >= k else np.float32(np.inf)
        kth = candidate if candidate < kth else kth
    return kth
