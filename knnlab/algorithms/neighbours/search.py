"""One search from start to end: sketch the rows and queries, and then scan in blocks."""

import numpy as np

from knnlab.algorithms.compiled.jit import one_signature
from knnlab.algorithms.compiled.lanes import LANES
from knnlab.algorithms.neighbours.distances import Ruler
from knnlab.algorithms.neighbours.scan import scan, window_for
from knnlab.algorithms.neighbours.scratch import TOGETHER, scratch_for
from knnlab.algorithms.neighbours.sketch import Groups, sketch, tiles_in
from knnlab.algorithms.neighbours.tree import LEAF
from knnlab.algorithms.neighbours.voters import Voters
from knnlab.algorithms.neighbours.votes import Poll
from knnlab.algorithms.parallel import each, shared_blocks

_scan = one_signature(scan)


def search(
    ruler: Ruler, rows: np.ndarray, queries: np.ndarray, groups: Groups, voters: Voters, poll: Poll
) -> None:
    """Answer the poll for every query."""
    if queries.shape[1] != rows.shape[1]:
        raise ValueError("The queries and the rows differ in their number of columns.")
    if not len(queries):
        return
    k = int(poll.ks[-1])
    drawn, extent = sketch(ruler, rows, queries, groups, k)

    def block(tiles: slice) -> None:
        first, last = tiles.start * LANES, min(tiles.stop * LANES, len(queries))
        room = window_for(drawn, k) + 4 * k + 2 * LEAF
        while first < last:
            scratch = scratch_for(room, len(voters.sizes))
            first = _scan(ruler, drawn, extent, voters, poll, first, last, scratch)
            room *= 4

    share = 1 / 16 if len(drawn.leaves.lines) else 1  # of the rows that a query meets
    steps = share * len(rows) * (drawn.tiles.shape[1] + 4) / 4 + 400 * k + 1000
    each(block, shared_blocks(tiles_in(queries), LANES * steps, TOGETHER // LANES))
