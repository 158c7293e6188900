"""The exact order of a query's candidates, as far as it matters.

Equal votes need only to know which rows are among the first k, and which class comes first. So a
row is measured only if its estimate leaves one of those in *doubt*. Otherwise the estimate stands
in for its total.
"""

from typing import NamedTuple

import numpy as np

from knnlab.algorithms.compiled.jit import inline
from knnlab.algorithms.compiled.lanes import LANES, item, load, put, store
from knnlab.algorithms.neighbours.candidates import Candidates, Question, count_smaller
from knnlab.algorithms.neighbours.distances import Ruler, rounded, total_between
from knnlab.algorithms.neighbours.margins import NO_LIMIT, Errors, apart, limit_for


class Ranking(NamedTuple):
    found: np.ndarray
    totals: np.ndarray
    ordered: Candidates
    cuts: np.ndarray
    doubts: np.ndarray


class Needs(NamedTuple):
    """What must be right in a ranking."""

    totals: bool
    every_place: bool
    ks: np.ndarray
    labels: np.ndarray  # of the rows' classes; empty if every row counts for itself
    seen: np.ndarray  # scratch space, one for each class


@inline
def _sort(held: Candidates, count: int, out: Candidates, equals: np.ndarray) -> None:
    """By counting the smaller estimates of each. `equals` is scratch space."""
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


@inline
def _has_close_pair(estimates: np.ndarray, count: int, slack: float) -> bool:
    close = 0
    for i in range(1, count):
        close += item(estimates, i) - item(estimates, i - 1) <= slack
    return close > 0


@inline
def _may_tie(needs: Needs, ordered: Candidates, count: int, slack: float) -> bool:
    """Whether classes could get equal votes: not if, at the only k, one surely has most of them."""
    _, _, ks, labels, seen = needs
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
    needs: Needs, ordered: Candidates, count: int, slack: float, cuts: np.ndarray
) -> None:
    """Flag the places before which the set of rows must be right."""
    _, every_place, ks, labels, seen = needs
    estimates, rows = ordered
    for place in range(count):
        put(cuts, place, every_place)
    for i in range(len(ks)):
        put(cuts, min(item(ks, i), count), 1)
    if every_place or not _may_tie(needs, ordered, count, slack):
        return
    for label in range(len(seen)):
        put(seen, label, 0)
    before = -1  # the first row of the class met last
    for i in range(count):
        label = item(labels, item(rows, i))
        if not item(seen, label):
            if before >= 0 and item(estimates, i) - item(estimates, before) <= slack:
                put(cuts, before + 1, 1)
            put(seen, label, 1)
            before = i


@inline
def _find_doubts(
    labels: np.ndarray, ordered: Candidates, count: int, slack: float, ranking: Ranking
) -> None:
    """Flag the band of rows that may belong on either side of each cut, unless they vote alike."""
    estimates, rows = ordered
    begin = end = flagged = 0
    changed = 0  # the last row whose class differs from that of the row before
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
                put(ranking.doubts, i, 1)
            flagged = end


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
        put(totals, place, rival)
        put(found, place, rival_row)
        place = before
    put(totals, place, total)
    put(found, place, row)
    return k if count >= k and item(totals, k - 1) < item(totals, count) else count + 1


@inline
def rank(
    errors: Errors,
    ruler: Ruler,
    question: Question,
    held: Candidates,
    count: int,
    needs: Needs,
    ranking: Ranking,
) -> int:
    """Fill the `ranking` with the k nearest and their ties. Returns how many those are."""
    rows, queries, query, size, k = question
    found, totals, ordered, cuts, doubts = ranking
    in_order = 0 < count <= 2 * k + 2 * LANES  # more are mostly ties, which gain nothing by sorting
    if in_order:
        _sort(held, count, ordered, found)
        held = ordered
    may_skip = errors.exact or (in_order and errors.sharp and not needs.totals)
    for i in range(count):
        put(doubts, i, not may_skip)
    if may_skip and not errors.exact:
        slack = apart(errors, np.float64(item(held.estimates, count - 1)), size)
        if _has_close_pair(held.estimates, count, slack):
            _find_cuts(needs, held, count, slack, cuts)
            _find_doubts(needs.labels, held, count, slack, ranking)

    ranked, limit = 0, NO_LIMIT
    for i in range(count):
        row = item(held.rows, i)
        total: float = np.float64(item(held.estimates, i))
        if total > limit:
            continue
        if item(doubts, i):
            total = rounded(total_between(ruler, rows, row, queries, query))
        ranked = _insert(found, totals, ranked, k, row, total)
        if ranked == k and not may_skip:
            limit = limit_for(errors, item(totals, k - 1), size)
    return ranked
