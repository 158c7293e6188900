"""Numbers such as -200 or 9999 that stand for a missing value."""

import re

import numpy as np

from knnlab.data.infer.columns import Values

_PROBED_CELLS, _FEW_VALUES = 1_000_000, 10


def _stand_apart(data: np.ndarray) -> list[float]:
    """The column's extremes that repeat, and lie far from all of its many other values."""
    levels, counts = np.unique(data[~np.isnan(data)].astype(float), return_counts=True)
    if len(levels) <= _FEW_VALUES:
        return []
    found = []
    if counts[0] > 1 and 2 * (levels[1] - levels[0]) > levels[-1] - levels[1]:
        found += [levels[0]] if levels[0] <= -9 and levels[0].is_integer() else []
    if counts[-1] > 1 and 2 * (levels[-1] - levels[-2]) > levels[-2] - levels[0]:
        found += [levels[-1]] if re.fullmatch(r"99+(\.9+)?", f"{levels[-1]:.12g}") else []
    return found


def sentinels(columns: dict[int, Values]) -> dict[float, list[int]]:
    """Each such number with its columns. Nines in one column alone are more often a cap."""
    found: dict[float, list[int]] = {}
    for column, values in columns.items():
        data = values.data[:: 1 + len(values.data) * len(columns) // _PROBED_CELLS]
        if values.categories is None and ((data <= -9) | (data >= 99)).any():
            for number in _stand_apart(data):
                found.setdefault(number, []).append(column)
    found = {number: own for number, own in found.items() if number < 0 or len(own) > 1}
    # Among thousands of columns, a few have such a number by chance.
    return {number: own for number, own in found.items() if 100 * len(own) >= len(columns)}
