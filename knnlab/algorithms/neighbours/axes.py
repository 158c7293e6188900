"""Principal axes for the screen.

Real data often lies near a space of few dimensions. Distances within that space are never more
than the true ones, so they can rule rows out. Which axes are chosen changes the time, and never
the neighbours.
"""

import numpy as np

from knnlab.algorithms.blas import one_blas_thread
from knnlab.algorithms.parallel import blocks, each

_MOST_AXES, _SAMPLE, _PROBES = 96, 384, 16


def _screening_cost(columns: int) -> float:
    """Of one row for one query, roughly, in float32 columns. Few allow a tree, and many pair up."""
    return columns if columns <= 8 else 8 + min(columns, 12 + columns / 2)


def _measuring_cost(columns: int) -> float:
    """The same for an exact total, which must fetch its row from memory."""
    return 25 * (columns + 150)


def _principal_axes(sample: np.ndarray) -> np.ndarray:
    """Orthonormal (columns, axes), by falling variance."""
    if sample.shape[1] <= 2 * _MOST_AXES:
        return np.linalg.eigh(sample.T @ sample)[1][:, : -_MOST_AXES - 1 : -1]
    mixes = np.linalg.eigh(sample @ sample.T)[1][:, : -_MOST_AXES - 1 : -1]
    return np.linalg.qr(sample.T @ mixes)[0]


def _projected(rows: np.ndarray, centre: np.ndarray, axes: np.ndarray) -> np.ndarray:
    parts = blocks(len(rows), 2000 * rows.shape[1])
    return np.vstack(each(lambda part: (rows[part] - centre) @ axes, parts))


def _cheapest_count(rows: np.ndarray, unseen: np.ndarray, width: int, k: int) -> int:
    """How many axes to screen on, or 0, found by trying a few of the projected rows as queries.

    `unseen[m]` is the squared distance that the first m + 1 axes miss on average.
    """
    thinning = max(1, min(k // 4, len(rows) // 4000))
    rows, k = rows[::thinning], min(k // thinning, len(rows) - 1)
    probes, costs = rows[:: len(rows) // _PROBES], {0: _screening_cost(width)}
    for count in {min(2**power, rows.shape[1]) for power in range(2, 8)}:
        seen = rows[:, :count]
        totals = np.einsum("ij,ij->i", seen, seen) - 2 * probes[:, :count] @ seen.T
        limits = np.partition(totals, k)[:, k, None] + unseen[count - 1]
        measured = (totals <= limits).mean() + 6 * k / len(rows)  # k rows, each time a limit falls
        costs[count] = _screening_cost(count) + measured * _measuring_cost(width)
    return min(costs, key=costs.__getitem__)


def on_few_axes(
    rows: np.ndarray, queries: np.ndarray, centre: np.ndarray, k: int
) -> tuple[np.ndarray, np.ndarray] | None:
    """The centred rows and queries on their leading axes, if screening on those is quicker."""
    count, width = rows.shape
    if width < 6 or count < 4000 or len(queries) < 500 or count * len(queries) < 3e7:
        return None
    with one_blas_thread():
        return _turned(rows, queries, centre, k)


def _turned(
    rows: np.ndarray, queries: np.ndarray, centre: np.ndarray, k: int
) -> tuple[np.ndarray, np.ndarray] | None:
    count, width = rows.shape
    sample = rows[:: count // (2 * _SAMPLE)] - centre
    scale = np.abs(sample).max()
    if not 1e-15 < scale < 1e15:
        return None
    sample -= sample.mean(axis=0)
    axes, held_out = _principal_axes(sample[::2]), sample[1::2]
    spread = (held_out**2).sum(axis=1).mean()
    seen = ((held_out @ axes) ** 2).mean(axis=0).cumsum()[: width // 2 + 1]
    if seen[-1] < 0.8 * spread:
        return None
    # Stop where all further axes would recover little of what is still unseen.
    enough = seen[-1] - seen <= 0.2 * (spread - seen) + 1e-6 * spread
    axes = axes[:, : min(len(seen), max(4, enough.argmax() + 1))]
    projected = _projected(rows, centre, axes)
    kept = _cheapest_count(projected, 2 * (spread - seen), width, k)
    if not kept:
        return None
    return np.ascontiguousarray(projected[:, :kept]), _projected(queries, centre, axes[:, :kept])
