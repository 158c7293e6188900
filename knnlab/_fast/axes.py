"""Principal axes for the prefilter.

Real data often lies near a space of few dimensions. Distances within that space are never more
than the true ones, so they can rule rows out. Which axes are chosen changes the time, and never
the neighbours.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Lock

import numpy as np
from threadpoolctl import threadpool_limits

from knnlab.core.parallel import blocks, each

_lock, _limit, _users = Lock(), ExitStack(), 0
_MOST_AXES, _SAMPLE, _PROBES = 96, 384, 16


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """BLAS's own threads spin after each product, which takes cores from ours.

    The limit holds for the whole process, so the last thread to leave lifts it.
    """
    global _users
    with _lock:
        if not _users:
            _limit.enter_context(threadpool_limits(1, "blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()


def _estimating_cost(columns: int) -> float:
    """The rough time to estimate one distance. A few columns allow a tree, and many pair up."""
    return columns if columns <= 8 else 8 + min(columns, 12 + columns / 2)


def _measuring_cost(columns: int) -> float:
    """The time to measure one distance exactly, for which its row must be fetched."""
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
    """How many axes to estimate on, or 0, found by trying a few of the projected rows as queries.

    `unseen[m]` is the squared distance that the first m + 1 axes miss on average.
    """
    thinning = max(1, min(k // 4, len(rows) // 4000))
    rows, k = rows[::thinning], min(k // thinning, len(rows) - 1)
    probes, costs = rows[:: len(rows) // _PROBES], {0: _estimating_cost(width)}
    for count in {min(2**power, rows.shape[1]) for power in range(2, 8)}:
        seen = rows[:, :count]
        distances = np.einsum("ij,ij->i", seen, seen) - 2 * probes[:, :count] @ seen.T
        limits = np.partition(distances, k)[:, k, None] + unseen[count - 1]
        measured = (distances <= limits).mean() + 6 * k / len(
            rows
        )  # Each new limit measures k rows.
        costs[count] = _estimating_cost(count) + measured * _measuring_cost(width)
    return min(costs, key=costs.__getitem__)


def on_few_axes(
    rows: np.ndarray, queries: np.ndarray, centre: np.ndarray, k: int
) -> tuple[np.ndarray, np.ndarray] | None:
    """The centred rows and queries on their leading axes, if estimating on those is quicker."""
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
