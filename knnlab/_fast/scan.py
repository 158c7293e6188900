"""The exact search for each query's nearest rows, and their vote.

The prefilter estimates distances. Rows within a query's limit become its candidates, and the
ranking settles their order. A query is first compared with a *window* of rows around its own leaf,
which gives it a limit. Then comes every other leaf within that limit, which falls as candidates
gather. Several tiles of queries go through the leaves together, while those are in the cache.
"""

from typing import NamedTuple

import numpy as np

from knnlab._fast.candidates import Candidates, Query, collect, kth_or_more, thin_out
from knnlab._fast.distances import WeightedMetric, reduced_distance
from knnlab._fast.error_bounds import NO_LIMIT, ErrorBounds, error_bounds, safe_gap
from knnlab._fast.jit import inline, kernel, subroutine
from knnlab._fast.lanes import LANES, above, at_most, item, load, local, put, store
from knnlab._fast.layout import SIZES, Extent, SearchPlan, aligned, round_up
from knnlab._fast.prefilter import estimate
from knnlab._fast.ranking import Precision, Ranking, rank
from knnlab._fast.tree import LEAF, within_reach
from knnlab._fast.votes import VoteRequest, Voters, vote

TOGETHER = 128  # So many queries at most are searched at once.


class Scratch(NamedTuple):
    """The working space of one thread."""

    held: Candidates  # (queries, room)
    estimates: np.ndarray  # (room, LANES)
    ranking: Ranking
    tallies: np.ndarray  # (2, slots)


