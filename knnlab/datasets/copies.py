"""Identical rows, and whether they can be coincidence."""

import numpy as np

_FEW_LEVELS, _FEW_COLUMNS = 20, 64
_PART = 100_000  # cells handled at a time


def _keys(bits: np.ndarray, step: int) -> np.ndarray:
    """A number for each row. Identical rows share it, and others hardly ever."""
    factors = np.random.PCG64(0).random_raw(bits.shape[1]) | np.uint64(1)
    keys = np.empty(len(bits), np.uint64)
    for start in range(0, len(bits), step):
        # Round numbers differ only in their highest bytes, which a product would lose.
        keys[start : start + step] = bits[start : start + step].byteswap() @ factors
    return keys


def number_copies(rows: np.ndarray) -> np.ndarray:
    """For each row a number from 0, which identical rows share."""
    bits, step = np.ascontiguousarray(rows).view(np.uint64), 1 + _PART // rows.shape[1]
    keys, originals = _keys(bits, step), np.arange(len(rows))
    if np.diff(np.sort(keys)).all():
        return originals
    _, firsts, alike = np.unique(keys, return_index=True, return_inverse=True)
    later = np.flatnonzero(firsts[alike] != originals)
    originals = firsts[alike]
    seen: dict[bytes, int] = {}
    for start in range(0, len(later), step):
        part = later[start : start + step]
        for row in part[(bits[part] != bits[originals[part]]).any(axis=1)].tolist():
            originals[row] = seen.setdefault(bits[row].tobytes(), row)
    return (np.cumsum(originals == np.arange(len(rows))) - 1)[originals]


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
