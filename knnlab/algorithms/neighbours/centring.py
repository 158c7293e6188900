"""A first look at the values: where their middle lies, and whether the screen can be exact."""

import numpy as np

from knnlab.algorithms.compiled.jit import inline, kernel
from knnlab.algorithms.compiled.lanes import LANES, item, put
from knnlab.algorithms.neighbours.distances import Ruler
from knnlab.algorithms.neighbours.layout import clip_for
from knnlab.algorithms.neighbours.metrics import MISMATCHES


@inline
def is_binary(values: np.ndarray) -> bool:
    for start in range(0, values.size, 256):
        others = 0
        for i in range(start, min(start + 256, values.size)):
            others += (item(values, i) != 0) & (item(values, i) != 1)
        if others:
            return False
    return True


@kernel
def _find_centre(rows: np.ndarray, queries: np.ndarray, centre: np.ndarray) -> bool:
    """Returns whether all values are 0 or 1, and so lie either side of a `centre` of a half.

    Other data gets a point among the rows, which sharpens the screen: the median of three means of
    four rows, so that one outlier cannot move it.
    """
    binary, width = is_binary(rows) and is_binary(queries), len(centre)
    for f in range(width):
        a = b = c = 0.0
        for i in range(0, 12, 3):
            a += item(rows, i * len(rows) // 12 * width + f)
            b += item(rows, (i + 1) * len(rows) // 12 * width + f)
            c += item(rows, (i + 2) * len(rows) // 12 * width + f)
        put(centre, f, 0.5 if binary else min(max(a, min(b, c)), max(b, c)) / 4)
    return binary


def _stay_apart(rows: np.ndarray, queries: np.ndarray) -> bool:
    """Whether the values that differ in a column still do in float32."""
    wide = np.sort(np.vstack([rows, queries]), axis=0)
    slim = wide.clip(-clip_for(MISMATCHES), clip_for(MISMATCHES)).astype(np.float32)
    return np.array_equal(wide[1:] == wide[:-1], slim[1:] == slim[:-1])


def look_over(ruler: Ruler, rows: np.ndarray, queries: np.ndarray) -> tuple[np.ndarray, bool, bool]:
    """A centre, whether all values are 0 or 1, and whether estimates will equal the totals."""
    centre = np.empty(rows.shape[1])
    binary = _find_centre(rows, queries, centre)
    if len(ruler.coded):
        return centre, False, False
    worth_a_sort = ruler.formula == MISMATCHES and not binary and len(queries) >= LANES
    if worth_a_sort and _stay_apart(rows, queries):
        return np.zeros(len(centre)), False, True
    return centre, binary, binary
