"""Identical rows, and whether they can be coincidence."""

import hashlib

import numpy as np

_FEW_LEVELS, _FEW_COLUMNS = 20, 64


def number_copies(rows: np.ndarray) -> np.ndarray:
    """For each row a number from 0, which identical rows share."""
    rows = np.ascontiguousarray(rows)
    # Only rows whose bits add up alike can be identical, and few are worth comparing in full.
    sums = rows.view(np.uint32).sum(axis=1, dtype=np.uint64)
    _, alike, counts = np.unique(sums, return_inverse=True, return_counts=True)
    originals = np.arange(len(rows))
    seen: dict[bytes, int] = {}
    for row in np.flatnonzero(counts[alike] > 1).tolist():
        originals[row] = seen.setdefault(hashlib.sha256(rows[row]).digest(), row)
    return np.unique(originals, return_inverse=True)[1]


def _have_near_twins(distinct: np.ndarray) -> np.ndarray:
    """Which rows differ from another in just one column, which has few values."""
    codes = [np.unique(column, return_inverse=True)[1].astype(np.uint64) for column in distinct.T]
    # Each row is known by a sum of its codes times random numbers, which wraps around.
    factors = np.random.PCG64(0).random_raw(len(codes))
    keys = np.sum([code * factor for code, factor in zip(codes, factors, strict=True)], axis=0)
    near = np.zeros(len(distinct), bool)
    for code, factor in zip(codes, factors, strict=True):
        if code.max() < _FEW_LEVELS:
            _, rest, counts = np.unique(
                keys - code * factor, return_inverse=True, return_counts=True
            )
            near |= counts[rest] > 1
    return near


def can_be_chance(rows: np.ndarray, copies: np.ndarray) -> bool:
    """Whether different samples could well have given the identical rows.

    They could if independent columns would give even a tenth as many. Columns that go together
    give more than that, but then they also give rows that are nearly the same.
    """
    repeated = np.bincount(copies) > 1
    if not repeated.any():
        return True
    firsts = np.unique(copies, return_index=True)[1]
    expected = len(rows) * (len(rows) - 1) / 2
    for column in rows.T:
        shares = np.unique(column[firsts], return_counts=True)[1] / len(firsts)
        expected *= float(shares @ shares)
        if expected < repeated.sum() / 10:
            narrow = rows.shape[1] <= _FEW_COLUMNS
            return narrow and bool(_have_near_twins(rows[firsts])[repeated].mean() >= 0.5)
    return True
