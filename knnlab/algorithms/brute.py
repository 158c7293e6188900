"""Exact brute-force neighbour search, a chunk of rows at a time.

The screen only rules rows out, and only where rounding cannot explain the gap. The few rows left
are measured in float64, and those totals alone decide the ranking.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from knnlab.algorithms.distances import total_between
from knnlab.algorithms.jit import inline, kernel
from knnlab.algorithms.lanes import EVERY_LANE, LANES, above, at_most, first_set, item, load
from knnlab.algorithms.metrics import ABSOLUTES, Metric
from knnlab.algorithms.parallel import blocks, each
from knnlab.algorithms.screen import TEAM, TILE, kth_low, limit_for, narrow, screen
from knnlab.algorithms.tiles import aligned, round_up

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
def _between(
    shown: np.ndarray,
    lows: np.ndarray,
    member: int,
    length: int,
    done: float,
    limit: float,
    hits: np.ndarray,
) -> int:
    """List the lanes whose value lies in (done, limit], each as its start · 2¹⁶ + its bits."""
    spread, count = lows.shape[1], 0
    for low_at in range(0, spread, LANES):
        if at_most(load(lows, member * spread + low_at), limit):
            for tile in range(2 * low_at, length, 2 * spread):
                for at in (tile, tile + LANES):
                    values = load(shown, member * shown.shape[1] + at)
                    bits = EVERY_LANE ^ (above(values, limit) | at_most(values, done))
                    hits[np.uint64(count)] = at << LANES | bits
                    count += bits != 0
    return count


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
def _searcher(fold: int) -> Callable[..., None]:
    @kernel
    def search(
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
        whole: tuple[np.ndarray, ...],
        wide: tuple[np.ndarray, ...],
        thin: tuple[np.ndarray, ...],
        shown: np.ndarray,
        lows: np.ndarray,
    ) -> None:
        (kept, hits), (centre, sizes, asked, part), (teams, tiles) = whole, wide, thin
        for weighting in range(len(weightings)):
            weights, width = weightings[weighting], 0
            for column in range(len(weights)):
                kept[width] = column
                width += weights[column] != 0
            _weigh(typical, 0, 1, weights, kept, width, centre)
            _weigh(queries, 0, len(queries), weights, kept, width, asked)
            narrow(asked, len(queries), width, centre, TEAM, teams)
            for query in range(len(queries)):
                sizes[query] = total_between(ABSOLUTES, p, centre, 0, asked, query, width)

            for begin in range(0, len(rows), shown.shape[1]):
                length = min(shown.shape[1], len(rows) - begin)
                _weigh(rows, begin, length, weights, kept, width, part)
                narrow(part, length, width, centre, TILE, tiles)
                for query in range(len(queries)):
                    member, start = query % TEAM, (weighting * len(queries) + query) * k
                    if member == 0:
                        screen(
                            fold,
                            tiles,
                            groups,
                            begin,
                            length,
                            teams,
                            query_groups,
                            query,
                            width,
                            shown,
                            lows,
                        )
                    # Until k rows are known the limit is a guess. A second pass takes any row
                    # that the guess wrongly left out.
                    done = -1.0
                    if begin == 0:
                        limit = 1.001 * float(kth_low(lows, member, k))
                    else:
                        limit = limit_for(fold, p, item(totals, start + k - 1), sizes[query], width)
                    while limit > done:
                        for hit in range(_between(shown, lows, member, length, done, limit, hits)):
                            at, bits = item(hits, hit) >> LANES, item(hits, hit) & EVERY_LANE
                            while bits:
                                row = at + first_set(bits)
                                bits &= bits - 1
                                if row < length and item(groups, begin + row) != item(
                                    query_groups, query
                                ):
                                    total = total_between(fold, p, part, row, asked, query, width)
                                    _insert(found, totals, start, k, begin + row, total)
                        done = limit
                        limit = limit_for(fold, p, item(totals, start + k - 1), sizes[query], width)

    return search


def _padded(groups: np.ndarray | None, count: int, fill: int) -> np.ndarray:
    padded = np.full(count + TILE, fill, np.float32)
    if groups is not None:
        padded[:count] = groups
    return padded


class Search:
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
        _searcher(self.metric.fold)(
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
            (np.empty(width, np.intp), np.empty(chunk // LANES + 1, np.intp)),
            (np.empty(width), np.empty(count), np.empty(count * width), np.empty(chunk * width)),
            (np.empty((count + TEAM) * width, np.float32), aligned((chunk * width,), np.float32)),
            aligned((TEAM, chunk), np.float32),
            aligned((TEAM, self.spread), np.float32),
        )
        return found, totals


def search(
    metric: Metric, rows: np.ndarray, queries: np.ndarray, k: int, groups: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Indices and totals, both (queries, k), with every column counting fully."""
    found, totals = Search(metric, rows, queries, k, groups)(np.ones((1, rows.shape[1])))
    return found[0], totals[0]
