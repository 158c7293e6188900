"""GWO-KNN compiled, for every reading. algorithm3.py is the same method, written to be read."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from knnlab.algorithms.compiled.jit import inline, kernel
from knnlab.algorithms.compiled.lanes import LANES, load, store
from knnlab.algorithms.compiled.tiles import aligned, padded, tiled
from knnlab.algorithms.draws import branch, query_stream, uniform
from knnlab.algorithms.gwo import coefficients, decay
from knnlab.algorithms.gwo_knn.ballots import count_votes
from knnlab.algorithms.gwo_knn.leaders import best_after, best_now, best_so_far, copy_leaders
from knnlab.algorithms.gwo_knn.pack import (
    Pack,
    Rules,
    has_collapsed,
    measure,
    move_alone,
    move_together,
    relative_width,
)
from knnlab.algorithms.gwo_knn.reading import Reading
from knnlab.algorithms.neighbours.copies import copy_numbers, first_copies
from knnlab.algorithms.neighbours.distances import distances_to, embed, ruler_for
from knnlab.algorithms.neighbours.metrics import ABSOLUTES, SIGNED_SUM, Metric
from knnlab.algorithms.neighbours.target import Target, Votes
from knnlab.algorithms.parallel import blocks, each

# What a draw is renewed for. 'schedule' gives every hunt the same series of draws.
_QUERY, _HUNT, _ITERATION = 1, 2, 4
_RENEWED = {
    "repeat": 0,
    "query": _QUERY,
    "hunt": _QUERY | _HUNT,
    "iteration": _QUERY | _HUNT | _ITERATION,
    "wolf": _QUERY | _HUNT | _ITERATION,
    "schedule": _ITERATION,
}


class _Start(NamedTuple):
    positions: np.ndarray
    wolves: int
    seed: np.uint64


@inline
def _stream(renewed: int, seed: np.uint64, own_stream: np.uint64, hunt: int) -> np.uint64:
    return branch(own_stream if renewed & _QUERY else seed, hunt if renewed & _HUNT else 0)


@inline
def _hunt(
    rules: Rules,
    own_draws: bool | None,
    pack: Pack,
    wolves: int,
    k: int,
    streams: Any,
    collapsed: bool,
    widths: np.ndarray,
) -> tuple[int, bool]:
    """One hunt, from where the pack stands. Returns α's number, and whether the pack has collapsed.

    Wolves that share their draws and a point never part. From then on the first k + 2 stand for
    all, and if only their order matters the vote is already known.
    """
    positions, absent, totals, prey, leaders, _ = pack
    few = min(len(positions), (k + 1) // LANES + 1)
    live = few if collapsed else len(positions)
    measure(rules, pack, positions, prey)
    best = best_now(totals, live, np.inf, absent)
    copy_leaders(positions, best, leaders)
    for j in range(rules.iterations):
        a = decay(rules.a_min, rules.a_max, j, rules.iterations)
        if own_draws is not None:
            move_alone(rules, pack, wolves, a, branch(streams[0], j))
        else:
            if not collapsed and j % 8 == 7 and has_collapsed(positions):
                live, collapsed = few, True
            if collapsed and not (rules.remember_leaders or rules.row_votes):
                break
            r1 = uniform(streams[0], 2 * j if rules.r1_renewed & _ITERATION else 0)
            r2 = uniform(streams[1], 2 * j + 1 if rules.r2_renewed & _ITERATION else 1)
            A, C = coefficients(a, r1, r2, rules.centred)
            move_together(rules, pack, live, A, C)
        if rules.remember_leaders:
            best = best_so_far(positions, totals, live, best, leaders)
        else:
            best = best_after(totals, live, best, absent)
            copy_leaders(positions, best, leaders)
        if len(widths) and not collapsed:
            widths[j] = relative_width(positions, absent)
    return best[0][1], collapsed


@kernel
def _hunt_all(
    rules: Rules,
    own_draws: bool | None,  # None, unlike False, spares numba compiling `move_alone`
    start: _Start,
    pack: Pack,
    queries: np.ndarray,
    voters: np.ndarray,
    widths: np.ndarray,
) -> None:
    k = voters.shape[1]
    for query in range(len(queries)):
        own_stream = query_stream(start.seed, queries[query])
        for wolf in range(len(pack.absent)):
            pack.absent[wolf] = 0.0 if wolf < start.wolves else np.inf
        for h in range(k):
            if h == 0 or rules.reset_each_hunt:
                collapsed = False
                for at in range(0, start.positions.size, LANES):
                    store(pack.positions, at, load(start.positions, at))
                for f in range(len(pack.prey)):
                    pack.prey[f] = queries[query, f]
            streams = (
                _stream(rules.r1_renewed, start.seed, own_stream, h),
                _stream(rules.r2_renewed, start.seed, own_stream, h),
            )
            voter, collapsed = _hunt(
                rules, own_draws, pack, start.wolves, k, streams, collapsed, widths
            )
            if rules.row_votes:
                measure(rules, pack, start.positions, pack.leaders[0])
                voter = best_now(pack.totals, len(pack.positions), np.inf, pack.absent)[0][1]
                pack.absent[voter] = np.inf
            voters[query, h] = voter


class Hunts:
    """The hunts of one pack, whose wolves start at the training `rows`.

    Wolves that tie rank in an order that is drawn from the seed and their values, so that the
    order of the rows favours no class.
    """

    def __init__(
        self,
        rows: np.ndarray,
        metric: Metric,
        reading: Reading,
        iterations: int,
        a_range: tuple[float, float],
        seed: int,
    ) -> None:
        self.metric, self.rows = metric, embed(metric, rows)
        self.seed, self.copies = seed, copy_numbers(self.rows, seed)
        signed = metric.formula == ABSOLUTES and reading.manhattan == "signed"
        self.rules = Rules(
            formula=SIGNED_SUM if signed else metric.formula,
            p=float(metric.p),
            iterations=int(iterations),
            a_min=float(min(a_range)),
            a_max=float(max(a_range)),
            centred=reading.coefficient == "centred",
            absolute=reading.difference == "absolute",
            r1_renewed=_RENEWED[reading.draw],
            r2_renewed=_RENEWED[reading.draw if reading.draw_r2 == "same" else reading.draw_r2],
            reset_each_hunt=reading.reset == "hunt",
            prey_moves=reading.prey == "moves",
            remember_leaders=reading.leaders == "so-far",
            row_votes=reading.vote == "nearest-row",
        )
        self.own_draws = True if reading.draw == "wolf" else None

    def predict(
        self, queries: np.ndarray, ks: Sequence[int], target: Target, weights: str = "uniform"
    ) -> Votes:
        """Hunt once for the largest of the rising `ks`, then vote for each."""
        queries = embed(self.metric, queries)
        voters = self._voters(queries, ks[-1])
        distances = self._distances(queries, voters) if weights == "distance" else None
        return count_votes(self.rows, self.copies, target, queries, voters, distances, ks)

    def voters(self, queries: np.ndarray, k: int) -> np.ndarray:
        """The row (queries, k) that votes after each of the first k hunts, for all its copies."""
        return self._voters(embed(self.metric, queries), k)

    def neighbours(self, queries: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        """The voters and their distances."""
        queries = embed(self.metric, queries)
        voters = self._voters(queries, k)
        return voters, self._distances(queries, voters)

    def widths(self, query: np.ndarray) -> np.ndarray:
        """The pack's relative width after each iteration of one query's first hunt."""
        widths, start = np.zeros(self.rules.iterations), self._start(self.wolves(1))
        self._run(start, embed(self.metric, query[None]), np.empty((1, 1), np.intp), widths)
        return np.nan_to_num(widths)

    def wolves(self, k: int) -> np.ndarray:
        """Each wolf's row. Copies that share their draws never part, so k + 2 stand for all."""
        return first_copies(self.copies, len(self.rows) if self.own_draws else k + 2)

    def _distances(self, queries: np.ndarray, voters: np.ndarray) -> np.ndarray:
        ruler = ruler_for(self.metric, self.rows.shape[1])
        return distances_to(self.metric, ruler, self.rows, queries, voters)

    def _start(self, wolves: np.ndarray) -> _Start:
        # Padding repeats a wolf, so that it collapses with the pack.
        return _Start(tiled(self.rows[padded(wolves, LANES)]), len(wolves), np.uint64(self.seed))

    def _voters(self, queries: np.ndarray, k: int) -> np.ndarray:
        places = copy_numbers(queries)
        distinct, wolves = queries[first_copies(places, 1)], self.wolves(k)
        start, voters = self._start(wolves), np.empty((len(distinct), k), np.intp)
        each(
            lambda block: self._run(start, distinct[block], voters[block], np.empty(0)),
            blocks(len(distinct), k * self.rules.iterations * start.positions.size),
        )
        return wolves[voters[places]]

    def _run(
        self, start: _Start, queries: np.ndarray, voters: np.ndarray, widths: np.ndarray
    ) -> None:
        tiles, width, _ = start.positions.shape
        positions = aligned(start.positions.shape, np.float64)
        absent, totals = aligned((2, tiles * LANES), np.float64)
        pack = Pack(positions, absent, totals, *map(np.empty, [width, (3, width), (width, 4)]))
        _hunt_all(self.rules, self.own_draws, start, pack, queries, voters, widths)
