"""Exact brute-force neighbour search, a chunk of rows at a time.

The screen only rules rows out, and only where rounding cannot explain the gap. The few rows left
are measured in float64, and those totals alone decide the ranking.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from knnlab.algorithms.compiled.jit import inline, kernel
from knnlab.algorithms.compiled.lanes import EVERY_LANE, LANES, first_set, item
from knnlab.algorithms.compiled.tiles import round_up
from knnlab.algorithms.neighbours.distances import total_between
from knnlab.algorithms.neighbours.metrics import MISMATCHES, Metric
from knnlab.algorithms.neighbours.screen import (
    BATCH,
    TILE,
    Screen,
    between,
    estimate,
    guess_limit,
    limit_for,
    new_screen,
    rough_formula,
    set_queries,
    set_rows,
)
from knnlab.algorithms.parallel import blocks, each

_NO_ROW = np.iinfo(np.intp).max


@inline
def _weigh(
    rows: np.ndarray,
    begin: int,
    count: int,
    weights: np.ndarray,
    kept: np.ndarray,
    width: int,
    out: np.ndarray,
) -> None:
    for row in range(count):
        for f in range(width):
            column = item(kept, f)
            out[np.uint64(row * width + f)] = item(
                rows, (begin + row) * rows.shape[1] + column
            ) * item(weights, column)


@inline
def _insert(
    found: np.ndarray, totals: np.ndarray, start: int, k: int, row: int, total: float
) -> None:
    """Keep the k best rows from `start` in order. Equal totals: the earlier row comes first."""
    place = start + k
    while place > start:
        rival, rival_row = item(totals, place - 1), item(found, place - 1)
        if rival < total or (rival == total and rival_row < row):
            break
        if place < start + k:
            totals[np.uint64(place)], found[np.uint64(place)] = rival, rival_row
        place -= 1
    if place < start + k:
        totals[np.uint64(place)], found[np.uint64(place)] = total, row


@cache
def _ranker(formula: int) -> Callable[..., None]:
    rough = rough_formula(formula)

    @kernel
    def rank(
        p: float,
        k: int,
        weightings: np.ndarray,
        rows: np.ndarray,
        groups: np.ndarray,
        queries: np.ndarray,
        query_groups: np.ndarray,
        typical: np.ndarray,
        found: np.ndarray,
        totals: np.ndarray,
        screen: Screen,
        scratch: tuple[np.ndarray, ...],
    ) -> None:
        kept, hits, centre, asked, part = scratch
        for weighting in range(len(weightings)):
            weights, width = weightings[weighting], 0
            for column in range(len(weights)):
                kept[width] = column
                width += weights[column] != 0
            _weigh(typical, 0, 1, weights, kept, width, centre)
            _weigh(queries, 0, len(queries), weights, kept, width, asked)
            set_queries(rough, screen, asked, width, centre)

            for begin in range(0, len(rows), len(screen.starts)):
                length, own = min(len(screen.starts), len(rows) - begin), groups[begin:]
                _weigh(rows, begin, length, weights, kept, width, part)
                set_rows(rough, screen, part, length, width, centre)
                for query in range(len(queries)):
                    if query % BATCH == 0:
                        estimate(rough, screen, query, length, width, (own, query_groups))
                    start, size = (weighting * len(queries) + query) * k, screen.sizes[query]
                    worst = item(totals, start + k - 1)
                    if begin == 0:
                        limit = guess_limit(rough, screen, query, k, width)
                    elif worst == 0:  # a later row cannot win a tie
                        continue
                    else:
                        limit = limit_for(formula, p, worst - (formula == MISMATCHES), size, width)
                    done = np.nan
                    while not limit <= done:  # a second pass takes what a guess wrongly left out
                        for hit in range(between(screen, query, length, done, limit, hits)):
                            at, bits = item(hits, hit) >> LANES, item(hits, hit) & EVERY_LANE
                            while bits:
                                row = at + first_set(bits)
                                bits &= bits - 1
                                if row < length and item(own, row) != item(query_groups, query):
                                    total = total_between(
                                        formula, p, part, row, asked, query, width
                                    )
                                    _insert(found, totals, start, k, begin + row, total)
                        if begin > 0:
                            break
                        done = limit
                        limit = limit_for(formula, p, item(totals, start + k - 1), size, width)

    return rank


def _padded(groups: np.ndarray | None, count: int, fill: int) -> np.ndarray:
    padded = np.full(count + TILE, fill, np.float32)
    if groups is not None:
        padded[:count] = groups
    return padded


class BruteForce:
    """The k nearest `rows` to each of `queries`, under any weighting of the columns.

    With `groups`, the queries are the rows themselves, and none finds a row of its own group.
    """

    def __init__(
        self,
        metric: Metric,
        rows: np.ndarray,
        queries: np.ndarray,
        k: int,
        groups: np.ndarray | None = None,
    ) -> None:
        self.metric, self.rows, self.queries, self.k = metric, rows, queries, k
        count, width = rows.shape
        self.groups, self.query_groups = (
            _padded(groups, count, -1),
            _padded(groups, len(queries), -2),
        )
        sample = np.sort(rows[:: count // 8 + 1], axis=0)
        self.typical = sample[None, len(sample) // 2]  # centring on it keeps the screen sharp
        self.spread = round_up(3 * k, LANES)
        # A chunk's tiles fit the processor's second-level cache.
        self.chunk = round_up(min(count, max(min(2**16 // width, 4096), 64, 4 * self.spread)), TILE)
        self.blocks = blocks(
            len(queries), count * width / 2 + k * k, least=max(16, min(1024, 2**22 // width))
        )

    def __call__(self, weightings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Indices and totals, both (weightings, queries, k). A weight of 0 leaves a column out."""
        parts = each(lambda block: self._block(weightings, block), self.blocks)
        found, totals = parts[0] if len(parts) == 1 else map(np.hstack, zip(*parts, strict=True))
        return found, totals

    def _block(self, weightings: np.ndarray, block: slice) -> tuple[np.ndarray, np.ndarray]:
        queries, chunk = self.queries[block], self.chunk
        count, width = queries.shape
        shape = len(weightings), count, self.k
        found, totals = np.full(shape, _NO_ROW), np.full(shape, np.inf)
        _ranker(self.metric.formula)(
            self.metric.p,
            self.k,
            weightings,
            self.rows,
            self.groups,
            queries,
            self.query_groups[block.start :],
            self.typical,
            found.ravel(),
            totals.ravel(),
            new_screen(count, chunk, width, self.spread),
            (
                *(np.empty(size, np.intp) for size in (width, chunk // LANES + 1)),
                *(np.zeros(size * width) for size in (1, count, chunk)),
            ),
        )
        return found, totals


def by_brute_force(
    metric: Metric, rows: np.ndarray, queries: np.ndarray, k: int, groups: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Indices and totals, both (queries, k), with every column counting fully."""
    found, totals = BruteForce(metric, rows, queries, k, groups)(np.ones((1, rows.shape[1])))
    return found[0], totals[0]
