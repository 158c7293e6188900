"""What one iteration of a hunt does to a pack: move, measure, rank.

A pack is an array (tiles, features, LANES); wolf w is lane w % LANES of tile w // LANES. `absent`
holds 0 for each wolf in the pack, and infinity for padding and for rows that have left. Every
total starts from it, so absent wolves move along unseen. `live` tiles are in use.
"""

from typing import Any

import numpy as np

from knnlab.algorithms.compiled.jit import inline
from knnlab.algorithms.compiled.lanes import (
    EVERY_LANE,
    LANES,
    at_most,
    below,
    count_set,
    equal,
    first_set,
    item,
    load,
    store,
)
from knnlab.algorithms.draws import uniform
from knnlab.algorithms.gwo import coefficients, follow, mean_of_three
from knnlab.algorithms.neighbours.distances import accumulate

VACANT = -1


@inline
def coordinate(pack: np.ndarray, wolf: int, f: int) -> float:
    lane = wolf % LANES
    return item(pack, (wolf - lane) * pack.shape[1] + f * LANES + lane)


@inline
def measure(
    fold: int,
    p: float,
    pack: np.ndarray,
    target: np.ndarray,
    absent: np.ndarray,
    totals: np.ndarray,
) -> None:
    width = pack.shape[1]
    for tile in range(len(pack)):
        total = load(absent, tile * LANES)
        for f in range(width):
            x = load(pack, (tile * width + f) * LANES)
            total = accumulate(fold, p, total, x - item(target, f))
        store(totals, tile * LANES, total)


@inline
def plan_step(leaders: np.ndarray, A: float, C: float, absolute: bool, plan: np.ndarray) -> None:
    """With one A and C for the pack, work out the part of eqs. 3-11 that no wolf changes.

    With M the leaders' mean they come to X ← A·X + (M − A·C·M) for a signed D, and to
    X ← M − A/3 · Σ|C·X_L − X| for an absolute one. `plan` is (features, 4).
    """
    for f in range(len(plan)):
        mean = mean_of_three(leaders[0, f], leaders[1, f], leaders[2, f])
        if absolute:
            plan[f, 3] = mean
            for rank in range(3):
                plan[f, rank] = C * leaders[rank, f]
        else:
            plan[f, 3] = mean - A * C * mean


@inline
def step_together(x: Any, plan: np.ndarray, f: int, A: float, absolute: bool) -> Any:
    if not absolute:
        return A * x + item(plan, 4 * f + 3)
    gaps = abs(item(plan, 4 * f) - x) + abs(item(plan, 4 * f + 1) - x)
    return item(plan, 4 * f + 3) - A / 3.0 * (gaps + abs(item(plan, 4 * f + 2) - x))


@inline
def step_alone(
    x: Any, leaders: np.ndarray, f: int, r: Any, a: float, centred: bool, absolute: bool
) -> Any:
    """Eqs. 3-12 with six draws `r` of the wolf's own: r1 and r2 for each leader."""
    A1, C1 = coefficients(a, r[0], r[1], centred)
    A2, C2 = coefficients(a, r[2], r[3], centred)
    A3, C3 = coefficients(a, r[4], r[5], centred)
    return mean_of_three(
        follow(x, leaders[0, f], A1, C1, absolute),
        follow(x, leaders[1, f], A2, C2, absolute),
        follow(x, leaders[2, f], A3, C3, absolute),
    )


@inline
def own_draws(stream: Any, cell: int, drawn: np.ndarray) -> Any:
    """Six lanes of draws for one feature of one tile; `drawn` keeps a copy."""
    for i in range(len(drawn)):
        drawn[i] = uniform(stream, cell * 6 * LANES + i)
    return (
        load(drawn, 0),
        load(drawn, LANES),
        load(drawn, 2 * LANES),
        load(drawn, 3 * LANES),
        load(drawn, 4 * LANES),
        load(drawn, 5 * LANES),
    )


