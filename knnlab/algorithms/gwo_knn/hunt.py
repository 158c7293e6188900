"""GWO-KNN (the paper's Algorithm 3): one implementation for every reading."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from knnlab.algorithms.compiled.jit import inline, kernel
from knnlab.algorithms.compiled.lanes import LANES, item, load, store
from knnlab.algorithms.compiled.tiles import aligned, round_up
from knnlab.algorithms.draws import branch, query_streams, uniform
from knnlab.algorithms.gwo import coefficients, decay
from knnlab.algorithms.gwo_knn.pack import (
    best_after,
    best_now,
    copy_leaders,
    has_collapsed,
    measure,
    own_draws,
    plan_step,
    promote,
    relative_width,
    step_alone,
    step_together,
)
from knnlab.algorithms.gwo_knn.reading import Reading
from knnlab.algorithms.neighbours.distances import accumulate, embed, totals_to
from knnlab.algorithms.neighbours.metrics import ABSOLUTES, SIGNED_SUM, Metric
from knnlab.algorithms.neighbours.votes import Target, Votes, count_votes, vote_weights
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


class _Rules(NamedTuple):
    fold: int
    p: float
    iterations: int
    a_min: float
    a_max: float
    centred: bool
    absolute: bool
    r1_renewed: int
    r2_renewed: int
    reset_each_hunt: bool
    prey_moves: bool
    remember_leaders: bool
    row_votes: bool


@inline
def _stream(renewed: int, seed: np.uint64, query_stream: np.uint64, hunt: int) -> np.uint64:
    return branch(query_stream if renewed & _QUERY else seed, hunt if renewed & _HUNT else 0)


@cache
def _hunter(alone: bool) -> Callable[..., None]:
    @kernel
    def hunt(
        rules: _Rules,
        seed: np.uint64,
        home: np.ndarray,
        count: int,
        queries: np.ndarray,
        streams: np.ndarray,
        pack: np.ndarray,
        absent: np.ndarray,
        totals: np.ndarray,
        prey: np.ndarray,
        leaders: np.ndarray,
        plan: np.ndarray,
        drawn: np.ndarray,
        voters: np.ndarray,
        widths: np.ndarray,
    ) -> None:
        tiles, width, fold, p = len(home), len(prey), rules.fold, rules.p
        absolute = rules.absolute
        for query in range(len(queries)):
            for wolf in range(len(absent)):
                absent[wolf] = 0.0 if wolf < count else np.inf
            live, collapsed = tiles, False
            for h in range(voters.shape[1]):
                if h == 0 or rules.reset_each_hunt:
                    live, collapsed = tiles, False
                    for at in range(0, home.size, LANES):
                        store(pack, at, load(home, at))
                    for f in range(width):
                        prey[f] = queries[query, f]
                r1_stream = _stream(rules.r1_renewed, seed, streams[query], h)
                r2_stream = _stream(rules.r2_renewed, seed, streams[query], h)
                measure(fold, p, pack, prey, absent, totals)
                best = best_now(totals, live, np.inf, absent)
                copy_leaders(pack, best, leaders)

                for j in range(rules.iterations):
                    # Wolves that share their draws and a point never part. From then on three
                    # stand for all, and if only their order matters the vote is already known.
                    if not (alone or collapsed) and j % 8 == 7 and has_collapsed(pack):
                        gone = voters.shape[1] if rules.row_votes else 0
                        live, collapsed = min(tiles, (gone + 1) // LANES + 1), True
                    if collapsed and not (rules.remember_leaders or rules.row_votes):
                        break

                    a = decay(rules.a_min, rules.a_max, j, rules.iterations)
                    if alone:
                        stream = branch(r1_stream, j)
                    else:
                        r1 = uniform(r1_stream, 2 * j if rules.r1_renewed & _ITERATION else 0)
                        r2 = uniform(r2_stream, 2 * j + 1 if rules.r2_renewed & _ITERATION else 1)
                        A, C = coefficients(a, r1, r2, rules.centred)
                        plan_step(leaders, A, C, absolute, plan)
                    for f in range(width if rules.prey_moves else 0):
                        if alone:
                            own_draws(stream, tiles * width + f, drawn)
                            prey[f] = step_alone(
                                prey[f], leaders, f, drawn, a, rules.centred, absolute
                            )
                        else:
                            prey[f] = step_together(prey[f], plan, f, A, absolute)
                    for tile in range(live):
                        total = load(absent, tile * LANES)
                        for f in range(width):
                            cell = tile * width + f
                            x = load(pack, cell * LANES)
                            if alone:
                                r = own_draws(stream, cell, drawn)
                                x = step_alone(x, leaders, f, r, a, rules.centred, absolute)
                            else:
                                x = step_together(x, plan, f, A, absolute)
                            store(pack, cell * LANES, x)
                            total = accumulate(fold, p, total, x - item(prey, f))
                        store(totals, tile * LANES, total)

                    if rules.remember_leaders:
                        best = promote(pack, totals, live, best, leaders)
                    else:
                        best = best_after(totals, live, best, absent)
                        copy_leaders(pack, best, leaders)
                    if len(widths) and not collapsed:
                        widths[j] = relative_width(pack, absent)

                voter = best[0][1]
                if rules.row_votes:
                    measure(fold, p, home, leaders, absent, totals)  # α is the first row
                    voter = best_now(totals, tiles, np.inf, absent)[0][1]
                    absent[voter] = np.inf
                voters[query, h] = voter

    return hunt


class Hunts:
    """The hunts of one pack, whose wolves start at the training `rows`."""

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
        rows = self.rows
        self.count, width = rows.shape
        # Padding repeats the first wolf, so that it collapses with the pack.
        wolves = np.arange(round_up(self.count, LANES)).reshape(-1, LANES)
        self.home = aligned((len(wolves), width, LANES), np.float64)
        self.home[...] = rows[np.where(wolves < self.count, wolves, 0)].transpose(0, 2, 1)
        self.seed = seed
        signed = metric.fold == ABSOLUTES and reading.manhattan == "signed"
        self.rules = _Rules(
            fold=SIGNED_SUM if signed else metric.fold,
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
        self.kernel = _hunter(
            reading.draw == "wolf",
        )

    def predict(
        self, queries: np.ndarray, ks: Sequence[int], target: Target, weights: str = "uniform"
    ) -> Votes:
        """Hunt once for the largest of the rising `ks`, then vote for each."""
        voters = self.voters(queries, ks[-1])
        totals = totals_to(self.metric, self.rows, embed(self.metric, queries), voters)
        return count_votes(voters, target, ks, vote_weights(weights, self.metric, totals))

    def voters(self, queries: np.ndarray, k: int) -> np.ndarray:
        """The row (queries, k) that votes after each of the first k hunts."""
        queries = embed(self.metric, queries)
        voters = np.empty((len(queries), k), np.intp)
        each(
            lambda block: self._run(queries[block], voters[block], np.empty(0)),
            blocks(len(queries), k * self.rules.iterations * self.home.size),
        )
        return voters

    def widths(self, query: np.ndarray) -> np.ndarray:
        """The pack's relative width after each iteration of one query's first hunt."""
        widths = np.zeros(self.rules.iterations)
        self._run(embed(self.metric, query[None]), np.empty((1, 1), np.intp), widths)
        return np.nan_to_num(widths)

    def _run(self, queries: np.ndarray, voters: np.ndarray, widths: np.ndarray) -> None:
        tiles, width, _ = self.home.shape
        per_wolf = (tiles * LANES,)
        scratch = (
            self.home.shape,
            per_wolf,
            per_wolf,
            (width,),
            (3, width),
            (width, 4),
            (6 * LANES,),
        )
        self.kernel(
            self.rules,
            np.uint64(self.seed),
            self.home,
            self.count,
            queries,
            query_streams(self.seed, queries),
            *(aligned(shape, np.float64) for shape in scratch),
            voters,
            widths,
        )
