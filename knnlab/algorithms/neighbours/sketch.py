"""Laying rows and queries out for the screen: in float32, in pairs of whole numbers, or as bits."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from knnlab.algorithms.compiled.jit import kernel
from knnlab.algorithms.compiled.lanes import LANES, item, load_column, store
from knnlab.algorithms.compiled.tiles import aligned, padded, round_up, tiled
from knnlab.algorithms.neighbours.axes import on_few_axes
from knnlab.algorithms.neighbours.distances import Ruler
from knnlab.algorithms.neighbours.metrics import (
    BITS,
    LARGEST,
    MISMATCHES,
    PAIRS,
    POWERS,
    PRODUCTS,
    SQUARES,
)
from knnlab.algorithms.neighbours.pairs import in_pairs, unit_for
from knnlab.algorithms.neighbours.screen import STEP, Points, Screen, measure_tile
from knnlab.algorithms.neighbours.tree import Leaves, boxes_of, kd_order, tree_axes
from knnlab.algorithms.parallel import blocks, each

_CLIP = 1e15  # float32 can sum its squares; clipping never adds to a distance
_UNDERFLOW = 1e-35

Tiling = tuple[np.ndarray, np.ndarray, float]  # tiles, sizes, and how far points were moved


class Side(NamedTuple):
    """The rows, or the queries."""

    values: np.ndarray  # embedded, in their own order
    numbers: np.ndarray  # which of them stands at each place in `points`
    points: Points


class Sketch(NamedTuple):
    screen: Screen
    rows: Side
    queries: Side
    leaves: Leaves


class _View(NamedTuple):
    """The columns that the screen is to see."""

    rows: np.ndarray
    queries: np.ndarray
    centre: np.ndarray
    noise: float  # 0 for the true columns; on principal axes, a bound on the projection's rounding


@kernel
def _narrow(
    formula: int,
    width: int,
    values: np.ndarray,
    numbers: np.ndarray,
    centre: np.ndarray,
    tiles: np.ndarray,
    sizes: np.ndarray,
) -> None:
    columns = len(centre)
    for tile in range(len(tiles)):
        these = numbers[tile * LANES :]
        for f in range(columns):
            xs = load_column(values, columns, these, f) - item(centre, f)
            store(tiles, (tile * columns + f) * LANES, max(min(xs, _CLIP), -_CLIP))
        measure_tile(formula, tiles, tile, width, sizes)


def _in_floats(
    formula: int, width: int, centre: np.ndarray, values: np.ndarray, numbers: np.ndarray
) -> Tiling:
    tiles = aligned((len(numbers) // LANES, len(centre), LANES), np.float32)
    sizes = np.empty(len(numbers), np.float32)

    def narrow(part: slice) -> None:
        at = part.start * LANES
        _narrow(formula, width, values, numbers[at:], centre, tiles[part], sizes[at:])

    each(narrow, blocks(len(tiles), 400 * LANES * len(centre)))
    return tiles, sizes, 0.0


def _in_bits(values: np.ndarray, numbers: np.ndarray) -> Tiling:
    return tiled(as_bits(values)[numbers]), np.zeros(len(numbers), np.float32), 0.0


def as_bits(values: np.ndarray) -> np.ndarray:
    """Each row's columns that are not 0, packed 32 to a float32."""
    flags = np.zeros((len(values), round_up(values.shape[1], 32)), bool)
    np.not_equal(values, 0, out=flags[:, : values.shape[1]])
    return np.packbits(flags, axis=1).view(np.float32)


def is_binary(values: np.ndarray) -> bool:
    step = 2**15 // values.shape[1] + 1  # rows that the cache holds for the second look
    parts = (values[start : start + step] for start in range(0, len(values), step))
    return all(np.count_nonzero(part == 1) == np.count_nonzero(part != 0) for part in parts)


def fits_bits(ruler: Ruler, rows: np.ndarray, queries: np.ndarray) -> bool:
    """Whether every total is a count of the columns that differ."""
    if ruler.formula == LARGEST or len(ruler.coded):
        return False
    return all(map(is_binary, (rows[:1], rows, queries)))


