"""Tiles of 16-bit whole numbers, two columns to a lane, which processors multiply twice as fast."""

import numpy as np

from knnlab.algorithms.compiled.jit import kernel
from knnlab.algorithms.compiled.lanes import LANES, item, load_column, repeated, store
from knnlab.algorithms.compiled.packed import as_pairs
from knnlab.algorithms.compiled.tiles import aligned
from knnlab.algorithms.parallel import blocks, each

_LARGEST = 2800.0  # 32 bits hold the sum of 256 products of these


@kernel
def _fill(
    values: np.ndarray,
    numbers: np.ndarray,
    centre: np.ndarray,
    unit: float,
    tiles: np.ndarray,
    sizes: np.ndarray,
    errors: np.ndarray,
) -> None:
    columns = len(centre)
    for tile in range(len(tiles)):
        these = numbers[tile * LANES :]
        size = error = even = zeros = repeated(0.0)
        for f in range(columns):
            xs = (load_column(values, columns, these, f) - item(centre, f)) * (1 / unit)
            whole = round(max(min(xs, _LARGEST), -_LARGEST))
            size, error = size + whole * whole, error + (xs - whole) * (xs - whole)
            pairs = as_pairs(even, whole) if f % 2 else as_pairs(whole, zeros)
            store(tiles, (tile * tiles.shape[1] + f // 2) * LANES, pairs)
            even = whole
        store(sizes, tile * LANES, size * (unit * unit))
        store(errors, tile * LANES, error * (unit * unit))


def unit_for(rows: np.ndarray, centre: np.ndarray, queries: int, k: int) -> tuple[float, float]:
    """The step between whole numbers, and how far rounding may move a row without blurring the
    screen. Both are 0 where the work is too little to repay measuring k rows exactly."""
    count, width = rows.shape
    if width < 24 or queries < 64 or count < 300 + 60 * k:
        return 0.0, 0.0
    sample = rows[:: count // min(count, max(16, 20_000 // width))] - centre
    largest = float(np.abs(sample).max())
    if not 1e-10 < largest < 1e10:
        return 0.0, 0.0
    few = sample[:: len(sample) // 16]
    nearest = min(np.linalg.norm(few[i + 1 :] - few[i], axis=1).min() for i in range(4))
    return 1.6 * largest / _LARGEST, 0.005 * float(nearest)


def in_pairs(
    centre: np.ndarray, unit: float, values: np.ndarray, numbers: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """The tiles, the points' sizes, and the farthest that rounding moved a point."""
    tiles = aligned((len(numbers) // LANES, (len(centre) + 1) // 2, LANES), np.float32)
    sizes, errors = np.empty(len(numbers), np.float32), np.empty(len(numbers))

    def fill(part: slice) -> None:
        at = part.start * LANES
        _fill(values, numbers[at:], centre, unit, tiles[part], sizes[at:], errors[at:])

    each(fill, blocks(len(tiles), 400 * LANES * len(centre)))
    return tiles, sizes, float(np.sqrt(errors.max()))
