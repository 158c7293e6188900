"""The tests themselves: arrays in, numbers out."""

from typing import NamedTuple

import numpy as np

ALPHA = 0.05
_NOISE = 1e-9  # scores closer than this are the same fraction, rounded differently


class Estimate(NamedTuple):
    """Arrays with one entry for each row of scores. NaN where there is nothing to test."""

    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray
    p: np.ndarray


def corrected_t(scores: np.ndarray, test_to_train: float) -> Estimate:
    """Nadeau and Bengio's (2003) corrected resampled t-test of a zero mean, along the last axis.

    Splits share rows, so the variance of the mean is s² (1/n + test/train), not s²/n.
    """
    from scipy.special import stdtr, stdtrit

    count = scores.shape[-1]
    mean = scores.mean(axis=-1)
    mean = np.where(np.abs(mean) < _NOISE, 0.0, mean)
    spread = scores.std(axis=-1, ddof=1) if count > 1 else np.zeros_like(mean)
    error = np.where(spread > _NOISE, spread, np.nan) * np.sqrt(1 / count + test_to_train)
    margin = stdtrit(count - 1, 1 - ALPHA / 2) * error
    return Estimate(mean, mean - margin, mean + margin, 2 * stdtr(count - 1, -np.abs(mean / error)))


def holm(p: np.ndarray) -> np.ndarray:
    """Holm's step-down adjustment. NaN is no test, and does not count toward the family."""
    order = np.argsort(p, kind="stable")[: np.count_nonzero(~np.isnan(p))]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted


def wilcoxon_p(first: np.ndarray, second: np.ndarray) -> float | None:
    from scipy.stats import wilcoxon

    differences = (first - second).round(9)
    return float(wilcoxon(differences).pvalue) if differences.any() else None


class Ranking(NamedTuple):
    ranks: np.ndarray  # each engine's mean rank; 1 is best
    p: float | None  # Friedman's; None if all engines tie everywhere
    critical_difference: float
    pair_p: np.ndarray  # Nemenyi's, (engines, engines)


def friedman(scores: np.ndarray) -> Ranking:
    """Friedman's test and Nemenyi's post-hoc test on scores (datasets, engines)."""
    from scipy.stats import friedmanchisquare, rankdata, studentized_range

    scores = scores.round(9)
    datasets, engines = scores.shape
    ranks = rankdata(-scores, axis=1).mean(axis=0)
    unit = np.sqrt(engines * (engines + 1) / (12 * datasets))
    return Ranking(
        ranks,
        float(friedmanchisquare(*scores.T).pvalue) if np.ptp(scores, axis=1).any() else None,
        float(studentized_range.ppf(1 - ALPHA, engines, np.inf) * unit),
        studentized_range.sf(np.abs(ranks[:, None] - ranks) / unit, engines, np.inf),
    )
