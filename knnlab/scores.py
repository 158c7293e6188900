"""How good predictions were, for many k at once."""

from itertools import pairwise

import numpy as np


def score(predictions: np.ndarray, truth: np.ndarray, classes: int) -> dict[str, list]:
    """Lists with an entry for each row of `predictions` (ks, queries). Rates are in %.

    Balanced accuracy averages over the classes tested, and macro-F1 over those tested or
    predicted, as in scikit-learn. A confusion entry holds the cells (actual · classes +
    predicted) that occur, and their counts.
    """
    sets = len(predictions)
    starts = np.arange(sets)[:, None] * classes
    slots = predictions + starts
    actual = np.bincount(truth, minlength=classes)
    called = np.bincount(slots.ravel(), minlength=sets * classes).reshape(sets, classes)
    right = np.bincount(slots[predictions == truth], minlength=sets * classes).reshape(
        sets, classes
    )
    recall = (right / np.maximum(actual, 1)).sum(axis=1) / np.count_nonzero(actual)
    involved = actual + called
    f1 = (2 * right / np.maximum(involved, 1)).sum(axis=1) / (involved > 0).sum(axis=1)

    cells, counts = np.unique((starts + truth) * classes + predictions, return_counts=True)
    edges = np.searchsorted(cells, np.arange(sets + 1) * classes**2).tolist()
    cell_list, count_list = (cells % classes**2).tolist(), counts.tolist()
    return {
        "correct": right.sum(axis=1).tolist(),
        "balanced_accuracy": (100 * recall).round(6).tolist(),
        "macro_f1": (100 * f1).round(6).tolist(),
        "confusion": [[cell_list[a:b], count_list[a:b]] for a, b in pairwise(edges)],
    }
