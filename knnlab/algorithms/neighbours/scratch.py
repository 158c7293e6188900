"""The search's working space. A thread keeps its own, since making it outlasts a small search."""

import threading
from typing import NamedTuple

import numpy as np

from knnlab.algorithms.compiled.lanes import LANES
from knnlab.algorithms.compiled.tiles import aligned, round_up
from knnlab.algorithms.neighbours.candidates import Candidates
from knnlab.algorithms.neighbours.ranking import Ranking

TOGETHER = 128  # the most queries that are searched at once
_MOST_KEPT = 2**23  # float32 values


class Scratch(NamedTuple):
    held: Candidates  # (queries, room)
    panel: np.ndarray  # (room, LANES)
    ranking: Ranking
    tallies: np.ndarray  # (3, slots)


def _candidates(*shape: int) -> Candidates:
    return Candidates(np.empty(shape, np.float32), np.empty(shape, np.intp))


def _new_scratch(room: int, slots: int) -> Scratch:
    room = round_up(room, 2 * LANES) + LANES  # an odd number of cache lines, so that few collide
    together = min(round_up(2**19 // room + 1, LANES), TOGETHER)
    found, flags = np.empty(room, np.intp), np.empty((2, room), np.int8)
    ranking = Ranking(found, np.empty(room), _candidates(room), *flags)
    panel = aligned((room, LANES), np.float32)
    return Scratch(_candidates(together, room), panel, ranking, np.empty((3, slots)))


class _Kept(threading.local):
    def __init__(self) -> None:
        self.scratch, self.floats = _new_scratch(0, 0), np.empty(0, np.float32)


_kept = _Kept()


def scratch_for(room: int, slots: int) -> Scratch:
    """With `room` for each query's candidates. It serves until this thread asks again."""
    scratch = _kept.scratch
    if not room <= len(scratch.panel) <= 8 * room or scratch.tallies.shape[1] != slots:
        scratch = _kept.scratch = _new_scratch(room, slots)
    return scratch


def tiles_for(count: int, lines: int) -> np.ndarray:
    """Empty tiles, which serve until this thread asks again."""
    size, floats = count * lines * LANES, _kept.floats
    if size > len(floats):
        floats = aligned((size,), np.float32)
        if size <= _MOST_KEPT:
            _kept.floats = floats
    return floats[:size].reshape(count, lines, LANES)
