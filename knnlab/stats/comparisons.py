"""Each engine against the baseline, on the splits that both saw."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from knnlab.errors import InputError, choices, quoted
from knnlab.stats.runs import Runs
from knnlab.stats.statistics import ALPHA, Estimate, Sample, holm_factors
from knnlab.study.cell import VARIED, Cell

FEW_SPLITS, MANY_SPLITS = 10, 30
BETTER, WORSE, EQUAL = "better", "worse", "equal within a point"
UNCLEAR, TOO_FEW = "no clear difference", "too few repeats to tell"
IDENTICAL, CONSTANT, SINGLE = "identical scores", "constant gap: no test", "one repeat: no test"
UNDEFINED = "undefined score: no test"
_PAIR = ["dataset", "engine", "baseline"]
_PARAMETERS = [*VARIED, *(f"baseline_{key}" for key in VARIED)]
_CELL = [*_PAIR, "metric", *_PARAMETERS, "k"]
_JUDGED = ["difference", "ci_low", "ci_high", "p", "p_holm", "verdict", "p_nadeau_bengio", "score"]


def _tested(runs: Runs, dataset: str, gaps: Sample) -> dict[str, Any]:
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


def _portable(values: np.ndarray) -> list[float]:
    """Without the last digits, which differ from machine to machine."""
    return [float(f"{value:.11g}") for value in values]


def _judged(tests: pd.DataFrame, families: np.ndarray) -> pd.DataFrame:
    """Add Holm's p, an interval that is widened by as much, and the verdict that both give."""
    mean, point = tests["difference"].to_numpy(), tests["point"].to_numpy()
    estimate = Estimate(mean, tests["error"].to_numpy(), tests["freedom"].to_numpy())
    factors = holm_factors(estimate.p, families)
    adjusted = np.minimum(estimate.p * factors, 1)
    low, high = estimate.interval(ALPHA / factors)

    later = Estimate(mean, tests["later_error"].to_numpy(), tests["later_freedom"].to_numpy())
    untested = np.isnan(adjusted)
    rules = {  # The first that holds gives the verdict.
        UNDEFINED: np.isnan(mean),
        SINGLE: (tests["splits"] == 1) & ~tests["test_file"],
        IDENTICAL: untested & (mean == 0),
        CONSTANT: untested,
        BETTER: (adjusted < ALPHA) & (mean * tests["sign"] > 0),
        WORSE: adjusted < ALPHA,
        EQUAL: (low > -point) & (high < point),
        TOO_FEW: (later.p * factors < ALPHA) & (tests["splits"] < FEW_SPLITS),
    }
    verdicts = np.select(list(rules.values()), list(rules), UNCLEAR)
    found = {"ci_low": low, "ci_high": high, "p": estimate.p, "p_holm": adjusted}
    found["p_nadeau_bengio"] = tests["p_nadeau_bengio"].to_numpy()
    return tests.assign(**{name: _portable(own) for name, own in found.items()}, verdict=verdicts)


def _pairs(runs: Runs, dataset: str, engine: str) -> Iterator[tuple[Cell, Cell]]:
    """Each of an engine's columns with the baseline's same, or else with all of the baseline's."""
    theirs = runs.engines[runs.baseline]
    for cell in runs.cells(dataset, engine):
        for other in [cell.parameters] if cell.parameters in theirs else theirs:
            yield cell, cell._replace(engine=runs.baseline, parameters=other)


def _cell_tests(runs: Runs, dataset: str, engine: str) -> Iterator[dict[str, Any]]:
    # Where neither uses k or a metric, all their cells are one.
    is_one = {engine, runs.baseline} <= runs.without_k
    for own, other in _pairs(runs, dataset, engine):
        yield {
            **dict(zip(_PAIR, [dataset, engine, runs.baseline], strict=True)),
            "metric": None if is_one else own.metric,
            **own.parameters.columns(),
            **other.parameters.columns("baseline_"),
            "k": None if is_one else np.array(runs.ks, object),
            "paired": ((runs.places(own) >= 0) & (runs.places(other) >= 0)).any(axis=1),
            **_tested(runs, dataset, runs.sample(own) - runs.sample(other)),
        }


def by_cell(runs: Runs) -> pd.DataFrame:
    """A row for each cell; if the baseline lacks its parameters, one for each set that it has.

    The question is which engines differ from the baseline in a cell, so those are one family.
    """
    pairs = product(runs.datasets, runs.rivals)
    parts = [part for pair in pairs for part in _cell_tests(runs, *pair)]
    if not parts:
        return pd.DataFrame(columns=_CELL + _JUDGED)
    tests = (
        pd.concat(map(pd.DataFrame, parts))
        .astype(dict.fromkeys(_PARAMETERS, "Int64"))
        .infer_objects()
    )
    tests = tests[tests["paired"]].drop_duplicates(_CELL, ignore_index=True)
    # Engines may have different parameters. Their smallest go together, and then their next.
    cell = ["dataset", "metric", "k"]
    turns = tests.sort_values(_PARAMETERS).groupby([*cell, "engine"], dropna=False).cumcount()
    families = tests.assign(turn=turns).groupby([*cell, "turn"], dropna=False, sort=False).ngroup()
    return _judged(tests, families.to_numpy())[_CELL + _JUDGED]


def overall(runs: Runs) -> pd.DataFrame:
    """A row for each dataset and engine, on the score averaged over cells. A dataset's engines
    are one family. If an engine shares parameters with the baseline, only those count."""
    baseline, parts = runs.baseline, []
    for dataset, engine in product(runs.datasets, runs.rivals):
        pairs = list(_pairs(runs, dataset, engine))
        pairs = [
            (own, other) for own, other in pairs if own.parameters == other.parameters
        ] or pairs
        gaps = [runs.sample(own) - runs.sample(other) for own, other in pairs]
        pair = {"dataset": dataset, "engine": engine, "baseline": baseline}
        parts.append(pair | _tested(runs, dataset, Sample.stacked(gaps).averaged()))
    if not parts:
        return pd.DataFrame(columns=_PAIR + _JUDGED)
    tests = pd.concat(map(pd.DataFrame, parts), ignore_index=True)
    return _judged(tests, pd.factorize(tests["dataset"])[0])[_PAIR + _JUDGED]


def compare(runs: pd.DataFrame, baseline: str | None = None) -> pd.DataFrame:
    """The rows of comparisons.csv, from those of runs.csv.

    `runs` may be any of a study's rows, in any order. Engines are paired on the splits that both
    have. The default `baseline` is classic-knn, or else the first engine.
    """
    if not isinstance(runs, pd.DataFrame):
        raise InputError("runs: give a DataFrame, from knnlab.run or from reading runs.csv.")
    if runs.empty:
        raise InputError("runs: it has no rows.")
    try:
        scores = runs["score"].unique() if "score" in runs else ["accuracy"]
        runs = runs.astype(dict.fromkeys([*scores, "repeat", "total", "train"], float))
        engines = list(runs["engine"].unique())
        baseline = baseline or ("classic-knn" if "classic-knn" in engines else engines[0])
        if baseline in engines:
            return by_cell(Runs(runs, baseline))
    except (KeyError, ValueError, TypeError) as error:
        raise InputError(f"runs: these are not the rows of a runs.csv: {error}") from error
    allowed = choices(str(baseline), map(str, engines))
    raise InputError(f"baseline: {quoted(baseline)} is not among the engines. {allowed}")
