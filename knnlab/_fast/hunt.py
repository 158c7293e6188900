"""GWO-KNN compiled, for every reading. gwo_knn/algorithm3.py is the same, written to be read."""

from typing import Any, NamedTuple

import numpy as np

from knnlab._fast.jit import inline, kernel
from knnlab._fast.lanes import LANES, load, store
from knnlab._fast.layout import aligned, padded, tiled
from knnlab._fast.pack import (
    Pack,
    Rules,
    best_after,
    best_now,
    best_so_far,
    copy_leaders,
    has_collapsed,
    measure,
    move_alone,
    move_together,
    relative_width,
)
from knnlab.core.gwo import coefficients, decay
from knnlab.core.hashing import branch, uniform

# These flags say what a draw is renewed for. 'schedule' gives every hunt the same draws.
_QUERY, _HUNT, _ITERATION = 1, 2, 4
RENEWED = {
    "repeat": 0,
    "query": _QUERY,
    "hunt": _QUERY | _HUNT,
    "iteration": _QUERY | _HUNT | _ITERATION,
    "wolf": _QUERY | _HUNT | _ITERATION,
    "schedule": _ITERATION,
}


class Start(NamedTuple):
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
    positions, absent, distances, prey, leaders, _ = pack
    few = min(len(positions), (k + 1) // LANES + 1)
    live = few if collapsed else len(positions)
    measure(rules, pack, positions, prey)
    best = best_now(distances, live, np.inf, absent)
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
            best = best_so_far(positions, distances, live, best, leaders)
        else:
            best = best_after(distances, live, best, absent)
            copy_leaders(positions, best, leaders)
        if len(widths) and not collapsed:
            widths[j] = relative_width(positions, absent)
    return best[0][1], collapsed


@kernel
def _hunt_all(
    rules: Rules,
    own_draws: bool | None,  # With None, unlike False, numba does not compile `move_alone`.
    start: Start,
    pack: Pack,
    queries: np.ndarray,
    voters: np.ndarray,
    widths: np.ndarray,
) -> None:
    k = voters.shape[1]
    for query in range(len(queries)):
        own_stream = start.seed
        for f in range(len(pack.prey)):  # Adding 0.0 makes -0 and 0 the same.
            own_stream = branch(own_stream, np.float64(queries[query, f] + 0.0).view(np.uint64))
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
                voter = best_now(pack.distances, len(pack.positions), np.inf, pack.absent)[0][1]
                pack.absent[voter] = np.inf
            voters[query, h] = voter


def run_hunts(
    rules: Rules, own_draws: bool, start: Start, queries: np.ndarray, k: int, traced: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """The wolf that votes after each hunt (queries, k) and, if `traced`, the pack's widths."""
    tiles, width, _ = start.positions.shape
    positions = aligned(start.positions.shape, np.float64)
    absent, distances = aligned((2, tiles * LANES), np.float64)
    pack = Pack(positions, absent, distances, *map(np.empty, [width, (3, width), (width, 4)]))
    voters, widths = np.empty((len(queries), k), np.intp), np.zeros(rules.iterations * traced)
    _hunt_all(rules, own_draws or None, start, pack, queries, voters, widths)
    return voters, widths


def start_at(wolves: np.ndarray, seed: int) -> Start:
    """The last wolf is repeated to fill its tile, so that the padding collapses with the pack."""
    return Start(tiled(wolves[padded(np.arange(len(wolves)), LANES)]), len(wolves), np.uint64(seed))
