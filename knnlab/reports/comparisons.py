"""Each engine against the baseline, on the splits that both saw."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd

from knnlab.errors import InputError, choices, quoted
from knnlab.reports.damage import check_measurements
from knnlab.reports.runs import Runs
from knnlab.reports.statistics import ALPHA, Estimate, Sample, holm_factors

FEW_SPLITS, MANY_SPLITS = 10, 30
BETTER, WORSE, EQUAL = "better", "worse", "equal within a point"
UNCLEAR, TOO_FEW = "no clear difference", "too few repeats to tell"
IDENTICAL, CONSTANT, SINGLE = "identical scores", "constant gap: no test", "one repeat: no test"
UNDEFINED = "undefined score: no test"
_PAIR = ["dataset", "engine", "baseline"]
_CELL = [*_PAIR, "metric", "iterations", "baseline_iterations", "k"]
_JUDGED = ["difference", "ci_low", "ci_high", "p", "p_holm", "verdict", "p_nadeau_bengio", "score"]


def _tested(runs: Runs, dataset: str, gaps: Sample) -> dict[str, object]:
    """The columns that `_judged` needs, with a row for each cell of `gaps`."""
    measure, estimate, later = runs.measure(dataset), gaps.estimate(), gaps.estimate(MANY_SPLITS)
    return {
        "difference": estimate.mean,
        "error": estimate.error,
        "freedom": estimate.freedom,
        "later_error": later.error,
        "later_freedom": later.freedom,
        "p_nadeau_bengio": gaps.nadeau_bengio().p,
        "splits": gaps.splits,
        "test_file": gaps.left_out is not None,
        "score": measure.score.name,
        "sign": measure.sign,
        "point": measure.point,
    }


def _judged(tests: pd.DataFrame, families: np.ndarray) -> pd.DataFrame:
    """Add Holm's p, an interval that is widened by as much, and the verdict that both give."""
    mean, point = tests["difference"].to_numpy(), tests["point"].to_numpy()
    estimate = Estimate(mean, tests["error"].to_numpy(), tests["freedom"].to_numpy())
    factors = holm_factors(estimate.p, families)
    adjusted = np.minimum(estimate.p * factors, 1)
    low, high = estimate.interval(ALPHA / factors)

    later = Estimate(mean, tests["later_error"].to_numpy(), tests["later_freedom"].to_numpy())
    later_low, later_high = later.interval(ALPHA / factors)
    would_settle = (later.p * factors < ALPHA) | ((later_low > -point) & (later_high < point))
    untested = np.isnan(adjusted)
    rules = {  # the first that holds gives the verdict
        UNDEFINED: np.isnan(mean),
        SINGLE: (tests["splits"] == 1) & ~tests["test_file"],
        IDENTICAL: untested & (mean == 0),
        CONSTANT: untested,
        BETTER: (adjusted < ALPHA) & (mean * tests["sign"] > 0),
        WORSE: adjusted < ALPHA,
        EQUAL: (low > -point) & (high < point),
        TOO_FEW: would_settle & (tests["splits"] < FEW_SPLITS),
    }
    verdicts = np.select(list(rules.values()), list(rules), UNCLEAR)
    return tests.assign(ci_low=low, ci_high=high, p=estimate.p, p_holm=adjusted, verdict=verdicts)


def _rivals(runs: Runs) -> Iterator[tuple[str, str]]:
    """Each dataset, with each engine but the baseline."""
    return product(runs.datasets, [name for name in runs.engines if name != runs.baseline])


def _cell_tests(runs: Runs, dataset: str, engine: str) -> Iterator[pd.DataFrame]:
    baseline = runs.baseline
    for metric, own in product(runs.metrics, runs.engines[engine]):
        for other in [own] if own in runs.engines[baseline] else runs.engines[baseline]:
            theirs = runs.sample(dataset, baseline, [metric], [other])
            gaps = runs.sample(dataset, engine, [metric], [own]) - theirs
            cell = dataset, engine, baseline, metric, own, other, runs.ks
            tests = pd.DataFrame(dict(zip(_CELL, cell, strict=True)) | _tested(runs, dataset, gaps))
            paired = runs.places(dataset, engine, metric, own) >= 0
            paired &= runs.places(dataset, baseline, metric, other) >= 0
            yield tests if paired.all() else tests[paired.any(axis=1)]


def by_cell(runs: Runs) -> pd.DataFrame:
    """A row for each cell; if the baseline lacks its iteration count, one for each it has.

    The question is which engines differ from the baseline in a cell, so those are one family.
    """
    parts = [part for pair in _rivals(runs) for part in _cell_tests(runs, *pair)]
    if not parts:
        return pd.DataFrame(columns=_CELL + _JUDGED)
    counts = ["iterations", "baseline_iterations"]
    tests = pd.concat(parts, ignore_index=True).astype(dict.fromkeys(counts, "Int64"))
    # Engines may have different iteration counts: their smallest go together, then their next.
    cell = ["dataset", "metric", "k"]
    turns = tests.sort_values(counts).groupby([*cell, "engine"], dropna=False).cumcount()
    families = tests.assign(turn=turns).groupby([*cell, "turn"], dropna=False, sort=False).ngroup()
    return _judged(tests, families.to_numpy())[_CELL + _JUDGED]


def overall(runs: Runs) -> pd.DataFrame:
    """A row for each dataset and engine, on the score averaged over cells. A dataset's engines
    are one family. If an engine shares iteration counts with the baseline, only those count."""
    baseline, parts = runs.baseline, []
    for dataset, engine in _rivals(runs):
        shared = [count for count in runs.engines[engine] if count in runs.engines[baseline]]
        own, theirs = (
            runs.sample(dataset, name, runs.metrics, shared or runs.engines[name])
            for name in (engine, baseline)
        )
        pair = {"dataset": dataset, "engine": engine, "baseline": baseline}
        parts.append(pd.DataFrame(pair | _tested(runs, dataset, (own - theirs).averaged())))
    if not parts:
        return pd.DataFrame(columns=_PAIR + _JUDGED)
    tests = pd.concat(parts, ignore_index=True)
    return _judged(tests, pd.factorize(tests["dataset"])[0])[_PAIR + _JUDGED]


def compare(runs: pd.DataFrame, baseline: str | None = None) -> pd.DataFrame:
    """The rows of comparisons.csv, from those of runs.csv.

    `runs` may be any of a study's rows, in any order. Engines are paired on the splits that both
    have. The default `baseline` is classic-knn, or else the first engine.
    """
    if not isinstance(runs, pd.DataFrame):
        raise InputError("runs: give a DataFrame, from knnlab.run or from reading runs.csv.")
    try:
        check_measurements(runs)
        engines = list(runs["engine"].unique())
        if baseline is None:
            baseline = "classic-knn" if "classic-knn" in engines else engines[0]
        looked_up = Runs(runs, baseline)
    except ValueError as error:
        raise InputError(f"runs: {error}.") from error
    if baseline not in engines:
        allowed = choices(str(baseline), map(str, engines))
        raise InputError(f"baseline: {quoted(baseline)} is not among the engines. {allowed}")
    return by_cell(looked_up)
