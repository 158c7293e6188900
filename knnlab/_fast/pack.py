"""The state of a hunt: how one iteration moves it (eqs. 3-12), and which wolves then lead."""

from typing import Any, NamedTuple

import numpy as np

from knnlab._fast.distances import ABSOLUTES, SIGNED_SUM, SQUARES, accumulate
from knnlab._fast.jit import inline
from knnlab._fast.lanes import (
    EVERY_LANE,
    LANES,
    at_most,
    below,
    count_set,
    equal,
    first_set,
    item,
    largest_lane,
    load,
    repeated,
    store,
)
from knnlab.core.gwo import coefficients, follow, mean_of_three
from knnlab.core.hashing import uniform


class Rules(NamedTuple):
    """A metric and a reading, in the form that compiled code takes."""

    formula: int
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


class Pack(NamedTuple):
    """Wolf w is lane w % LANES of tile w // LANES. Functions that take `live` use that many tiles.

    `absent` holds 0 for each wolf in the pack, and infinity for padding and for rows that have
    left. Every distance starts from it, so absent wolves move along unseen.
    """

    positions: np.ndarray  # (tiles, features, LANES)
    absent: np.ndarray  # (wolves,)
    distances: np.ndarray  # (wolves,): how far each is from the prey
    prey: np.ndarray  # (features,)
    leaders: np.ndarray  # (3, features)
    common: np.ndarray  # (features, 4): the terms of a move that are the same for every wolf


@inline
def coordinate(positions: np.ndarray, wolf: int, f: int) -> float:
    lane = wolf % LANES
    return item(positions, (wolf - lane) * positions.shape[1] + f * LANES + lane)


@inline
def measure(rules: Rules, pack: Pack, positions: np.ndarray, point: np.ndarray) -> None:
    width = len(pack.prey)
    for tile in range(len(positions)):
        distance = load(pack.absent, tile * LANES)
        for f in range(width):
            x = load(positions, (tile * width + f) * LANES)
            distance = accumulate(rules.formula, rules.p, distance, x - item(point, f))
        store(pack.distances, tile * LANES, distance)


@inline
def _step_together(x: Any, common: np.ndarray, f: int, A: float, absolute: bool) -> Any:
    if not absolute:
        return A * x + item(common, 4 * f + 3)
    gaps = abs(item(common, 4 * f) - x) + abs(item(common, 4 * f + 1) - x)
    return item(common, 4 * f + 3) - A / 3.0 * (gaps + abs(item(common, 4 * f + 2) - x))


@inline
def _move_tiles(formula: int, p: float, absolute: bool, pack: Pack, live: int, A: float) -> None:
    positions, absent, distances, prey, _, common = pack
    for tile in range(live):
        distance = load(absent, tile * LANES)
        for f in range(len(prey)):
            at = (tile * len(prey) + f) * LANES
            x = _step_together(load(positions, at), common, f, A, absolute)
            store(positions, at, x)
            distance = accumulate(formula, p, distance, x - item(prey, f))
        store(distances, tile * LANES, distance)


@inline
def move_together(rules: Rules, pack: Pack, live: int, A: float, C: float) -> None:
    """Move and measure the pack, with one A and C for all.

    With M the leaders' mean, eqs. 3-11 come to X ← A·X + (M − A·C·M) for a signed D, and to
    X ← M − A/3 · Σ|C·X_L − X| for an absolute one.
    """
    prey, leaders, common = pack.prey, pack.leaders, pack.common
    formula, p, absolute, width = rules.formula, rules.p, rules.absolute, len(prey)
    for f in range(width):
        mean = mean_of_three(leaders[0, f], leaders[1, f], leaders[2, f])
        if absolute:
            common[f, 3] = mean
            for rank in range(3):
                common[f, rank] = C * leaders[rank, f]
        else:
            common[f, 3] = mean - A * C * mean
        if rules.prey_moves:
            prey[f] = _step_together(prey[f], common, f, A, absolute)
    # The usual cases are compiled for their constants.
    if formula == SQUARES and absolute:
        _move_tiles(SQUARES, p, True, pack, live, A)
    elif formula == SQUARES:
        _move_tiles(SQUARES, p, False, pack, live, A)
    elif formula == ABSOLUTES and absolute:
        _move_tiles(ABSOLUTES, p, True, pack, live, A)
    elif formula == SIGNED_SUM and not absolute:
        _move_tiles(SIGNED_SUM, p, False, pack, live, A)
    else:
        _move_tiles(formula, p, absolute, pack, live, A)


@inline
def _step_alone(rules: Rules, x: float, leader: float, a: float, stream: Any, n: int) -> float:
    A, C = coefficients(a, uniform(stream, 2 * n), uniform(stream, 2 * n + 1), rules.centred)
    return follow(x, leader, A, C, rules.absolute)


@inline
def _moved_alone(rules: Rules, x: float, leaders: Any, a: float, stream: Any, n: int) -> float:
    return mean_of_three(
        _step_alone(rules, x, leaders[0], a, stream, 3 * n),
        _step_alone(rules, x, leaders[1], a, stream, 3 * n + 1),
        _step_alone(rules, x, leaders[2], a, stream, 3 * n + 2),
    )


