"""Laying rows and queries out for the screen: as bits, on principal axes, or as they are."""

from typing import NamedTuple

import numpy as np

from knnlab.algorithms.compiled.jit import kernel
from knnlab.algorithms.compiled.lanes import LANES, item, load_column, store
from knnlab.algorithms.compiled.tiles import aligned, padded, round_up, tiled
from knnlab.algorithms.neighbours.axes import on_few_axes
from knnlab.algorithms.neighbours.distances import Ruler
from knnlab.algorithms.neighbours.metrics import BITS, LARGEST, MISMATCHES, POWERS, SQUARES
from knnlab.algorithms.neighbours.screen import STEP, Points, Screen, measure_tile
from knnlab.algorithms.neighbours.tree import Leaves, boxes_of, kd_order, tree_axes
from knnlab.algorithms.parallel import blocks, each

_CLIP = 1e15  # float32 can sum its squares; clipping never adds to a distance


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


def as_bits(values: np.ndarray) -> np.ndarray:
    """Each row's columns that are not 0, packed 32 to a float32."""
    packed = np.zeros((len(values), round_up(values.shape[1], 32) // 8), np.uint8)
    packed[:, : -(-values.shape[1] // 8)] = np.packbits(values != 0, axis=1)
    return packed.view(np.float32)


def is_binary(values: np.ndarray) -> bool:
    return np.count_nonzero(values == 0) + np.count_nonzero(values == 1) == values.size


def fits_bits(ruler: Ruler, rows: np.ndarray, queries: np.ndarray) -> bool:
    """Whether every total is a count of the columns that differ."""
    if ruler.formula == LARGEST or len(ruler.coded):
        return False
    return all(map(is_binary, (rows[0], rows, queries)))


def _typical(rows: np.ndarray) -> np.ndarray:
    """A point among the rows, which one outlier cannot move. Centring on it sharpens the screen."""
    a, b, c = rows[np.arange(12) * len(rows) // 12].reshape(4, 3, -1).sum(axis=0) / 4
    return np.minimum(np.maximum(a, np.minimum(b, c)), np.maximum(b, c))  # the median


def _points(
    formula: int,
    width: int,
    values: np.ndarray,
    centre: np.ndarray,
    numbers: np.ndarray,
    groups: np.ndarray,
) -> Points:
    sizes = np.zeros(len(numbers), np.float32)
    if formula == BITS:
        tiles = tiled(as_bits(values)[numbers])
    else:
        tiles = aligned((len(numbers) // LANES, len(centre), LANES), np.float32)

        def narrow(part: slice) -> None:
            at = part.start * LANES
            _narrow(formula, width, values, numbers[at:], centre, tiles[part], sizes[at:])

        each(narrow, blocks(len(tiles), 400 * LANES * len(centre)))
    sizes[len(values) :] = np.inf
    return Points(tiles, sizes, groups.astype(np.float32)[numbers])


def sketch(
    ruler: Ruler,
    rows: np.ndarray,
    queries: np.ndarray,
    groups: tuple[np.ndarray, np.ndarray] | None,
    k: int,
    bits: bool,
    rearrange: bool,
) -> Sketch:
    """`groups` holds the rows' and the queries'. With `rearrange`, the sketch may turn the columns
    and sort the rows into a tree; without, it suits any weighting of the columns."""
    formula = BITS if bits else SQUARES if ruler.formula == POWERS else ruler.formula
    sharp = bits or ruler.formula not in (POWERS, MISMATCHES)
    known, asked, centre, noise = rows, queries, _typical(rows), 1e-35
    if len(ruler.coded):
        columns = np.concatenate([np.flatnonzero(ruler.weights), ruler.coded])
        known, asked = rows.take(columns, axis=1), queries.take(columns, axis=1)
        centre = (centre * ruler.weights)[columns]
    elif rearrange and formula == SQUARES and (few := on_few_axes(rows, queries, centre, k)):
        # Projecting rounds too, by far less than this.
        noise += 1e-12 * float(((queries - centre) ** 2).sum(axis=1).max())
        known, asked = few
        centre, sharp = np.zeros(known.shape[1]), False
    width = len(centre) - len(ruler.coded)

    row_order, homes = np.arange(len(rows)), np.zeros(len(queries), np.intp)
    axes = row_order[:0]
    if rearrange and formula not in (BITS, MISMATCHES):
        axes = tree_axes(known[:, :width], len(queries))
    if len(axes):
        row_order, homes = kd_order(known.take(axes, axis=1), asked.take(axes, axis=1))
    row_order = padded(row_order, STEP)
    row_groups, query_groups = groups or (np.full(len(rows), -1), np.full(len(queries), -2))
    row_side = Side(rows, row_order, _points(formula, width, known, centre, row_order, row_groups))
    if queries is rows and groups:
        query_side = row_side
    else:
        order = padded(np.argsort(homes, kind="stable"), STEP)
        query_side = Side(
            queries, order, _points(formula, width, asked, centre, order, query_groups)
        )
    row_points, query_points = row_side.points, query_side.points
    largest = float(row_points.sizes[: len(rows)].max())
    clipped = max(largest, float(query_points.sizes[: len(queries)].max())) >= 0.9 * _CLIP
    masks = as_bits(ruler.weights[None])[0]
    screen = Screen(
        formula,
        len(masks) if bits else width,
        rows.shape[1] + len(ruler.coded),
        sharp and not clipped,
        largest,
        noise,
        masks,
    )
    boxes = boxes_of(row_points.tiles, axes)
    return Sketch(screen, row_side, query_side, Leaves(axes, boxes, homes[query_side.numbers]))
