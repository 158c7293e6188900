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
    Ranking,
    collect,
    kth_smallest,
    rank,
    thin_out,
)
from knnlab.algorithms.neighbours.distances import Ruler
from knnlab.algorithms.neighbours.screen import NO_LIMIT, Job, estimate, margin
from knnlab.algorithms.neighbours.sketch import Sketch
from knnlab.algorithms.neighbours.tree import LEAF, within_reach
from knnlab.algorithms.neighbours.voters import Voters
from knnlab.algorithms.neighbours.votes import Poll, vote
from knnlab.algorithms.parallel import blocks, each

NO_RANKING = np.empty((0, 0), np.intp)


class Scratch(NamedTuple):
    """For the queries that are searched together."""

    estimates: np.ndarray  # (queries, room): of their candidates
    rows: np.ndarray  # (queries, room)
    counts: np.ndarray
    crowded: np.ndarray  # the count at which to thin the candidates out
    limits: np.ndarray
    latest: np.ndarray  # (LANES, window): what the screen gave last
    minima: np.ndarray
    ranking: Ranking
    tallies: np.ndarray


def new_scratch(together: int, room: int, window: int, k: int, slots: int) -> Scratch:
    spare = Candidates(np.empty(room, np.float32), np.empty(room, np.intp))
    return Scratch(
        np.empty((together, room), np.float32),
        np.empty((together, room), np.intp),
        np.empty(together, np.intp),
        np.empty(together, np.intp),
        np.zeros(together, np.float32),
        aligned((LANES, window), np.float32),
        np.empty(round_up(3 * k, LANES), np.float32),
        Ranking(np.empty(room, np.intp), np.empty(room), spare),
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
def _window_start(sketch: Sketch, at: int, window: int) -> int:
    centred = item(sketch.leaves.homes, at) - window // LEAF // 2
    return max(0, min(centred, (len(sketch.rows.numbers) - window) // LEAF)) * LEAF


@inline
def _columns_in_use(ruler: Ruler) -> float:
    count = 0.0
    for f in range(len(ruler.weights)):
        count += item(ruler.weights, f) != 0
    return count


@inline
def _question(sketch: Sketch, at: int, k: int) -> Question:
    rows, queries = sketch.rows, sketch.queries
    size = np.float64(item(queries.points.sizes, at))
    return Question(rows.values, queries.values, item(queries.numbers, at), size, k)


@inline
def _search_windows(
    ruler: Ruler, sketch: Sketch, start: int, stop: int, k: int, most: float, scratch: Scratch
) -> None:
    """Gives each query its first candidates, and a limit of at `most`."""
    screen, rows, queries, leaves = sketch
    window, run_end = scratch.latest.shape[1], start
    for at in range(start, stop):
        slot, lane, begin = at - start, at % LANES, _window_start(sketch, at, window)
        if at == run_end:  # of the queries that share a tile and a home
            run_end += 1
            last, home = min(stop, at - lane + LANES), item(leaves.homes, at)
            while run_end < last and item(leaves.homes, run_end) == home:
                run_end += 1
            job = Job(at - lane, ((1 << (run_end - at)) - 1) << lane, begin, begin + window)
            estimate(screen, ruler, rows.points, queries.points, job, scratch.latest)
        held = Candidates(scratch.estimates[slot], scratch.rows[slot])
        latest, question = scratch.latest[lane], _question(sketch, at, k)
        limit = min(_kth_or_more(latest, window, scratch.minima, k), most)
        if screen.sharp:
            limit = min(limit + 2.5 * margin(screen, ruler, limit, question.size), most)
        else:
            count = collect(held, 0, latest, rows.numbers, begin, begin + window, limit)
            limit = min(thin_out(screen, ruler, question, held, count)[1], most)
        scratch.counts[slot] = collect(held, 0, latest, rows.numbers, begin, begin + window, limit)
        scratch.limits[slot], scratch.crowded[slot] = limit, 2 * k + LANES


@inline
def _search_leaves(
    ruler: Ruler, sketch: Sketch, start: int, stop: int, k: int, scratch: Scratch
) -> bool:
    """Returns whether there was room for the candidates."""
    screen, rows, queries, leaves = sketch
    estimates, numbers, counts, crowded, limits, latest = scratch[:6]
    window, places = latest.shape[1], len(rows.numbers)
    for begin in range(0, places if window < places else 0, LEAF):
        leaf, end = begin // LEAF, min(begin + LEAF, places)
        for tile in range(start, stop, LANES):
            reach = load(limits, tile - start)
            near = within_reach(screen.formula, leaves, leaf, queries.points.tiles, tile, reach)
            if near:
                job = Job(tile, near, begin, end)
                estimate(screen, ruler, rows.points, queries.points, job, latest)
            while near:
                at = tile + first_set(near)
                near &= near - 1
                if at >= stop or 0 <= begin - _window_start(sketch, at, window) < window:
                    continue
                slot = at - start
                held, limit = Candidates(estimates[slot], numbers[slot]), np.float64(limits[slot])
                own = latest[at - tile]
                count = collect(held, counts[slot], own, rows.numbers, begin, end, limit)
                if count > crowded[slot]:
                    count, lower = thin_out(screen, ruler, _question(sketch, at, k), held, count)
                    limits[slot], crowded[slot] = min(limit, lower), 2 * count + LANES
                    if crowded[slot] + LEAF + LANES > len(held.rows):
                        return False
                counts[slot] = count
    return True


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
    screen, (found, totals, _) = sketch.screen, scratch.ranking
    k, together = item(poll.ks, len(poll.ks) - 1), len(scratch.counts)
    # By Hamming distance, most rows may differ in every column. Those are counted, not collected.
    farthest = _columns_in_use(ruler) if len(voters.eligible) else np.inf
    for start in range(first, last, together):
        stop = min(start + together, last)
        _search_windows(ruler, sketch, start, stop, k, min(farthest - 0.5, NO_LIMIT), scratch)
        if not _search_leaves(ruler, sketch, start, stop, k, scratch):
            return start
        for at in range(start, stop):
            held = Candidates(scratch.estimates[at - start], scratch.rows[at - start])
            question, count = _question(sketch, at, k), scratch.counts[at - start]
            if count > k + 2 * LANES:
                count, _ = thin_out(screen, ruler, question, held, count)
            count = rank(screen, ruler, question, held, count, poll.root == 0, scratch.ranking)
            if len(voters.eligible):
                while count and item(totals, count - 1) == farthest:
                    count -= 1
                totals[count] = farthest
            query, group = question.query, int(item(sketch.queries.points.groups, at))
            for place in range(nearest.shape[1]):
                nearest[query, place] = item(found, place) if place < count else -1
            if not len(nearest):
                vote(poll, voters, found[:count], totals, query, group, scratch.tallies)
    return last


def scan_all(ruler: Ruler, sketch: Sketch, voters: Voters, poll: Poll, nearest: np.ndarray) -> None:
    """`scan` for every query, in blocks that threads can share."""
    k, count = int(poll.ks[-1]), len(sketch.queries.values)
    places, columns = len(sketch.rows.numbers), sketch.rows.points.tiles.shape[1]
    has_tree = len(sketch.leaves.axes) > 0
    # Without a tree, a window as large as the cache holds gives a closer first limit.
    window = 3 * k if has_tree else max(3 * k, min(2**17 // columns, 1024 + 12 * k))
    window = min(round_up(window, LEAF), places)

    def block(tiles: slice) -> None:
        first, last = tiles.start * LANES, min(tiles.stop * LANES, count)
        room = window + 4 * k + LEAF + 5 * LANES
        while first < last:
            together = round_up(min(2**19 // room + 1, 256, last - first), LANES)
            scratch = new_scratch(together, room, window, k, len(voters.sizes))
            first = scan(ruler, sketch, voters, poll, first, last, scratch, nearest)
            room *= 4

    # A tree skips most rows. Blocks of several tiles share each fetch of the rows.
    steps = places * (columns + 8) / (32 if has_tree else 2) + 300 * k
    tiles = round_up(count, LANES) // LANES
    each(block, blocks(tiles, LANES * steps, least=min(8, -(-tiles // 2))))
