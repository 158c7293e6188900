"""Choosing members by their residuals: what each answers for a row, less the perfect answer.

The residuals of a mean vote are the mean of its members', so no KNN has to run again.
"""

import numpy as np

from knnlab.core.scores import half_brier

_DIGITS = 10  # Rounding errors, which differ between machines, must not decide ties.
_STANDARD_ERRORS = 2


def pick(errors: np.ndarray, count: int) -> list[int]:
    """Add, `count` times, the candidate that most lowers the Brier score of the mean vote.

    A candidate may be added again (Caruana and others, 2004).
    """
    flat = errors.reshape(len(errors), -1)
    # |total + own|² = |total|² + 2 total · own + |own|², and the first term is the same for all.
    cost, picked = np.einsum("sv,sv->s", flat, flat), []
    for _ in range(count):
        picked.append(int((cost / errors.shape[1]).round(_DIGITS).argmin()))
        cost += 2 * (flat @ flat[picked[-1]])
    return picked


def worth_keeping(errors: np.ndarray) -> list[int]:
    """The most packs, best first, whose mean vote is not clearly worse than that of fewer.

    Where a few packs have found what the others have not, only those few remain. Where the
    differences could be luck, all do.
    """
    order = half_brier(errors).argsort(kind="stable")
    of_best = errors[order].cumsum(axis=0) / np.arange(1, len(order) + 1)[:, None, None]
    row_losses = (of_best**2).sum(axis=2)
    excess = row_losses - row_losses[half_brier(of_best).argmin()]
    doubt = _STANDARD_ERRORS * excess.std(axis=1) / np.sqrt(excess.shape[1])
    as_good = (excess.mean(axis=1) - doubt).round(_DIGITS) <= 0
    return order[: np.flatnonzero(as_good)[-1] + 1].tolist()
