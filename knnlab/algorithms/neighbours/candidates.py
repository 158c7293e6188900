"""The rows that the screen has not ruled out for a query, and their exact ranking."""

from typing import NamedTuple

import numpy as np

from knnlab.algorithms.compiled.jit import inline, subroutine
from knnlab.algorithms.compiled.lanes import (
    LANES,
    at_most,
    count_set,
    first_set,
    item,
    load,
    repeated,
    store,
)
from knnlab.algorithms.neighbours.distances import Ruler, rounded, total_between
from knnlab.algorithms.neighbours.metrics import BITS
from knnlab.algorithms.neighbours.screen import NO_LIMIT, STEP, Screen, limit_for, margin


class Candidates(NamedTuple):
    """One query's, in no order. Their count is kept apart, and a tile's room is free after it."""

    estimates: np.ndarray
    rows: np.ndarray


class Question(NamedTuple):
    """What it takes to measure one query exactly."""

    rows: np.ndarray
    queries: np.ndarray
    query: int
    size: float
    k: int


@inline
def _count_at_most(values: np.ndarray, count: int, limit: float) -> int:
    passed = 0
    for at in range(0, count, LANES):
        passed += count_set(at_most(load(values, at), limit))
    return passed


@inline
def kth_smallest(values: np.ndarray, count: int, k: int) -> float:
    """Infinity if there are fewer than k. Infinities must fill up the last tile of `values`."""
    low, high = np.float32(-np.inf), np.float32(np.inf)
    for i in range(count):
        value = item(values, i)
        if count <= LANES or low < value < high:  # among few, trying all beats choosing
            enough = _count_at_most(values, count, value) >= k
            high = value if enough & (value < high) else high
            low = low if enough else value
    return np.float64(high)


@inline
def collect(
    held: Candidates, count: int, estimates: np.ndarray, numbers: np.ndarray, limit: float
) -> int:
    """Add the rows of those `numbers` whose estimate is at most `limit`. Returns the new count."""
    for at in range(0, len(numbers), STEP):
        bits = at_most(load(estimates, at), limit)
        bits |= at_most(load(estimates, at + LANES), limit) << LANES
        while bits:
            i = at + first_set(bits)
            bits &= bits - 1
            held.estimates[np.uint64(count)] = item(estimates, i)
            held.rows[np.uint64(count)] = item(numbers, i)
            count += 1
    return count


@subroutine
def thin_out(
    screen: Screen, ruler: Ruler, question: Question, held: Candidates, count: int
) -> tuple[int, float]:
    """Drop the candidates that k others surely beat. Returns the new count and limit."""
    rows, queries, query, size, k = question
    if count < k:
        return count, NO_LIMIT
    store(held.estimates, count, repeated(np.float32(np.inf)))
    kth = kth_smallest(held.estimates, count, k)
    if screen.sharp:
        worst = kth + margin(screen, ruler, kth, size)
    else:
        worst, measured = 0.0, 0
        for i in range(count):
            if item(held.estimates, i) <= kth and measured < k:
                total = total_between(ruler, rows, item(held.rows, i), queries, query)
                worst, measured = max(worst, total), measured + 1
    limit, kept = limit_for(screen, ruler, worst, size), 0
    for i in range(count):
        held.estimates[np.uint64(kept)] = item(held.estimates, i)
        held.rows[np.uint64(kept)] = item(held.rows, i)
        kept += item(held.estimates, i) <= limit
    return kept, limit


@inline
def _insert(
    found: np.ndarray, totals: np.ndarray, count: int, k: int, row: int, total: float
) -> int:
    """Keep the k best in order of total and row, and after them all that tie with the k-th."""
    if count >= k and total > item(totals, k - 1):
        return count
    place = count
    while place > 0:
        before = min(place, k) - 1
        rival, rival_row = item(totals, before), item(found, before)
        if rival < total or (rival == total and rival_row < row):
            break
        totals[np.uint64(place)], found[np.uint64(place)] = rival, rival_row
        place = before
    totals[np.uint64(place)], found[np.uint64(place)] = total, row
    return k if count >= k and item(totals, k - 1) < item(totals, count) else count + 1


@inline
def rank(
    screen: Screen,
    ruler: Ruler,
    question: Question,
    held: Candidates,
    count: int,
    order_only: bool,
    found: np.ndarray,
    totals: np.ndarray,
) -> int:
    """Fill `found` and `totals` with the k nearest and their ties. Returns how many those are.

    If the `order_only` matters, an estimate that is clear of all others stands in for its total.
    """
    rows, queries, query, size, k = question
    store(held.estimates, count, repeated(np.float32(np.inf)))
    may_skip = order_only and screen.sharp and count <= 2 * k + LANES
    ranked, limit = 0, NO_LIMIT
    for i in range(count):
        row, total = item(held.rows, i), np.float64(item(held.estimates, i))
        if total > limit:
            continue
        clear = screen.formula == BITS
        if may_skip and not clear:
            gap = 2.5 * margin(screen, ruler, total, size)
            below = _count_at_most(held.estimates, count, total - gap)
            clear = _count_at_most(held.estimates, count, total + gap) == below + 1
        if not clear:
            total = rounded(total_between(ruler, rows, row, queries, query))
        ranked = _insert(found, totals, ranked, k, row, total)
        if ranked >= k and not screen.sharp and total <= item(totals, k - 1):
            limit = limit_for(screen, ruler, item(totals, k - 1), size)
    return ranked