@inline
def move_alone(rules: Rules, pack: Pack, count: int, a: float, stream: Any) -> None:
    """Move and measure `count` wolves, with new draws for each feature, wolf and leader."""
    for f in range(len(pack.prey)):
        leaders = pack.leaders[0, f], pack.leaders[1, f], pack.leaders[2, f]
        first = f * (count + 1)  # the prey draws as one more wolf
        for tile in range(len(pack.positions)):
            xs = pack.positions[tile, f]
            for lane in range(len(xs)):
                wolf = tile * LANES + lane
                xs[lane] = _moved_alone(rules, xs[lane], leaders, a, stream, first + wolf)
        if rules.prey_moves:
            pack.prey[f] = _moved_alone(rules, pack.prey[f], leaders, a, stream, first + count)
    measure(rules, pack, pack.positions, pack.prey)


@inline
def has_collapsed(positions: np.ndarray) -> bool:
    """Whether all wolves stand on one point, to the last bit."""
    width = positions.shape[1]
    for tile in range(len(positions)):
        for f in range(width):
            xs = load(positions, (tile * width + f) * LANES)
            if equal(xs, item(positions, f * LANES)) != EVERY_LANE:
                return False
    return True


@inline
def relative_width(positions: np.ndarray, absent: np.ndarray) -> float:
    """The pack's range over its largest magnitude, in the feature where that is greatest."""
    width, widest = positions.shape[1], 0.0
    for f in range(width):
        lows, highs = repeated(np.inf), repeated(-np.inf)
        for tile in range(len(positions)):
            xs = load(positions, (tile * width + f) * LANES)
            away = load(absent, tile * LANES)
            lows, highs = min(lows, xs + away), max(highs, xs - away)
        low, high = -largest_lane(0.0 - lows), largest_lane(highs)
        if high > low:
            widest = max(widest, (high - low) / max(-low, high))
    return widest


_VACANT = -1


@inline
def _best_three(distances: np.ndarray, live: int, hint: float, best: Any) -> Any:
    """The best three of `best` and the wolves whose distance is at most `hint`.

    `best` is three (distance, wolf) pairs, in order. At equal distances the holder keeps its
    place, and then the earlier wolf comes first.
    """
    first, second, third = best
    for start in range(0, live * LANES, LANES):
        values = load(distances, start)
        bits = at_most(values, hint) & below(values, third[0])
        while bits:
            wolf = start + first_set(bits)
            bits &= bits - 1
            entry = (item(distances, wolf), wolf)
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
def best_now(distances: np.ndarray, live: int, hint: float, absent: np.ndarray) -> Any:
    """The three nearest wolves. Those whose distances overflowed rank last, in row order."""
    nobody = (np.inf, _VACANT)
    first, second, third = _best_three(distances, live, hint, (nobody, nobody, nobody))
    if third[1] == _VACANT:
        if first[1] == _VACANT:
            first = _next_present(absent, _VACANT, _VACANT)
        if second[1] == _VACANT:
            second = _next_present(absent, first[1], _VACANT)
        third = _next_present(absent, first[1], second[1])
    return first, second, third


@inline
def best_after(distances: np.ndarray, live: int, last: Any, absent: np.ndarray) -> Any:
    """`best_now`, given the `last` three. Mostly they still lead, which is quick to confirm."""
    (_, alpha), (_, beta), (_, delta) = last
    first, second, third = item(distances, alpha), item(distances, beta), item(distances, delta)
    near = 0
    for start in range(0, live * LANES, LANES):
        near += count_set(at_most(load(distances, start), third))
    if (near == 3) & (first < second) & (second < third):
        return (first, alpha), (second, beta), (third, delta)
    # No wolf that is farther than all three can lead.
    hint = np.inf if np.isnan(first + second + third) else max(max(first, second), third)
    return best_now(distances, live, hint, absent)


@inline
def copy_leaders(positions: np.ndarray, best: Any, leaders: np.ndarray) -> None:
    for rank in range(3):
        for f in range(positions.shape[1]):
            leaders[rank, f] = coordinate(positions, best[rank][1], f)


@inline
def best_so_far(
    positions: np.ndarray, distances: np.ndarray, live: int, best: Any, leaders: np.ndarray
) -> Any:
    """Update the best three positions so far. A beaten leader moves down a rank."""
    held = (best[0][0], -1), (best[1][0], -2), (best[2][0], -3)  # -1 stands for the old α
    won = _best_three(distances, live, np.inf, held)
    if won[2][1] == -3:
        return best
    for rank in range(2, -1, -1):
        wolf = won[rank][1]
        for f in range(positions.shape[1]):
            x = leaders[-1 - wolf, f] if wolf < 0 else coordinate(positions, wolf, f)
            leaders[rank, f] = x
    return (won[0] if won[0][1] >= 0 else best[0]), won[1], won[2]
