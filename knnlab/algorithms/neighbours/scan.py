"""The exact search for each query's nearest rows, and their vote.

The screen estimates totals, those within a query's limit become its candidates, and the ranking
settles their order.

A query first meets a *window* of rows around its own leaf, which gives it a limit. It then meets
every other leaf within that limit, which falls as candidates gather. Several tiles of queries go
through the leaves together, so that the processor's cache serves them.
"""

from typing import NamedTuple

import numpy as np

from knnlab.algorithms.compiled.jit import inline, kernel, subroutine
from knnlab.algorithms.compiled.lanes import LANES, above, at_most, item, load, local, put, store
from knnlab.algorithms.neighbours.candidates import (
    Candidates,
    Question,
    collect,
    kth_or_more,
    thin_out,
)
from knnlab.algorithms.neighbours.distances import Ruler, columns_in_use
from knnlab.algorithms.neighbours.layout import SIZES, Extent, Sketch
from knnlab.algorithms.neighbours.margins import NO_LIMIT, Errors, apart, errors_of
from knnlab.algorithms.neighbours.ranking import Needs, rank
from knnlab.algorithms.neighbours.scratch import TOGETHER, Scratch
from knnlab.algorithms.neighbours.screen import estimate
from knnlab.algorithms.neighbours.tree import LEAF, within_reach
from knnlab.algorithms.neighbours.voters import Voters
from knnlab.algorithms.neighbours.votes import Poll, vote


class _Party(NamedTuple):
    """The queries that are searched together. Each has a slot in these arrays."""

    start: int  # the place of the first
    members: int
    k: int
    held: Candidates
    counts: np.ndarray
    crowded: np.ndarray  # the count at which to thin the candidates out
    limits: np.ndarray
    windows: np.ndarray  # the first leaf of its window
    panel: np.ndarray  # what the screen gave last


