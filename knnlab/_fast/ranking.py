"""The exact order of a query's candidates, as far as it matters.

Equal votes need only to know which rows are among the first k, and which class comes first. So a
row is measured only if rounding could have put it on the wrong side of such a *cut*. Otherwise its
estimate stands in for its distance.
"""

from typing import NamedTuple

import numpy as np

from knnlab._fast.candidates import Candidates, Query, count_smaller
from knnlab._fast.distances import WeightedMetric, reduced_distance, rounded
from knnlab._fast.error_bounds import NO_LIMIT, ErrorBounds, limit_for, safe_gap
from knnlab._fast.jit import inline
from knnlab._fast.lanes import LANES, item, load, put, store


class Ranking(NamedTuple):
    found: np.ndarray
    distances: np.ndarray
    ordered: Candidates
    cuts: np.ndarray
    needs_exact: np.ndarray


@inline
def _sort(held: Candidates, count: int, out: Candidates, equals: np.ndarray) -> None:
    """Place each estimate by counting the smaller ones. `equals` is scratch space."""
    for i in range(count):
        put(equals, i, 0)
    for at in range(0, count, LANES):
        store(out.estimates, count, count_smaller(held.estimates, count, load(held.estimates, at)))
        for i in range(at, min(at + LANES, count)):
            smaller = int(item(out.estimates, count + i - at))
            place = smaller + item(equals, smaller)
            put(equals, smaller, place - smaller + 1)
            put(out.estimates, place, item(held.estimates, i))
            put(out.rows, place, item(held.rows, i))


class Precision(NamedTuple):
    """What must be right in a ranking."""

    distances: bool  # as votes weigh by them
    every_place: bool  # as where neighbours are listed, or a voter is many rows
    ks: np.ndarray
    labels: np.ndarray  # of the rows' classes; empty if every row counts for itself
    seen: np.ndarray  # scratch space, one for each class


@inline
def _has_close_pair(estimates: np.ndarray, count: int, slack: float) -> bool:
    close = 0
    for i in range(1, count):
        close += item(estimates, i) - item(estimates, i - 1) <= slack
    return close > 0


@inline
def _may_tie(precision: Precision, ordered: Candidates, count: int, slack: float) -> bool:
    """Whether classes could get equal votes. They cannot if one surely has most of the only k."""
    _, _, ks, labels, seen = precision
    if not len(labels) or len(ks) > 1:
        return len(labels) > 0
    k, most = item(ks, 0), 0.0
    for label in range(len(seen)):
        put(seen, label, 0)
    for i in range(min(k, count)):
        if k >= count or item(ordered.estimates, k) - item(ordered.estimates, i) > slack:
            label = item(labels, item(ordered.rows, i))
            put(seen, label, item(seen, label) + 1)
            most = max(most, item(seen, label))
    return 2 * most <= k


@inline
def _find_cuts(
    precision: Precision, ordered: Candidates, count: int, slack: float, cuts: np.ndarray
) -> None:
    """Flag the places before which the set of rows must be right."""
    _, every_place, ks, labels, seen = precision
    estimates, rows = ordered
    for place in range(count):
        put(cuts, place, every_place)
    for i in range(len(ks)):
        put(cuts, min(item(ks, i), count), 1)
    if every_place or not _may_tie(precision, ordered, count, slack):
        return
    for label in range(len(seen)):
        put(seen, label, 0)
    before = -1  # This is the first row of the latest class to appear.
    for i in range(count):
        label = item(labels, item(rows, i))
        if not item(seen, label):
            if before >= 0 and item(estimates, i) - item(estimates, before) <= slack:
                put(cuts, before + 1, 1)
            put(seen, label, 1)
            before = i


@inline
def _find_needs_exact(
    labels: np.ndarray, ordered: Candidates, count: int, slack: float, ranking: Ranking
) -> None:
    """Flag the band of rows that may belong on either side of each cut, unless they vote alike."""
    estimates, rows = ordered
    begin = end = flagged = 0
    changed = 0  # This is the last row whose class differs from the one before it.
    for cut in range(1, count):
        if item(estimates, cut) - item(estimates, cut - 1) > slack or not item(ranking.cuts, cut):
            continue
        while item(estimates, cut) - item(estimates, begin) > slack:
            begin += 1
        end = max(end, begin + 1)
        while end < count and item(estimates, end) - item(estimates, cut - 1) <= slack:
            row, row_before = item(rows, end), item(rows, end - 1)
            if not len(labels) or item(labels, row) != item(labels, row_before):
                changed = end
            end += 1
        if changed > begin:
            for i in range(max(begin, flagged), end):
                put(ranking.needs_exact, i, 1)
            flagged = end


@inline
def _insert(
    found: np.ndarray, distances: np.ndarray, count: int, k: int, row: int, distance: float
) -> int:
    """Keep the k best in order of distance and row, and after them all that tie with the k-th."""
    if count >= k and distance > item(distances, k - 1):
        return count
    place = count
    while place > 0:
        before = min(place, k) - 1
        rival, rival_row = item(distances, before), item(found, before)
        if rival < distance or (rival == distance and rival_row < row):
            break
        put(distances, place, rival)
        put(found, place, rival_row)
        place = before
    put(distances, place, distance)
    put(found, place, row)
    return k if count >= k and item(distances, k - 1) < item(distances, count) else count + 1


@inline
def rank(
    bounds: ErrorBounds,
    metric: WeightedMetric,
    asked: Query,
    held: Candidates,
    count: int,
    precision: Precision,
    ranking: Ranking,
) -> int:
    """Fill the `ranking` with the k nearest and their ties. Returns how many those are."""
    rows, queries, query, size, k = asked
    found, distances, ordered, cuts, needs_exact = ranking
    # More candidates than this are mostly ties, which gain nothing by sorting.
    in_order = 0 < count <= 2 * k + 2 * LANES
    if in_order:
        _sort(held, count, ordered, found)
        held = ordered
    may_skip = bounds.exact or (in_order and bounds.close and not precision.distances)
    for i in range(count):
        put(needs_exact, i, not may_skip)
    if may_skip and not bounds.exact:
        slack = safe_gap(bounds, np.float64(item(held.estimates, count - 1)), size)
        if _has_close_pair(held.estimates, count, slack):
            _find_cuts(precision, held, count, slack, cuts)
            _find_needs_exact(precision.labels, held, count, slack, ranking)

    ranked, limit = 0, NO_LIMIT
    for i in range(count):
        row = item(held.rows, i)
        distance: float = np.float64(item(held.estimates, i))
        if distance > limit:
            continue
        if item(needs_exact, i):
            distance = rounded(reduced_distance(metric, rows, row, queries, query))
        ranked = _insert(found, distances, ranked, k, row, distance)
        if ranked == k and not may_skip:
            limit = limit_for(bounds, item(distances, k - 1), size)
    return ranked
