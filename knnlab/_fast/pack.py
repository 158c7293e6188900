"""The state of a hunt, and how one iteration moves it (eqs. 3-12)."""

from typing import Any, NamedTuple

import numpy as np

from knnlab._fast.distances import ABSOLUTES, SIGNED_SUM, SQUARES, accumulate
from knnlab._fast.jit import inline
from knnlab._fast.lanes import EVERY_LANE, LANES, equal, item, largest_lane, load, repeated, store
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
