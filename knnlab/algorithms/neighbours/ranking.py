"""The exact search for each query's nearest rows, and their vote.

A query first meets a *window* of rows around its own leaf, which gives it a limit. It then meets
every other leaf within that limit, which falls as candidates gather. Many queries go through the
leaves together, so that the processor's cache serves them.
"""

from typing import NamedTuple

import numpy as np

from knnlab.algorithms.compiled.jit import inline, kernel
from knnlab.algorithms.compiled.lanes import LANES, first_set, item, load, repeated, store
from knnlab.algorithms.compiled.tiles import aligned, round_up
from knnlab.algorithms.neighbours.candidates import (
    Candidates,
    Question,
    collect,
    kth_smallest,
    rank,
    thin_out,
)
from knnlab.algorithms.neighbours.distances import Ruler
from knnlab.algorithms.neighbours.screen import BATCH, NO_LIMIT, estimate, margin
from knnlab.algorithms.neighbours.sketch import Sketch
from knnlab.algorithms.neighbours.tree import within_reach
from knnlab.algorithms.neighbours.voters import Voters
from knnlab.algorithms.neighbours.votes import Poll, vote
from knnlab.algorithms.parallel import blocks, each

NO_RANKING = np.empty((0, 0), np.intp)


def weighted(rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The columns whose weight is not 0, each times its weight."""
    kept = np.flatnonzero(weights)
    return rows.take(kept, axis=1) * weights[kept]


class Scratch(NamedTuple):
    """For the queries that are searched together."""

    estimates: np.ndarray  # (queries, room): of their candidates
    rows: np.ndarray  # (queries, room)
    counts: np.ndarray
    crowded: np.ndarray  # the count at which to thin the candidates out
    limits: np.ndarray
    latest: np.ndarray  # (BATCH, window): what the screen gave last
    minima: np.ndarray
    found: np.ndarray  # (room,): one query's ranking
    totals: np.ndarray
    tallies: np.ndarray


def new_scratch(together: int, room: int, window: int, k: int, slots: int) -> Scratch:
    return Scratch(
        np.empty((together, room), np.float32),
        np.empty((together, room), np.intp),
        np.empty(together, np.intp),
        np.empty(together, np.intp),
        np.zeros(together, np.float32),
        aligned((BATCH, window), np.float32),
        np.empty(round_up(3 * k, LANES), np.float32),
        np.empty(room, np.intp),
        np.empty(room),
        np.empty((3, slots)),
    )


@inline
def _kth_or_more(estimates: np.ndarray, count: int, minima: np.ndarray, k: int) -> float:
    """Deal the estimates into piles, and take the k-th smallest of the piles' minima."""
    for pile in range(0, len(minima), LANES):
        least = repeated(np.float32(np.inf))
        for at in range(pile, count, len(minima)):
            least = min(least, load(estimates, at))
        store(minima, pile, least)
    return kth_smallest(minima, len(minima), k)


@inline
def _window_start(home: int, leaf_size: int, window: int, rows: int) -> int:
    centred = home - window // leaf_size // 2
    return max(0, min(centred, (rows - window) // leaf_size)) * leaf_size


@kernel
def scan(
    ruler: Ruler,
    sketch: Sketch,
    voters: Voters,
    poll: Poll,
    first: int,
    last: int,
    scratch: Scratch,
    nearest: np.ndarray,
) -> int:
    """Answer the poll for the queries from `first` to `last`, or fill `nearest` if there is one.

    Returns the first query not answered, which is `last` unless the candidates need more room.
    """
    screen, rows, queries, leaves = sketch
    estimates, numbers, counts, crowded, limits, latest, minima, found, totals, tallies = scratch
    (together, room), window = estimates.shape, latest.shape[1]
    k, places = item(poll.ks, len(poll.ks) - 1), len(rows.numbers)
    for start in range(first, last, together):
        stop = min(start + together, last)
        for at in range(start, stop):
            slot, home = at - start, item(leaves.homes, at)
            begin = _window_start(home, leaves.size, window, places)
            if at % BATCH == 0 or home != item(leaves.homes, at - 1):
                batch, span = at - at % BATCH, (begin, begin + window)
                estimate(screen, ruler, rows.points, queries.points, batch, span, latest)
            held = Candidates(estimates[slot], numbers[slot])
            own, seen = latest[at % BATCH], rows.numbers[begin : begin + window]
            size = np.float64(item(queries.points.sizes, at))
            limit = min(np.float64(_kth_or_more(own, window, minima, k)), NO_LIMIT)
            if screen.sharp:
                limit = min(limit + 2.5 * margin(screen, ruler, limit, size), NO_LIMIT)
            else:
                question = Question(rows.values, queries.values, item(queries.numbers, at), size, k)
                count = collect(held, 0, own, seen, limit)
                _, limit = thin_out(screen, ruler, question, held, count)
            counts[slot], limits[slot] = collect(held, 0, own, seen, limit), limit
            crowded[slot] = 2 * k + LANES

        for leaf in range(len(leaves.boxes) if window < places else 0):
            begin, end = leaf * leaves.size, min((leaf + 1) * leaves.size, places)
            for tile in range(start, stop, LANES):
                tile_limits = load(limits, tile - start)
                near = within_reach(
                    screen.formula, leaves, leaf, queries.points.tiles, tile, tile_limits
                )
                batch = -1
                while near:
                    at = tile + first_set(near)
                    near &= near - 1
                    slot, done = (
                        at - start,
                        _window_start(item(leaves.homes, at), leaves.size, window, places),
                    )
                    if at >= stop or done <= begin < done + window:
                        continue
                    if at - at % BATCH != batch:
                        batch = at - at % BATCH
                        estimate(
                            screen, ruler, rows.points, queries.points, batch, (begin, end), latest
                        )
                    held = Candidates(estimates[slot], numbers[slot])
                    count = collect(
                        held,
                        counts[slot],
                        latest[at % BATCH],
                        rows.numbers[begin:end],
                        np.float64(limits[slot]),
                    )
                    if count > crowded[slot]:
                        size = np.float64(item(queries.points.sizes, at))
                        question = Question(
                            rows.values, queries.values, item(queries.numbers, at), size, k
                        )
                        count, limit = thin_out(screen, ruler, question, held, count)
                        limits[slot], crowded[slot] = min(limit, limits[slot]), 2 * count + LANES
                        if crowded[slot] + leaves.size + LANES > room:
                            return start
                    counts[slot] = count

        for at in range(start, stop):
            slot, query = at - start, item(queries.numbers, at)
            size = np.float64(item(queries.points.sizes, at))
            question = Question(rows.values, queries.values, query, size, k)
            held, count = Candidates(estimates[slot], numbers[slot]), counts[slot]
            if count > k + LANES:
                count, _ = thin_out(screen, ruler, question, held, count)
            count = rank(screen, ruler, question, held, count, poll.root == 0, found, totals)
            if len(nearest):
                for place in range(nearest.shape[1]):
                    nearest[query, place] = item(found, place) if place < count else -1
            else:
                group = int(item(queries.points.groups, at))
                vote(poll, voters, found[:count], totals, queries.values, query, group, tallies)
    return last


def scan_all(ruler: Ruler, sketch: Sketch, voters: Voters, poll: Poll, nearest: np.ndarray) -> None:
    """`scan` for every query, in blocks that threads can share."""
    k, leaf_size, count = int(poll.ks[-1]), sketch.leaves.size, len(sketch.queries.values)
    places, columns = len(sketch.rows.numbers), sketch.rows.points.tiles.shape[1]
    has_tree = len(sketch.leaves.axes) > 0
    window = max(3 * k, 0 if has_tree else min(2**16 // columns, 2048))
    window = min(round_up(window, leaf_size), places)

    def block(tiles: slice) -> None:
        first, last = tiles.start * LANES, min(tiles.stop * LANES, count)
        room = window + 4 * k + leaf_size + 5 * LANES
        while first < last:
            together = round_up(min(2**19 // room + 1, 256, last - first), LANES)
            scratch = new_scratch(together, room, window, k, len(voters.sizes))
            first = scan(ruler, sketch, voters, poll, first, last, scratch, nearest)
            room *= 4

    steps = places * (columns + 8) / (32 if has_tree else 2) + 300 * k
    tiles = round_up(count, LANES) // LANES
    each(block, blocks(tiles, LANES * steps, least=min(8, -(-tiles // 2))))
