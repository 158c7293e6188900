"""Tests of a mean gap on one dataset, and of ranks across datasets: arrays in, numbers out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

ALPHA = 0.05
_NOISE = 1e-5  # points: scores closer than this are the same fraction, rounded differently


def average(values: np.ndarray, axis: int | None = None) -> np.ndarray:
    """The mean of the values that are defined, or NaN if none is."""
    with np.errstate(invalid="ignore"):
        return np.nansum(values, axis) / np.count_nonzero(~np.isnan(values), axis)


def deviation(values: np.ndarray) -> np.ndarray:
    """The standard deviation along the last axis, of the values that are defined."""
    count = np.count_nonzero(~np.isnan(values), axis=-1)
    squares = np.nansum((values - average(values, -1)[..., None]) ** 2, axis=-1)
    return np.sqrt(squares / np.where(count > 1, count - 1, np.nan))


class Estimate(NamedTuple):
    """Arrays with one entry for each cell. `error` is NaN where there is nothing to test."""

    mean: np.ndarray
    error: np.ndarray  # the standard error of the mean
    freedom: np.ndarray  # the degrees of freedom of its t distribution

    @property
    def p(self) -> np.ndarray:
        """The two-sided p-value of a zero mean."""
        from scipy.special import stdtr

        return 2 * stdtr(self.freedom, -np.abs(self.mean / self.error))

    def interval(self, alpha: float | np.ndarray = ALPHA) -> tuple[np.ndarray, np.ndarray]:
        from scipy.special import betaincinv

        # This is Student's quantile. SciPy's own has other last digits in older releases.
        quantile = np.sqrt(self.freedom / betaincinv(self.freedom / 2, 0.5, alpha) - self.freedom)
        margin = quantile * self.error
        return self.mean - margin, self.mean + margin


def fold_values(pooled: np.ndarray, without_fold: np.ndarray) -> np.ndarray:
    """What each fold adds to its repeat's score: Tukey's pseudo-values, (..., repeats, folds).

    Their mean is the `pooled` score. For accuracy on equal folds they are the folds' own scores.
    """
    others = np.count_nonzero(~np.isnan(without_fold), axis=-1, keepdims=True) - 1
    return pooled + others * (average(without_fold, -1)[..., None] - without_fold)


@dataclass(frozen=True)
class Sample:
    """The scores of some cells on one dataset, or the gaps between two engines' scores.

    Where folds were pooled, each has its `fold_values` as its score.
    """

    scores: np.ndarray  # (cells, splits); NaN where undefined
    test_to_train: float
    # With a fixed test, (cells, parts): the mean score with each part of its rows left out.
    left_out: np.ndarray | None = None
    point: float = 1  # the size of one point, which tells rounding from a real gap
    groups: float = np.inf  # how many groups of rows the splits dealt out, if they dealt groups
    per_cell: bool = False  # whether each cell has splits of its own
    forward: bool = False  # whether the parts of `left_out` are stretches of time
    cells: np.ndarray | None = None  # if so, and this is their mean: their scores

    def __sub__(self, other: Self) -> Self:
        if self.left_out is None or other.left_out is None:
            return replace(self, scores=self.scores - other.scores, left_out=None)
        left_out = self.left_out - other.left_out
        return replace(self, scores=self.scores - other.scores, left_out=left_out)

    @property
    def splits(self) -> np.ndarray:
        return np.count_nonzero(~np.isnan(self.scores), axis=1)

    @classmethod
    def stacked(cls, samples: Sequence[Self]) -> Self:
        """The cells of all `samples`, which are of one dataset."""
        left_out = [sample.left_out for sample in samples if sample.left_out is not None]
        scores = np.vstack([sample.scores for sample in samples])
        return replace(
            samples[0], scores=scores, left_out=np.vstack(left_out) if left_out else None
        )

    def averaged(self) -> Self:
        """One cell that is the mean of all."""
        left_out = None if self.left_out is None else average(self.left_out, 0)[None]
        cells = self.scores if self.per_cell else None
        return replace(self, scores=average(self.scores, 0)[None], left_out=left_out, cells=cells)

    def estimate(self, splits: int | None = None) -> Estimate:
        """The calibrated test, or with `splits` what it would say if that many looked like ours.

        Two neighbours decide each other's errors, so splits of a KNN study depend on each other
        about twice as much as Nadeau and Bengio assume. tests/benchmarks/levels.py measures it.
        """
        count = self.splits if splits is None else np.maximum(self.splits, splits)
        if self.left_out is not None:
            return self._jackknifed(self.left_out, count)
        estimate = self._resampled(2 * self.test_to_train, count)
        # However many splits there are, a few groups show the variance only roughly.
        freedom = estimate.freedom / (1 + estimate.freedom / max(self.groups - 1, 1))
        return estimate._replace(freedom=freedom)

    def nadeau_bengio(self) -> Estimate:
        """The corrected resampled t-test as published in 2003. It does not apply to a test file."""
        overlap = self.test_to_train if self.left_out is None else np.nan
        return self._resampled(overlap, self.splits)

    def _resampled(self, overlap: float, count: np.ndarray) -> Estimate:
        """Splits share rows, so the variance of the mean is s² (1/n + overlap), not s²/n."""
        variance, cells = deviation(self.scores) ** 2, 1.0
        if self.cells is not None:
            # Averaging cells with their own splits shrinks the spread, but not the doubt that
            # comes from having only these rows. So s² is that within cells, which all add splits.
            within = deviation(self.cells) ** 2
            variance = average(within[None], 1)
            if np.nansum(within**2) > 0:  # cells that hardly vary count for less
                cells = np.nansum(within) ** 2 / np.nansum(within**2)
        variance = variance * (1 / np.maximum(cells * count, 1) + overlap)
        return self._with_variance(variance, cells * (count - 1))

    def _jackknifed(self, left_out: np.ndarray, count: np.ndarray) -> Estimate:
        """The doubt from the test rows (Tukey's jackknife), and that from the engines' draws."""
        parts = left_out.shape[1]
        squares = (left_out - left_out.mean(axis=1, keepdims=True)) ** 2 * (parts - 1) / parts
        if self.forward:  # Adjacent stretches are alike, and are predicted from the same past.
            squares = 2 * squares
        of_rows = squares.sum(axis=1)
        of_draws = np.nan_to_num(deviation(self.scores) ** 2) / np.maximum(count, 1)
        # Satterthwaite's degrees of freedom, from how uncertain each variance is itself.
        # They are few if the engines differ on only a few rows, however many rows there are.
        doubt = np.maximum(parts * squares.var(axis=1), 2 * of_rows**2 / max(parts - 1, 1))
        doubt += 2 * of_draws**2 / np.maximum(count - 1, 1)
        with np.errstate(invalid="ignore"):
            return self._with_variance(of_rows + of_draws, 2 * (of_rows + of_draws) ** 2 / doubt)

    def _with_variance(self, variance: np.ndarray, freedom: np.ndarray) -> Estimate:
        mean, error, noise = average(self.scores, 1), np.sqrt(variance), _NOISE * self.point
        mean = np.where(np.abs(mean) < noise, 0.0, mean)
        return Estimate(mean, np.where(error > noise, error, np.nan), freedom)


def holm_factors(p: np.ndarray, families: np.ndarray | int = 0) -> np.ndarray:
    """What Holm's step-down adjustment multiplies each p by, within its family.

    NaN is no test, and does not count toward the family.
    """
    tests = pd.DataFrame({"p": np.maximum(p, np.finfo(float).tiny), "family": families})
    tests = tests.dropna().sort_values("p", kind="stable")
    remaining = tests.groupby("family").cumcount(ascending=False) + 1
    adjusted = (tests["p"] * remaining).groupby(tests["family"]).cummax()
    return (adjusted / tests["p"]).reindex(range(len(p))).to_numpy(float)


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
