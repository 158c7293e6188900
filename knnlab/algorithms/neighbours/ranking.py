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
    doubts: np.ndarray


class Needs(NamedTuple):
    """What must be right in a ranking."""

    totals: bool
    cuts: np.ndarray  # which rows come before each of these places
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
def _doubt(
    ordered: Candidates, count: int, cut: int, slack: float, labels: np.ndarray, doubts: np.ndarray
) -> None:
    """Mark the rows that may belong on the other side of a `cut`, unless they vote alike."""
    estimates, rows = ordered
    if cut >= count:
        return
    begin = end = cut
    while begin > 0 and item(estimates, cut) - item(estimates, begin - 1) <= slack:
        begin -= 1
    while end < count and item(estimates, end) - item(estimates, cut - 1) <= slack:
        end += 1
    alike = len(labels) > 0
    for i in range(begin + 1, end):
        alike = alike and item(labels, item(rows, i)) == item(labels, item(rows, begin))
    for i in range(begin, begin if alike else end):
        put(doubts, i, 1)


@inline
def _find_doubts(
    needs: Needs, ordered: Candidates, count: int, slack: float, doubts: np.ndarray
) -> None:
    _, cuts, labels, seen = needs
    for i in range(len(cuts)):
        _doubt(ordered, count, item(cuts, i), slack, labels, doubts)
    for label in range(len(seen)):
        put(seen, label, 0)
    before, unseen = -1, len(seen) if len(labels) else 0  # the first row of the class met last
    for i in range(count):
        if not unseen:
            break
        label = item(labels, item(ordered.rows, i))
        if not item(seen, label):
            if before >= 0 and item(ordered.estimates, i) - item(ordered.estimates, before) <= slack:
                _doubt(ordered, count, before + 1, slack, labels, doubts)
            put(seen, label, 1)
            before, unseen = i, unseen - 1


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
    found, totals, ordered, doubts = ranking
    in_order = 0 < count <= 2 * k + 2 * LANES  # more are mostly ties, which gain nothing by sorting
    if in_order:
        _sort(held, count, ordered, found)
        held = ordered
    may_skip = errors.exact or (in_order and errors.sharp and not needs.totals)
    for i in range(count):
        put(doubts, i, not may_skip)
    if may_skip and not errors.exact:
        slack = apart(errors, np.float64(item(held.estimates, count - 1)), size)
        _find_doubts(needs, held, count, slack, doubts)

    ranked, limit = 0, NO_LIMIT
    for i in range(count):
        row, total = item(held.rows, i), np.float64(item(held.estimates, i))
        if total > limit:
            continue
        if item(doubts, i):
            total = rounded(total_between(ruler, rows, row, queries, query))
        ranked = _insert(found, totals, ranked, k, row, total)
        if ranked == k and not may_skip:
            limit = limit_for(errors, item(totals, k - 1), size)
    return ranked
