"""Keeping a feature search's candidates non-empty and new."""

import numpy as np

from knnlab.algorithms.compiled.jit import inline, kernel
from knnlab.algorithms.draws import branch, uniform

_TRIES = 200


@inline
def _slot(seen: np.ndarray, bits: np.ndarray) -> tuple[np.int64, np.uint64]:
    """Where a candidate's 64-bit hash stands in the table, or would. 0 marks a free slot."""
    key = np.uint64(0)
    for value in bits:
        key = branch(key, value)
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
        size += start[f] != 0
    side = 1.0 if uniform(stream, 0) < 0.5 else 0.0
    left = size if side else features - size
    flips = int((1 + 0.375 * a * min(left, max(1, size))) ** uniform(stream, 1))
    for f in range(features):
        if start[f] == side:
            if uniform(stream, 2 + f) * left < flips:
                subset[f], flips = 1 - side, flips - 1
            left -= 1
    for extra in range(tries // 8):
        f = int(uniform(stream, 2 + features + extra) * features)
        subset[f] = 1 - start[f]


@inline
def _is_empty(weights: np.ndarray) -> bool:
    total = 0.0
    for weight in weights:
        total += weight
    return total == 0


@kernel
def _admit(
    pack: np.ndarray,
    bits: np.ndarray,
    before: np.ndarray,
    seen: np.ndarray,
    tries: int,
    a: float,
    seed: np.uint64,
    new: np.ndarray,
) -> None:
    for wolf in range(len(pack)):
        stream = branch(seed, wolf)
        for attempt in range(tries):
            if not _is_empty(pack[wolf]) and seen[_slot(seen, bits[wolf])[0]] == 0:
                break
            _nudge(pack[wolf], before[wolf], a, attempt, branch(stream, attempt))
        if _is_empty(pack[wolf]):
            pack[wolf, int(uniform(stream, tries) * pack.shape[1])] = 1.0
        slot, key = _slot(seen, bits[wolf])
        new[wolf], seen[slot] = seen[slot] == 0, key


class Candidates:
    """The record of up to `budget` candidates that a search has scored."""

    def __init__(self, budget: int) -> None:
        self.seen, self.count = np.zeros(2 * budget + 1, np.uint64), 0

    def admit(
        self, pack: np.ndarray, renew: bool, a: float, rng: np.random.Generator
    ) -> np.ndarray:
        """The wolves not seen before. An empty one first gets a feature and, with `renew`, a
        subset that was seen moves to a new one nearby, in place."""
        tries = _TRIES if renew and self.count < 2 ** pack.shape[1] - 1 else 0
        new, seed = np.empty(len(pack), bool), np.uint64(rng.bit_generator.random_raw())
        _admit(pack, pack.view(np.uint64), pack.copy(), self.seen, tries, a, seed, new)
        self.count += int(new.sum())
        return pack[new]
