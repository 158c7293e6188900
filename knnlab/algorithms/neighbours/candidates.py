"""The rows that the screen has not ruled out for a query, and their exact ranking."""

from typing import Any, NamedTuple

import numpy as np

from knnlab.algorithms.compiled.jit import inline, subroutine
from knnlab.algorithms.compiled.lanes import (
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


class Ranking(NamedTuple):
    found: np.ndarray
    totals: np.ndarray
    spare: Candidates


class Question(NamedTuple):
    """What it takes to measure one query exactly."""

    rows: np.ndarray
    queries: np.ndarray
    query: int
    size: float
    k: int


@inline
def _count_smaller(values: np.ndarray, count: int, these: Any) -> Any:
    smaller = repeated(np.float32(0))
    for i in range(count):
        smaller = smaller + if_below(item(values, i), these, 1.0, 0.0)
    return smaller


@inline
def kth_smallest(values: np.ndarray, count: int, k: int) -> float:
    """Infinities must fill up the last tile of `values`, and k is at most their `count`."""
    if count <= 3 * LANES:  # comparing all with all needs no branches
        best = repeated(np.float32(-np.inf))
        for at in range(0, count, LANES):
            these = load(values, at)
            best = if_below(_count_smaller(values, count, these), k, max(best, these), best)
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


@inline
def collect(
    held: Candidates,
    count: int,
    estimates: np.ndarray,
    numbers: np.ndarray,
    begin: int,
    end: int,
    limit: float,
) -> int:
    """Add the rows from `begin` to `end` whose estimate is within the limit. Returns the count."""
    for at in range(0, end - begin, STEP):
        bits = at_most(load(estimates, at), limit)
        bits |= at_most(load(estimates, at + LANES), limit) << LANES
        while True:  # Writing a first row even if there is none spares a branch.
            i = at + first_set(bits | (1 << (STEP - 1)))
            held.estimates[np.uint64(count)] = item(estimates, i)
            held.rows[np.uint64(count)] = item(numbers, begin + i)
            count += bits != 0
            bits &= bits - 1
            if not bits:
                break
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
        value, row = item(held.estimates, i), item(held.rows, i)
        held.estimates[np.uint64(kept)], held.rows[np.uint64(kept)] = value, row
        kept += value <= limit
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
def _sort(held: Candidates, count: int, out: Candidates, equals: np.ndarray) -> None:
    """By counting the smaller estimates of each. `equals` is scratch space."""
    for i in range(count):
        equals[np.uint64(i)] = 0
    for at in range(0, count, LANES):
        store(out.estimates, count, _count_smaller(held.estimates, count, load(held.estimates, at)))
        for i in range(at, min(at + LANES, count)):
            smaller = np.uint64(item(out.estimates, count + i - at))
            place = smaller + np.uint64(equals[smaller])
            equals[smaller] += 1
            out.estimates[place], out.rows[place] = item(held.estimates, i), item(held.rows, i)


@inline
def rank(
    screen: Screen,
    ruler: Ruler,
    question: Question,
    held: Candidates,
    count: int,
    order_only: bool,
    ranking: Ranking,
) -> int:
    """Fill the `ranking` with the k nearest and their ties. Returns how many those are.

    If the `order_only` matters, an estimate that is clear of all others stands in for its total.
    """
    rows, queries, query, size, k = question
    found, totals, spare = ranking
    in_order = count <= 2 * k + LANES  # more are mostly ties, which gain nothing by sorting
    if in_order:
        _sort(held, count, spare, found)
        held = spare
    may_skip = order_only and screen.sharp and in_order
    ranked, limit, before = 0, NO_LIMIT, -np.inf
    for i in range(count):
        row = item(held.rows, i)
        total: float = np.float64(item(held.estimates, i))
        if total > limit:
            continue
        after = item(held.estimates, i + 1) if i + 1 < count else np.inf
        clear = may_skip and min(total - before, after - total) > 2.5 * margin(
            screen, ruler, total, size
        )
        before = total
        if not (clear or screen.formula == BITS):
            total = rounded(total_between(ruler, rows, row, queries, query))
        ranked = _insert(found, totals, ranked, k, row, total)
        if ranked == k:
            limit = limit_for(screen, ruler, item(totals, k - 1), size)
    return ranked
