"""The search under many weightings of the columns: the fitness of every feature search."""

import threading

import numpy as np

from knnlab.algorithms.compiled.jit import kernel, one_signature
from knnlab.algorithms.compiled.lanes import LANES, item, put
from knnlab.algorithms.compiled.tiles import aligned, padded, tiled
from knnlab.algorithms.neighbours.centring import is_binary, look_over
from knnlab.algorithms.neighbours.distances import Ruler
from knnlab.algorithms.neighbours.layout import (
    CATEGORIES,
    Screen,
    Side,
    Sketch,
    clip_for,
    screen_formula,
)
from knnlab.algorithms.neighbours.metrics import BITS, CUBES
from knnlab.algorithms.neighbours.narrowing import narrow
from knnlab.algorithms.neighbours.scan import scan
from knnlab.algorithms.neighbours.scratch import Scratch, scratch_for
from knnlab.algorithms.neighbours.sketch import NO_TREE, Groups, tiles_in
from knnlab.algorithms.neighbours.tree import LEAF
from knnlab.algorithms.neighbours.twins import Twins, copy_answers, new_twins, pick_firsts
from knnlab.algorithms.neighbours.voters import Voters
from knnlab.algorithms.neighbours.votes import Poll


@one_signature
@kernel
def _scan_each(
    rulers: Ruler, whole: Sketch, voters: Voters, poll: Poll, twins: Twins, scratch: Scratch
) -> None:
    """`rulers` has a row of weights for each weighting, and the `poll` an answer."""
    unweighted, rows, queries, tiles, leaves = whole
    for i in range(len(rulers.weights)):
        weights, width = rulers.weights[i], 0
        ruler = Ruler(rulers.formula, rulers.p, weights, rulers.coded, rulers.coded_weights[i])
        for f in range(len(weights)):
            put(unweighted.columns, width, f)
            width += item(weights, f) != 0
        columns, exact = unweighted.columns[:width], unweighted.exact and is_binary(weights)
        binary = exact and unweighted.formula == BITS
        formula = screen_formula(ruler, width, binary, len(leaves.lines) > 0)

        numbers, coins = queries.numbers, poll.coins
        if len(twins.cell_keys):
            numbers, coins = twins.distinct[: pick_firsts(twins, columns)], twins.keys
        values, seen, groups, _, first_tile, unused = queries
        asked = Side(values, seen, groups, numbers, first_tile, unused)
        screen = Screen(formula, columns, unweighted.centre, exact, 0.0)
        sketch = Sketch(screen, rows, asked, tiles, leaves)
        first = rows.first_tile  # 0, but that as a literal would compile both kernels anew
        extent = narrow(ruler, sketch, first, first_tile + (len(numbers) + LANES - 1) // LANES)

        shares, winners = poll.shares[i * len(poll.ks) :], poll.winners[i * len(poll.ks) :]
        answers = Poll(poll.ks, poll.every_place, poll.root, coins, shares, winners, poll.nearest)
        scan(ruler, sketch, extent, voters, answers, first, len(numbers), scratch)
        if len(twins.cell_keys):
            copy_answers(twins, answers)


def _row_side(rows: np.ndarray, groups: np.ndarray, centre: np.ndarray) -> Side:
    side = Side(rows, rows, groups, np.arange(len(rows)), 0)
    centred = rows[padded(side.numbers, LANES)] - centre
    if np.abs(centred).max(initial=0) > clip_for(CUBES):
        return side
    return side._replace(unweighted=tiled(centred.astype(np.float32)))


class WeightedScan(threading.local):
    """Each thread that calls this gets tiles of its own, and keeps them."""

    def __init__(
        self,
        ruler: Ruler,
        rows: np.ndarray,
        queries: np.ndarray,
        groups: Groups,
        voters: Voters,
        left_out: np.ndarray,
    ) -> None:
        self.ruler, self.voters = ruler, voters
        self.twins = new_twins(queries, left_out, not len(ruler.coded))
        centre, binary, exact = look_over(ruler, rows, queries)
        formula = screen_formula(ruler, len(centre), binary, False)
        one_side = queries is rows and groups[0] is groups[1] and not len(self.twins.cell_keys)
        first_tile = 0 if one_side else tiles_in(rows)
        self.sketch = Sketch(
            Screen(formula, np.empty(len(centre), np.intp), centre, exact, 0.0),
            _row_side(rows, groups[0], centre),
            Side(queries, queries, groups[1], np.arange(len(queries)), first_tile),
            aligned((first_tile + tiles_in(queries), CATEGORIES + len(centre), LANES), np.float32),
            NO_TREE,
        )
        self.room = 2 * (len(rows) + LEAF)  # so that the search never runs out

    def __call__(self, weightings: np.ndarray, poll: Poll) -> None:
        formula, p, ordinary, coded, coded_weights = self.ruler
        weights, on_codes = weightings, np.empty((len(weightings), 0))
        if len(coded):
            weights = weightings * ordinary
            on_codes = weightings.take(coded, axis=1) * coded_weights
        rulers = Ruler(formula, p, weights, coded, on_codes)
        scratch = scratch_for(self.room, len(self.voters.sizes))
        _scan_each(rulers, self.sketch, self.voters, poll, self.twins, scratch)
