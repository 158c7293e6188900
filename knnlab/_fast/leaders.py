"""Finding α, β and δ among a pack's distances."""

from typing import Any

import numpy as np

from knnlab._fast.jit import inline
from knnlab._fast.lanes import LANES, at_most, below, count_set, first_set, item, load
from knnlab._fast.pack import coordinate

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
