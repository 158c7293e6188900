"""Identical rows, and whether they can be coincidence."""

import numpy as np

from knnlab.core.hashing import cell_hashes, row_hashes

_FEW_LEVELS, _FEW_COLUMNS = 20, 64


def _have_near_twins(distinct: np.ndarray) -> np.ndarray:
    """Which rows differ from another in just one column, which has few values."""
    near, whole = np.zeros(len(distinct), bool), row_hashes(distinct)
    for own in cell_hashes(distinct).T:
        if len(np.unique(own)) <= _FEW_LEVELS:
            _, others, counts = np.unique(whole - own, return_inverse=True, return_counts=True)
            near |= counts[others] > 1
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
