"""Principal axes for the screen.

Real data often lies near a space of few dimensions. Distances within that space are never more
than the true ones, so they can rule rows out. Which axes are chosen changes the time, and never
the neighbours.
"""

import numpy as np

from knnlab.algorithms.parallel import blocks, each

_MOST_AXES, _SAMPLE, _PROBES = 96, 384, 16
_MEASURING_COST = 25  # of a column measured exactly, in columns screened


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
    probes, costs = rows[:: len(rows) // _PROBES], {0: 0.5 * width + 8}
    for count in {min(2**power, rows.shape[1]) for power in range(2, 8)}:
        seen = rows[:, :count]
        totals = np.einsum("ij,ij->i", seen, seen) - 2 * probes[:, :count] @ seen.T
        limits = np.partition(totals, k)[:, k, None] + unseen[count - 1]
        measured = (totals <= limits).mean() + 6 * k / len(rows)
        costs[count] = min(count, 12 + count / 2) + 8 + _MEASURING_COST * (width + 150) * measured
    return min(costs, key=costs.__getitem__)


def on_few_axes(
    rows: np.ndarray, queries: np.ndarray, centre: np.ndarray, k: int
) -> tuple[np.ndarray, np.ndarray] | None:
    """The centred rows and queries on their leading axes, if screening on those is quicker."""
    count, width = rows.shape
    if width < 6 or count < 4000 or len(queries) < 500 or count * len(queries) < 3e7:
        return None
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
    useful = int(np.argmax(seen[-1] - seen <= 0.2 * (spread - seen) + 1e-6 * spread)) + 1
    axes = axes[:, : min(len(seen), max(4, useful))]
    projected = _projected(rows, centre, axes)
    kept = _cheapest_count(projected, 2 * (spread - seen), width, k)
    if not kept:
        return None
    return np.ascontiguousarray(projected[:, :kept]), _projected(queries, centre, axes[:, :kept])
