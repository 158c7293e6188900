"""The search under many weightings of the columns: the fitness of every feature search."""

import threading

import numpy as np

from knnlab.algorithms.compiled.jit import inline, kernel
from knnlab.algorithms.compiled.lanes import LANES, item, load, store
from knnlab.algorithms.compiled.tiles import aligned
from knnlab.algorithms.neighbours.distances import Ruler
from knnlab.algorithms.neighbours.metrics import BITS
from knnlab.algorithms.neighbours.ranking import NO_RANKING, Scratch, new_scratch, scan
from knnlab.algorithms.neighbours.screen import Points, Screen, measure_tile
from knnlab.algorithms.neighbours.sketch import Side, Sketch, as_bits
from knnlab.algorithms.neighbours.twins import Twins, copy_answers, new_twins, pick_firsts
from knnlab.algorithms.neighbours.voters import Voters
from knnlab.algorithms.neighbours.votes import Poll


@inline
def _weigh(
    formula: int, plain: np.ndarray, weights: np.ndarray, kept: np.ndarray, out: Side
) -> float:
    """Put the `kept` columns of the `plain` tiles, times their weights, first in `out`'s tiles.

    Returns the largest size.
    """
    tiles, sizes, _ = out.points
    for tile in range(len(tiles)):
        start = tile * tiles.shape[1]
        for i in range(len(kept)):
            f = item(kept, i)
            store(tiles, (start + i) * LANES, load(plain, (start + f) * LANES) * item(weights, f))
        measure_tile(formula, tiles, tile, len(kept), sizes)
    largest = 0.0
    for place in range(len(sizes)):
        if place >= len(out.values):
            sizes[place] = np.inf
        elif item(sizes, place) > largest:
            largest = np.float64(item(sizes, place))
    return largest


@kernel
def _scan_each(
    ruler: Ruler,
    sketch: Sketch,
    voters: Voters,
    poll: Poll,
    plain: tuple[np.ndarray, np.ndarray],
    screened: np.ndarray,
    kept: np.ndarray,
    scratch: Scratch,
    twins: Twins,
    distinct: Side,
    no_ranking: np.ndarray,
) -> None:
    """The `ruler` has a row of weights for each weighting, and the `poll` an answer. A row of
    `screened` holds the weights of the tiles' columns, or for BITS their masks. `plain` holds
    the unweighted tiles of the rows, and of the queries if those are not the rows."""
    unweighted, rows, queries, leaves = sketch
    formula, width, largest = unweighted.formula, unweighted.width, unweighted.largest
    for i in range(len(screened)):
        weights = screened[i]
        if formula != BITS:
            width = 0
            for f in range(len(weights)):
                kept[np.uint64(width)] = f
                width += item(weights, f) != 0
            largest = _weigh(formula, plain[0], weights, kept[:width], rows)
            if len(plain[1]):
                _weigh(formula, plain[1], weights, kept[:width], queries)
        screen = Screen(
            formula=formula,
            width=width,
            dimensions=width + 2 * len(ruler.coded),
            sharp=unweighted.sharp,
            largest=largest,
            noise=unweighted.noise,
            unit=1.0,
            blur=0.0,
            masks=weights,
        )
        asked, count, coins = queries, len(queries.values), poll.coins
        if len(twins.cell_keys):
            count = pick_firsts(twins, ruler.weights[i], queries, width, distinct)
            asked, coins = distinct, twins.keys
        answer = i * len(poll.ks)
        answers = Poll(poll.ks, poll.root, coins, poll.shares[answer:], poll.winners[answer:])
        scan(
            Ruler(ruler.formula, ruler.p, ruler.weights[i], ruler.coded, ruler.coded_weights[i]),
            Sketch(screen, rows, asked, leaves),
            voters,
            answers,
            np.int64(0),  # type: ignore[arg-type]  # a literal would compile `scan` anew
            count,
            scratch,
            no_ranking,
        )
        if len(twins.cell_keys):
            copy_answers(twins, answers)


def _writable(side: Side) -> Side:
    tiles, sizes, groups = side.points
    copy = aligned(tiles.shape, np.float32)
    copy[...] = tiles
    return Side(side.values, side.numbers.copy(), Points(copy, sizes.copy(), groups.copy()))


class WeightedScan(threading.local):
    """Each thread that calls this gets scratch space of its own, and keeps it."""

    def __init__(
        self, ruler: Ruler, sketch: Sketch, voters: Voters, k: int, left_out: np.ndarray
    ) -> None:
        self.ruler, self.voters = ruler, voters
        self.bits = sketch.screen.formula == BITS
        self.ordinary = np.flatnonzero(ruler.weights)
        self.kept = np.empty(len(self.ordinary), np.intp)
        tiles, rows = sketch.rows.points.tiles, _writable(sketch.rows)
        if sketch.queries is sketch.rows:
            self.plain, queries = (tiles, tiles[:0]), rows
        else:
            self.plain, queries = (tiles, sketch.queries.points.tiles), _writable(sketch.queries)
        self.sketch = sketch._replace(rows=rows, queries=queries)
        self.twins = new_twins(queries.values, left_out, not len(ruler.coded))
        self.distinct = _writable(queries) if len(self.twins.cell_keys) else queries
        places = len(rows.numbers)
        self.scratch = new_scratch(LANES, places + LANES, places, k, len(voters.sizes))

    def __call__(self, weightings: np.ndarray, poll: Poll) -> None:
        formula, p, ordinary, coded, coded_weights = self.ruler
        weights, screened, on_codes = weightings, weightings, weightings[:, :0]
        if len(coded):
            weights, screened = weightings * ordinary, weightings.take(self.ordinary, axis=1)
            on_codes = weightings.take(coded, axis=1) * coded_weights
        _scan_each(
            Ruler(formula, p, weights, coded, on_codes),
            self.sketch,
            self.voters,
            poll,
            self.plain,
            as_bits(screened) if self.bits else screened.astype(np.float32),
            self.kept,
            self.scratch,
            self.twins,
            self.distinct,
            NO_RANKING,
        )