@inline
def window_for(sketch: Sketch, k: int) -> int:
    """Without a tree, more rows give a closer first limit."""
    count = 3 * k if len(sketch.leaves.lines) else 1024 + 12 * k
    return min((count + LEAF - 1) // LEAF * LEAF, len(sketch.rows.numbers))


@inline
def _size(sketch: Sketch, at: int) -> float:
    top = (sketch.queries.first_tile + at // LANES) * sketch.tiles.shape[1]
    return np.float64(item(sketch.tiles, (top + SIZES) * LANES + at % LANES))


@inline
def _question(sketch: Sketch, at: int, k: int) -> Question:
    rows, queries = sketch.rows, sketch.queries
    return Question(rows.values, queries.values, item(queries.numbers, at), _size(sketch, at), k)


@subroutine
def _meet(
    errors: Errors,
    ruler: Ruler,
    sketch: Sketch,
    party: _Party,
    slot: int,
    wanted: int,
    run: tuple[int, int],
    is_window: bool,
) -> bool:
    """The `wanted` lanes of the tile at `slot` meet a run of rows. Returns whether room is left."""
    start, _, k, held, counts, crowded, limits, _, panel = party
    screen, rows, queries, tiles, _ = sketch
    tile, numbers = queries.first_tile + (start + slot) // LANES, rows.numbers[run[0] : run[1]]
    estimate(screen.formula, len(screen.columns), ruler, tiles, tile, run, panel)
    if is_window and errors.sharp:
        kths = local(np.float32, LANES)
        store(kths, 0, kth_or_more(panel, len(numbers), k))
        for lane in range(LANES):
            if wanted >> lane & 1:
                kth, size = np.float64(item(kths, lane)), _size(sketch, start + slot + lane)
                first_limit = kth + apart(errors, kth, size)
                put(limits, slot + lane, min(item(limits, slot + lane), first_limit))
    own = Candidates(held.estimates[slot:], held.rows[slot:])
    collect(panel, numbers, wanted, load(limits, slot), own, counts[slot:])
    for i in range(slot, slot + LANES):
        if item(counts, i) > item(crowded, i):
            own = Candidates(held.estimates[i], held.rows[i])
            count, limit = thin_out(errors, ruler, _question(sketch, start + i, k), own, counts[i])
            put(counts, i, count)
            put(crowded, i, 2 * count + LANES)
            put(limits, i, min(item(limits, i), limit))
            if 2 * count + LEAF + 2 * LANES > len(own.rows):
                return False
    return True


@inline
def _meet_windows(errors: Errors, ruler: Ruler, sketch: Sketch, party: _Party) -> bool:
    leaves, windows, window = sketch.leaves, party.windows, window_for(sketch, party.k)
    last_leaf = (len(sketch.rows.numbers) - window) // LEAF
    for slot in range(party.members):
        home = item(leaves.homes, party.start + slot) if len(leaves.lines) else 0
        put(windows, slot, max(0, min(home - window // LEAF // 2, last_leaf)))
    wanted = 0  # the lanes that share a tile and a window
    for slot in range(party.members):
        wanted |= 1 << slot % LANES
        ends_tile = slot + 1 == party.members or (slot + 1) % LANES == 0
        if ends_tile or item(windows, slot + 1) != item(windows, slot):
            begin = int(item(windows, slot)) * LEAF
            run = begin, begin + window
            if not _meet(errors, ruler, sketch, party, slot - slot % LANES, wanted, run, True):
                return False
            wanted = 0
    return True


@inline
def _meet_leaves(errors: Errors, ruler: Ruler, sketch: Sketch, party: _Party) -> bool:
    screen, rows, queries, tiles, leaves = sketch
    places, window = len(rows.numbers), window_for(sketch, party.k)
    for begin in range(0, places if window < places else 0, LEAF):
        leaf, run = begin // LEAF, (begin, min(begin + LEAF, places))
        for slot in range(0, party.members, LANES):
            tile = queries.first_tile + (party.start + slot) // LANES
            windows, limits = load(party.windows, slot), load(party.limits, slot)
            members = (1 << min(LANES, party.members - slot)) - 1
            unmet = above(windows, leaf) | at_most(windows, leaf - window // LEAF)
            near = within_reach(screen.formula, leaves, leaf, tiles, tile, limits)
            wanted = members & unmet & near
            if wanted and not _meet(errors, ruler, sketch, party, slot, wanted, run, False):
                return False
    return True


@kernel
def scan(
    ruler: Ruler,
    sketch: Sketch,
    extent: Extent,
    voters: Voters,
    poll: Poll,
    first: int,
    last: int,
    scratch: Scratch,
) -> int:
    """Answer the poll for the queries from place `first` to `last`.

    Returns the first place not answered, which is `last` unless the candidates need more room.
    """
    errors, k = errors_of(ruler, sketch.screen, extent), item(poll.ks, len(poll.ks) - 1)
    held, panel, ranking, tallies = scratch
    counts, crowded = local(np.intp, TOGETHER), local(np.intp, TOGETHER)
    limits, windows = local(np.float32, TOGETHER), local(np.float32, TOGETHER)
    groups = sketch.queries.groups
    labels = voters.labels[: len(voters.labels) if len(voters.class_keys) else 0]
    needs = Needs(poll.root != 0, poll.every_place, poll.ks, labels, tallies[0])
    # By Hamming distance, most rows may differ in every column. Those are counted, not collected.
    farthest = columns_in_use(ruler) if len(voters.eligible) else np.inf
    for start in range(first, last, len(held.rows)):
        for slot in range(len(held.rows)):
            put(counts, slot, 0)
            put(crowded, slot, 2 * k + LANES)
            put(limits, slot, min(farthest - 0.5, NO_LIMIT))
        members = min(len(held.rows), last - start)
        party = _Party(start, members, k, held, counts, crowded, limits, windows, panel)
        if not _meet_windows(errors, ruler, sketch, party):
            return start
        if not _meet_leaves(errors, ruler, sketch, party):
            return start

        for slot in range(members):
            own = Candidates(held.estimates[slot], held.rows[slot])
            question, count = _question(sketch, start + slot, k), item(counts, slot)
            if count > k + 2 * LANES:
                count, _ = thin_out(errors, ruler, question, own, count)
            count = rank(errors, ruler, question, own, count, needs, ranking)
            found, totals, query = ranking.found, ranking.totals, question.query
            if len(voters.eligible):
                while count and item(totals, count - 1) == farthest:
                    count -= 1
                put(totals, count, farthest)
            if len(poll.nearest):
                for place in range(poll.nearest.shape[1]):
                    poll.nearest[query, place] = item(found, place) if place < count else -1
            else:
                group = item(groups, query) if len(groups) else -1
                vote(poll, voters, found[:count], totals, query, group, tallies)
    return last
