"""Choosing members by their *misses*: what each answers for a row, less what is wanted.

A mean vote misses by the mean of its members' misses, so no KNN has to run again.
"""

import numpy as np

from knnlab.core.target import Target

_DIGITS = 10  # Rounding errors, which differ between machines, must not decide ties.
_STANDARD_ERRORS = 2


def wanted(target: Target) -> np.ndarray:
    """The perfect answers, (rows, classes): all votes for the row's class. Or (rows, 1)."""
    if target.classes is None:
        return target.values[:, None] / _unit(target)
    return (target.values[:, None] == np.arange(target.classes)).astype(np.float64)


def misses(predictions: np.ndarray, shares: np.ndarray | None, target: Target) -> np.ndarray:
    """(sets of votes, rows, classes). A regression's are in standard deviations of the target."""
    if shares is None:
        return predictions[:, :, None] / _unit(target) - wanted(target)
    return shares - wanted(target)


def _unit(target: Target) -> float:
    return float(target.values.std()) or 1.0


def brier(missed: np.ndarray) -> np.ndarray:
    """Half the Brier score of each set of votes, which runs from 0 to 1."""
    return (np.einsum("src,src->s", missed, missed) / missed.shape[1] / 2).round(_DIGITS)


def pick(missed: np.ndarray, count: int) -> list[int]:
    """Add, `count` times, the candidate that most lowers the Brier score of the mean vote.

    A candidate may be added again (Caruana and others, 2004).
    """
    flat = missed.reshape(len(missed), -1)
    # |total + own|² = |total|² + 2 total · own + |own|², and the first term is the same for all.
    cost, picked = np.einsum("sv,sv->s", flat, flat), []
    for _ in range(count):
        picked.append(int((cost / missed.shape[1]).round(_DIGITS).argmin()))
        cost += 2 * (flat @ flat[picked[-1]])
    return picked


def worth_keeping(missed: np.ndarray) -> list[int]:
    """The most packs, best first, whose mean vote is not clearly worse than that of fewer.

    Where a few packs have found what the others have not, only those few remain. Where the
    differences could be luck, all do.
    """
    order = brier(missed).argsort(kind="stable")
    of_best = missed[order].cumsum(axis=0) / np.arange(1, len(order) + 1)[:, None, None]
    row_losses = (of_best**2).sum(axis=2)
    excess = row_losses - row_losses[brier(of_best).argmin()]
    doubt = _STANDARD_ERRORS * excess.std(axis=1) / np.sqrt(excess.shape[1])
    as_good = (excess.mean(axis=1) - doubt).round(_DIGITS) <= 0
    return order[: np.flatnonzero(as_good)[-1] + 1].tolist()