@inline
def challenge(totals: np.ndarray, live: int, hint: float, best: Any) -> Any:
    """The best three of `best` and the wolves whose total is at most `hint`.

    `best` is three (total, wolf) pairs, in order. Equal totals: the holder keeps its place, then
    the earlier wolf comes first.
    """
    first, second, third = best
    for start in range(0, live * LANES, LANES):
        values = load(totals, start)
        bits = at_most(values, hint) & below(values, third[0])
        while bits:
            wolf = start + first_set(bits)
            bits &= bits - 1
            entry = (item(totals, wolf), wolf)
            if entry[0] < first[0]:
                first, second, third = entry, first, second
            elif entry[0] < second[0]:
                second, third = entry, second
            elif entry[0] < third[0]:
                third = entry
            else:
                bits &= below(values, third[0])
    return first, second, third


@inline
def _next_present(absent: np.ndarray, taken: int, also_taken: int) -> tuple[float, int]:
    wolf = 0
    while wolf + 1 < len(absent) and (absent[wolf] != 0 or wolf in (taken, also_taken)):
        wolf += 1
    return np.inf, wolf


@inline
def best_now(totals: np.ndarray, live: int, hint: float, absent: np.ndarray) -> Any:
    """The three nearest wolves. Those whose totals overflowed rank last, in row order."""
    nobody = (np.inf, VACANT)
    first, second, third = challenge(totals, live, hint, (nobody, nobody, nobody))
    if third[1] == VACANT:
        if first[1] == VACANT:
            first = _next_present(absent, VACANT, VACANT)
        if second[1] == VACANT:
            second = _next_present(absent, first[1], VACANT)
        third = _next_present(absent, first[1], second[1])
    return first, second, third


@inline
def best_after(totals: np.ndarray, live: int, last: Any, absent: np.ndarray) -> Any:
    """`best_now`, given the `last` three. Mostly they still lead, which is quick to confirm."""
    (_, alpha), (_, beta), (_, delta) = last
    first, second, third = item(totals, alpha), item(totals, beta), item(totals, delta)
    near = 0
    for start in range(0, live * LANES, LANES):
        near += count_set(at_most(load(totals, start), third))
    if (near == 3) & (first < second) & (second < third):
        return (first, alpha), (second, beta), (third, delta)
    # No wolf that is farther than all three can lead.
    hint = np.inf if np.isnan(first + second + third) else max(first, second, third)
    return best_now(totals, live, hint, absent)


@inline
def copy_leaders(pack: np.ndarray, best: Any, leaders: np.ndarray) -> None:
    for rank in range(3):
        for f in range(pack.shape[1]):
            leaders[rank, f] = coordinate(pack, best[rank][1], f)


@inline
def promote(pack: np.ndarray, totals: np.ndarray, live: int, best: Any, leaders: np.ndarray) -> Any:
    """Update the best three positions so far. A beaten leader moves down a rank."""
    held = (best[0][0], -1), (best[1][0], -2), (best[2][0], -3)
    won = challenge(totals, live, np.inf, held)
    if won[2][1] == -3:
        return best
    for rank in range(2, -1, -1):
        wolf = won[rank][1]
        for f in range(pack.shape[1]):
            leaders[rank, f] = leaders[-1 - wolf, f] if wolf < 0 else coordinate(pack, wolf, f)
    return (won[0] if won[0][1] >= 0 else best[0]), won[1], won[2]


@inline
def has_collapsed(pack: np.ndarray) -> bool:
    """Whether all wolves stand on one point, to the last bit."""
    width = pack.shape[1]
    for tile in range(len(pack)):
        for f in range(width):
            if equal(load(pack, (tile * width + f) * LANES), item(pack, f * LANES)) != EVERY_LANE:
                return False
    return True


@inline
def relative_width(pack: np.ndarray, absent: np.ndarray) -> float:
    """The pack's range over its largest magnitude, in the feature where that is greatest."""
    widest = 0.0
    for f in range(pack.shape[1]):
        low, high = np.inf, -np.inf
        for wolf in range(len(absent)):
            if absent[wolf] == 0:
                x = coordinate(pack, wolf, f)
                low, high = min(low, x), max(high, x)
        if high > low:
            widest = max(widest, (high - low) / max(-low, high))
    return widest
