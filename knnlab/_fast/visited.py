"""Moving subsets that were tried before to new ones nearby, for optimisers/visited.py."""

import numpy as np

from knnlab._fast.jit import inline, kernel
from knnlab.core.hashing import branch, uniform

_TRIES = 200


@inline
def _slot(seen: np.ndarray, subset: np.ndarray) -> tuple[np.int64, np.uint64]:
    """Where a subset's 64-bit hash stands in the table, or would. 0 marks a free slot."""
    key = np.uint64(0)
    for kept in subset:
        key = branch(key, kept)
    slot = np.int64(key % np.uint64(len(seen)))
    while seen[slot] != 0 and seen[slot] != key:
        slot = (slot + 1) % len(seen)
    return slot, key


@inline
def _nudge(subset: np.ndarray, start: np.ndarray, a: float, tries: int, stream: np.uint64) -> None:
    """Set `subset` to one near `start`.

    A coin decides whether to add or to drop. Mostly one feature changes, but while `a` is large
    it can be most of the subset's size. The more `tries` have failed, the more flips come on top.
    """
    features, size = len(start), 0
    for f in range(features):
        subset[f] = start[f]
        size += start[f]
    dropping = uniform(stream, 0) < 0.5
    left = size if dropping else features - size
    flips = int((1 + 0.375 * a * min(left, max(1, size))) ** uniform(stream, 1))
    for f in range(features):
        if start[f] == dropping:
            if uniform(stream, 2 + f) * left < flips:
                subset[f], flips = not dropping, flips - 1
            left -= 1
    for extra in range(tries // 8):
        f = int(uniform(stream, 2 + features + extra) * features)
        subset[f] = not start[f]


@kernel
def avoid_seen(
    pack: np.ndarray, before: np.ndarray, seen: np.ndarray, a: float, seed: np.uint64
) -> int:
    new = 0
    for wolf in range(len(pack)):
        slot, key = _slot(seen, pack[wolf])
        for attempt in range(_TRIES):
            if seen[slot] == 0:
                break
            _nudge(pack[wolf], before[wolf], a, attempt, branch(branch(seed, wolf), attempt))
            slot, key = _slot(seen, pack[wolf])
        new += seen[slot] == 0
        seen[slot] = key
    return new