def _typical(rows: np.ndarray) -> np.ndarray:
    """A point among the rows, which one outlier cannot move. Centring on it sharpens the screen."""
    a, b, c = rows[np.arange(12) * len(rows) // 12].reshape(4, 3, -1).sum(axis=0) / 4
    return np.minimum(np.maximum(a, np.minimum(b, c)), np.maximum(b, c))  # the median


def _side(
    values: np.ndarray, numbers: np.ndarray, groups: np.ndarray, tiling: Tiling
) -> tuple[Side, float]:
    tiles, sizes, blur = tiling
    sizes[len(values) :] = np.inf
    return Side(values, numbers, Points(tiles, sizes, groups.astype(np.float32)[numbers])), blur


def _view(ruler: Ruler, rows: np.ndarray, queries: np.ndarray, k: int, may_turn: bool) -> _View:
    centre = _typical(rows)
    if len(ruler.coded):
        columns = np.concatenate([np.flatnonzero(ruler.weights), ruler.coded])
        centre = (centre * ruler.weights)[columns]
        return _View(rows.take(columns, axis=1), queries.take(columns, axis=1), centre, 0.0)
    turned = on_few_axes(rows, queries, centre, k) if may_turn else None
    if turned is None:
        return _View(rows, queries, centre, 0.0)
    noise = 1e-12 * float(((queries - centre) ** 2).sum(axis=1).max())
    return _View(*turned, np.zeros(turned[0].shape[1]), noise + _UNDERFLOW)


def sketch(
    ruler: Ruler,
    rows: np.ndarray,
    queries: np.ndarray,
    groups: tuple[np.ndarray, np.ndarray] | None,
    k: int,
    bits: bool,
    rearrange: bool,
) -> Sketch:
    """`groups` holds the rows' and the queries'. With `rearrange`, the sketch may turn or pair the
    columns and sort the rows into a tree; without, it suits any weighting of the columns."""
    formula = SQUARES if ruler.formula == POWERS else ruler.formula
    if bits:
        formula = BITS
    may_turn = rearrange and formula == SQUARES and not len(ruler.coded)
    view = _view(ruler, rows, queries, k, may_turn)
    width = len(view.centre) - len(ruler.coded)

    row_order, homes = np.arange(len(rows)), np.zeros(len(queries), np.intp)
    axes = row_order[:0]
    if rearrange and formula not in (BITS, MISMATCHES):
        axes = tree_axes(view.rows[:, :width], len(queries))
    if len(axes):
        row_order, homes = kd_order(view.rows.take(axes, axis=1), view.queries.take(axes, axis=1))
    orders = padded(row_order, STEP), padded(homes.argsort(kind="stable"), STEP)
    row_groups, query_groups = groups or (np.full(len(rows), -1), np.full(len(queries), -2))

    def sides(tiling: Callable[[np.ndarray, np.ndarray], Tiling]) -> tuple[Side, Side, float]:
        row_side, row_blur = _side(rows, orders[0], row_groups, tiling(view.rows, orders[0]))
        if queries is rows and groups:
            return row_side, row_side, 2 * row_blur
        query_side, blur = _side(queries, orders[1], query_groups, tiling(view.queries, orders[1]))
        return row_side, query_side, row_blur + blur

    unit = most_blur = blur = 0.0
    if formula == SQUARES and not len(axes) and not len(ruler.coded):
        formula = PRODUCTS  # A tree's neighbours can be too close together for their rounding.
    if formula == PRODUCTS and rearrange:
        unit, most_blur = unit_for(view.rows, view.centre, len(queries), k)
    if unit:
        row_side, query_side, blur = sides(partial(in_pairs, view.centre, unit))
    if unit and blur <= most_blur:
        formula = PAIRS
    else:
        floats = partial(_in_floats, formula, width, view.centre)
        unit, (row_side, query_side, blur) = 1.0, sides(_in_bits if bits else floats)

    tiles, largest = row_side.points.tiles, float(row_side.points.sizes[: len(rows)].max())
    clipped = max(largest, query_side.points.sizes[: len(queries)].max()) >= 0.9 * _CLIP
    exact_formula = bits or ruler.formula not in (POWERS, MISMATCHES)
    screen = Screen(
        formula=formula,
        width=tiles.shape[1] - len(ruler.coded),
        dimensions=rows.shape[1] + len(ruler.coded),
        sharp=exact_formula and not (clipped or view.noise),
        largest=largest,
        noise=view.noise + _UNDERFLOW,
        unit=unit,
        blur=blur,
        masks=np.full(tiles.shape[1], -1, np.int32).view(np.float32),
    )
    leaves = Leaves(axes, boxes_of(tiles, axes), homes[query_side.numbers])
    return Sketch(screen, row_side, query_side, leaves)