def new_scratch(room: int, slots: int) -> Scratch:
    """With `room` for each query's candidates."""
    room = round_up(room, 2 * LANES) + LANES  # With an odd number of cache lines, few collide.
    together = min(round_up(2**19 // room + 1, LANES), TOGETHER)
    held = Candidates(np.empty((together, room), np.float32), np.empty((together, room), np.intp))
    ordered = Candidates(np.empty(room, np.float32), np.empty(room, np.intp))
    ranking = Ranking(
        np.empty(room, np.intp), np.empty(room), ordered, *np.empty((2, room), np.int8)
    )
    return Scratch(held, aligned((room, LANES), np.float32), ranking, np.empty((2, slots)))


class _QueryBlock(NamedTuple):
    """The queries that are searched together. Each has a slot in these arrays."""

    start: int  # the place of the first
    members: int
    k: int
    held: Candidates
    counts: np.ndarray
    crowded: np.ndarray  # the count at which to thin the candidates out
    limits: np.ndarray
    windows: np.ndarray  # the first leaf of its window
    estimates: np.ndarray  # what the prefilter gave last


@inline
def window_for(plan: SearchPlan, k: int) -> int:
    """Without a tree, more rows give a closer first limit."""
    count = 3 * k if len(plan.leaves.lines) else 1024 + 12 * k
    return min((count + LEAF - 1) // LEAF * LEAF, len(plan.rows.numbers))


@inline
def _size(plan: SearchPlan, at: int) -> float:
    top = (plan.queries.first_tile + at // LANES) * plan.tiles.shape[1]
    return np.float64(item(plan.tiles, (top + SIZES) * LANES + at % LANES))


@inline
def _query(plan: SearchPlan, at: int, k: int) -> Query:
    rows, queries = plan.rows, plan.queries
    return Query(rows.values, queries.values, item(queries.numbers, at), _size(plan, at), k)


@subroutine
def _compare(
    bounds: ErrorBounds,
    metric: WeightedMetric,
    plan: SearchPlan,
    block: _QueryBlock,
    slot: int,
    wanted: int,
    run: tuple[int, int],
    is_window: bool,
) -> bool:
    """Compare the `wanted` queries of a tile with a run of rows. Returns whether room is left."""
    start, _, k, held, counts, crowded, limits, _, estimates = block
    prefilter, rows, queries, tiles, _ = plan
    tile, numbers = queries.first_tile + (start + slot) // LANES, rows.numbers[run[0] : run[1]]
    estimate(prefilter.formula, len(prefilter.columns), metric, tiles, tile, run, estimates)
    if is_window and bounds.close:
        kths = local(np.float32, LANES)
        store(kths, 0, kth_or_more(estimates, len(numbers), k))
        for lane in range(LANES):
            if wanted >> lane & 1:
                kth, size = np.float64(item(kths, lane)), _size(plan, start + slot + lane)
                first_limit = kth + safe_gap(bounds, kth, size)
                put(limits, slot + lane, min(item(limits, slot + lane), first_limit))
    candidates = Candidates(held.estimates[slot:], held.rows[slot:])
    collect(estimates, numbers, wanted, load(limits, slot), candidates, counts[slot:])
    for i in range(slot, slot + LANES):
        if item(counts, i) > item(crowded, i):
            candidates = Candidates(held.estimates[i], held.rows[i])
            count, limit = thin_out(
                bounds, metric, _query(plan, start + i, k), candidates, counts[i]
            )
            put(counts, i, count)
            put(crowded, i, 2 * count + LANES)
            put(limits, i, min(item(limits, i), limit))
            if 2 * count + LEAF + 2 * LANES > len(candidates.rows):
                return False
    return True


@inline
def _scan_windows(
    bounds: ErrorBounds, metric: WeightedMetric, plan: SearchPlan, block: _QueryBlock
) -> bool:
    leaves, windows, window = plan.leaves, block.windows, window_for(plan, block.k)
    last_leaf = (len(plan.rows.numbers) - window) // LEAF
    for slot in range(block.members):
        home = item(leaves.homes, block.start + slot) if len(leaves.lines) else 0
        put(windows, slot, max(0, min(home - window // LEAF // 2, last_leaf)))
    wanted = 0  # This has a bit for each lane that shares a tile and a window.
    for slot in range(block.members):
        wanted |= 1 << slot % LANES
        ends_tile = slot + 1 == block.members or (slot + 1) % LANES == 0
        if ends_tile or item(windows, slot + 1) != item(windows, slot):
            begin = int(item(windows, slot)) * LEAF
            run = begin, begin + window
            if not _compare(bounds, metric, plan, block, slot - slot % LANES, wanted, run, True):
                return False
            wanted = 0
    return True


@inline
def _scan_leaves(
    bounds: ErrorBounds, metric: WeightedMetric, plan: SearchPlan, block: _QueryBlock
) -> bool:
    prefilter, rows, queries, tiles, leaves = plan
    places, window = len(rows.numbers), window_for(plan, block.k)
    for begin in range(0, places if window < places else 0, LEAF):
        leaf, run = begin // LEAF, (begin, min(begin + LEAF, places))
        for slot in range(0, block.members, LANES):
            tile = queries.first_tile + (block.start + slot) // LANES
            windows, limits = load(block.windows, slot), load(block.limits, slot)
            members = (1 << min(LANES, block.members - slot)) - 1
            unseen = above(windows, leaf) | at_most(windows, leaf - window // LEAF)
            near = within_reach(prefilter.formula, leaves, leaf, tiles, tile, limits)
            wanted = members & unseen & near
            if wanted and not _compare(bounds, metric, plan, block, slot, wanted, run, False):
                return False
    return True


@kernel
def scan(
    metric: WeightedMetric,
    plan: SearchPlan,
    extent: Extent,
    voters: Voters,
    request: VoteRequest,
    first: int,
    last: int,
    scratch: Scratch,
) -> int:
    """Answer the request for the queries from place `first` to `last`.

    Returns the first place not answered, which is `last` unless the candidates need more room.
    """
    bounds, k = error_bounds(metric, plan.prefilter, extent), item(request.ks, len(request.ks) - 1)
    held, estimates, ranking, tallies = scratch
    counts, crowded = local(np.intp, TOGETHER), local(np.intp, TOGETHER)
    limits, windows = local(np.float32, TOGETHER), local(np.float32, TOGETHER)
    groups = plan.queries.groups
    labels = voters.labels[: len(voters.labels) if voters.amounts.shape[1] == 1 else 0]
    every_place = len(request.nearest) > 0 or voters.merged
    precision = Precision(request.root != 0, every_place, request.ks, labels, tallies[0])
    for start in range(first, last, len(held.rows)):
        for slot in range(len(held.rows)):
            put(counts, slot, 0)
            put(crowded, slot, 2 * k + LANES)
            put(limits, slot, NO_LIMIT)
        members = min(len(held.rows), last - start)
        block = _QueryBlock(start, members, k, held, counts, crowded, limits, windows, estimates)
        if not _scan_windows(bounds, metric, plan, block):
            return start
        if not _scan_leaves(bounds, metric, plan, block):
            return start

        for slot in range(members):
            candidates = Candidates(held.estimates[slot], held.rows[slot])
            asked, count = _query(plan, start + slot, k), item(counts, slot)
            if count > k + 2 * LANES:
                count, _ = thin_out(bounds, metric, asked, candidates, count)
            count = rank(bounds, metric, asked, candidates, count, precision, ranking)
            found, distances, query = ranking.found, ranking.distances, asked.query
            if len(request.nearest):
                for place in range(min(count, request.nearest.shape[1])):
                    row = request.nearest[query, place] = item(found, place)
                    exact = reduced_distance(metric, asked.rows, row, asked.queries, query)
                    request.distances[query, place] = exact
            else:
                group = item(groups, query) if len(groups) else -1
                vote(request, voters, found[:count], distances, query, group, tallies)
    return last
