"""The rows that the prefilter has not ruled out for a query."""

from typing import Any, NamedTuple

import numpy as np

from knnlab._fast.distances import WeightedMetric, reduced_distance
from knnlab._fast.error_bounds import NO_LIMIT, ErrorBounds, limit_for, margin
from knnlab._fast.jit import inline, subroutine
from knnlab._fast.lanes import (
    LANES,
    above,
    at_most,
    below,
    count_set,
    first_set,
    if_below,
    item,
    largest_lane,
    load,
    local,
    put,
    repeated,
    store,
)
from knnlab._fast.prefilter import BATCH

_QUOTA, _RUN = 16, 512
_BEST = _QUOTA * LANES
_EACH_ROW = sum(1 << row * LANES for row in range(BATCH))


class Candidates(NamedTuple):
    """They stand in no order. The arrays have room for a tile more than their count."""

    estimates: np.ndarray
    rows: np.ndarray


class Query(NamedTuple):
    """What it takes to measure one query exactly."""

    rows: np.ndarray
    queries: np.ndarray
    query: int
    size: float
    k: int


@inline
def kth_or_more(estimates: np.ndarray, count: int, k: int) -> Any:
    """For each lane of `count` lines of estimates, a value that at least k do not exceed.

    The lines are divided into piles, and only the least of each pile counts. The piles are divided
    into parts, and an insertion sort of all lanes at once finds each part's quota of the k.
    """
    best, parts = local(np.float32, _BEST), (k + _QUOTA - 1) // _QUOTA
    quota = (k + parts - 1) // parts
    piles, infinite = 4 * quota * parts, repeated(np.float32(np.inf))
    worst = repeated(np.float32(-np.inf))
    for part in range(parts):
        for place in range(quota):
            store(best, place * LANES, infinite)
        for pile in range(part, min(piles, count), parts):
            least = infinite
            for line in range(pile, count, piles):
                least = min(least, load(estimates, line * LANES))
            for place in range(quota):
                rival = load(best, place * LANES)
                store(best, place * LANES, min(rival, least))
                least = max(rival, least)
        worst = max(worst, load(best, (quota - 1) * LANES))
    return worst


@inline
def _batch(estimates: np.ndarray, row: int) -> tuple[Any, Any, Any, Any]:
    at = row * LANES
    a, b = load(estimates, at), load(estimates, at + LANES)
    return a, b, load(estimates, at + 2 * LANES), load(estimates, at + 3 * LANES)


@inline
def collect(
    estimates: np.ndarray,
    numbers: np.ndarray,
    wanted: int,
    limits: Any,
    held: Candidates,
    counts: np.ndarray,
) -> None:
    """Hand each `wanted` lane of the estimates those of the rows `numbers` within its limit."""
    room, hits = held.rows.shape[1], local(np.intp, _RUN)
    for start in range(0, len(numbers), _RUN):
        found = 0  # Listing the batches that have any spares a branch for each.
        for row in range(start, min(start + _RUN, len(numbers)), BATCH):
            a, b, c, d = _batch(estimates, row)
            put(hits, found, row)
            found += at_most(min(min(a, b), min(c, d)), limits) & wanted != 0
        for i in range(found):
            a, b, c, d = _batch(estimates, item(hits, i))
            bits = at_most(a, limits) | at_most(b, limits) << LANES
            bits |= at_most(c, limits) << 2 * LANES | at_most(d, limits) << 3 * LANES
            bits &= wanted * _EACH_ROW
            while bits:
                spot = item(hits, i) * LANES + first_set(bits)
                bits &= bits - 1
                lane = spot % LANES
                count = item(counts, lane)
                put(held.estimates, lane * room + count, item(estimates, spot))
                put(held.rows, lane * room + count, item(numbers, spot // LANES))
                put(counts, lane, count + 1)


@inline
def count_smaller(values: np.ndarray, count: int, these: Any) -> Any:
    smaller = repeated(np.float32(0))
    for i in range(count):
        smaller = smaller + if_below(item(values, i), these, 1.0, 0.0)
    return smaller


@inline
def _kth_smallest(values: np.ndarray, count: int, k: int) -> float:
    """Infinities must fill up the last tile of `values`, and k is at most their `count`."""
    if count <= 3 * LANES:  # Comparing all with all needs no branches.
        best = repeated(np.float32(-np.inf))
        for at in range(0, count, LANES):
            these = load(values, at)
            best = if_below(count_smaller(values, count, these), k, max(best, these), best)
        return np.float64(largest_lane(best))
    low, high = np.float32(-np.inf), np.float32(np.inf)
    for at in range(0, count, LANES):
        these = load(values, at)
        between = above(these, low) & below(these, high)
        while between:
            pivot, passed = item(values, at + first_set(between)), 0
            for start in range(0, count, LANES):
                passed += count_set(at_most(load(values, start), pivot))
            low, high = (low, pivot) if passed >= k else (pivot, high)
            between = above(these, low) & below(these, high)
    return np.float64(high)


@subroutine
def thin_out(
    bounds: ErrorBounds, metric: WeightedMetric, asked: Query, held: Candidates, count: int
) -> tuple[int, float]:
    """Drop the candidates that k others surely beat. Returns the new count and limit."""
    rows, queries, query, size, k = asked
    if count < k:
        return count, NO_LIMIT
    store(held.estimates, count, repeated(np.float32(np.inf)))
    kth = _kth_smallest(held.estimates, count, k)
    if bounds.close:
        worst = kth + margin(bounds, kth, size)
    else:
        worst, measured = 0.0, 0
        for i in range(count):
            if item(held.estimates, i) <= kth and measured < k:
                distance = reduced_distance(metric, rows, item(held.rows, i), queries, query)
                worst, measured = max(worst, distance), measured + 1
    limit, kept = limit_for(bounds, worst, size), 0
    for i in range(count):
        value = item(held.estimates, i)
        put(held.estimates, kept, value)
        put(held.rows, kept, item(held.rows, i))
        kept += value <= limit
    return kept, limit
