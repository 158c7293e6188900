"""Tests on ranks, for engines across datasets: arrays in, numbers out."""

from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from knnlab.stats.statistics import ALPHA


class SignedRanks(NamedTuple):
    p: float  # NaN if every gap is zero
    least_p: float  # that so many gaps other than zero could give
    lead: float  # the sum of the signed ranks


def _exact_p(ranks: np.ndarray, lead: float) -> float:
    """The chance of so large a lead, if each rank is as likely to have either sign."""
    signs = np.array(list(product([-1, 1], repeat=len(ranks))))
    return float(np.mean(np.abs(signs @ ranks) >= abs(lead)))


def wilcoxon(gaps: np.ndarray) -> SignedRanks:
    """Wilcoxon's signed-rank test. Gaps of zero are left out."""
    from scipy import stats

    gaps = gaps.round(6)
    gaps = gaps[gaps != 0]
    if not len(gaps):
        return SignedRanks(np.nan, np.nan, 0)
    ranks = stats.rankdata(np.abs(gaps))
    lead = float(np.sign(gaps) @ ranks)
    # SciPy gives the same for up to 13 gaps, but takes a second for it if any are tied.
    p = _exact_p(ranks, lead) if len(gaps) <= 13 else float(stats.wilcoxon(gaps).pvalue)
    return SignedRanks(p, 2.0 ** (1 - len(gaps)), lead)


class Friedman(NamedTuple):
    statistic: float  # chi-squared; NaN if all engines tie everywhere
    p: float


def ranks_of(merits: np.ndarray) -> np.ndarray:
    """Each engine's rank on each dataset, for merits (datasets, engines). The highest is 1."""
    return pd.DataFrame(merits.round(6)).rank(axis=1, ascending=False).to_numpy()


def friedman(ranks: np.ndarray) -> Friedman:
    """Friedman's test on ranks (datasets, engines), allowing for ties."""
    from scipy.stats import friedmanchisquare

    if not np.ptp(ranks, axis=1).any():
        return Friedman(np.nan, np.nan)
    return Friedman(*map(float, friedmanchisquare(*ranks.T)))


def nemenyi(ranks: np.ndarray) -> tuple[float, np.ndarray]:
    """The critical difference of mean ranks, and p-values (engines, engines)."""
    from scipy.stats import studentized_range

    (datasets, engines), means = ranks.shape, ranks.mean(axis=0)
    unit = np.sqrt(engines * (engines + 1) / (12 * datasets))
    critical = float(studentized_range.ppf(1 - ALPHA, engines, np.inf) * unit)
    return critical, studentized_range.sf(np.abs(means[:, None] - means) / unit, engines, np.inf)
