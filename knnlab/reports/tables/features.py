"""Which features the engines used."""

import numpy as np
import pandas as pd

from knnlab.reports.analysis import Analysis
from knnlab.reports.document import Table
from knnlab.stats.statistics import average
from knnlab.study.cell import CELL_COLUMNS

_MOST_FEATURES = 30


def graded_engines(analysis: Analysis, dataset: str) -> list[str]:
    """The engines that give features weights or importances, and do not just keep or drop them."""
    rows = analysis.part("features", dataset)
    if rows.empty:
        return []
    differs = (rows["mean_weight"] - rows["kept"] / rows["searches"]).abs() > 1e-3
    return list(rows["engine"][differs].unique())


def mean_weights(
    analysis: Analysis, dataset: str, engines: list[str] | None = None
) -> pd.DataFrame:
    """The top features by engines: the mean weight in %, or how often a subset kept it."""
    rows = analysis.part("features", dataset)
    if engines is not None and len(rows):
        rows = rows[rows["engine"].isin(engines)]
    if rows.empty:
        return rows
    weights = 100 * rows.pivot_table("mean_weight", "feature", "engine", sort=False).fillna(0)
    # Each engine has an equal say in the order, however large its weights are.
    order = (weights / weights.max()).sum(axis=1).sort_values(ascending=False, kind="stable").index
    return weights.loc[order[:_MOST_FEATURES]]


def stability(frequencies: np.ndarray, searches: int) -> float:
    """How alike the searches' subsets are (Nogueira, Sechidis and Brown, 2018), from the part of
    them that kept each feature. 1 is always the same subset, and 0 is no more alike than chance."""
    size = frequencies.mean()
    if searches < 2 or size in (0, 1):
        return np.nan
    variances = frequencies * (1 - frequencies) * searches / (searches - 1)
    return float(1 - variances.mean() / (size * (1 - size)))


def selection_stability(analysis: Analysis, dataset: str, engine: str) -> float:
    """How alike an engine's subsets are from split to split, averaged over its cells."""
    rows = analysis.part("features", dataset, engine=engine)
    if rows.empty:
        return np.nan
    values = []
    for _, cell in rows.groupby(CELL_COLUMNS, dropna=False, sort=False):
        frequencies = (cell["kept"] / cell["searches"]).to_numpy(float)
        unlisted = np.zeros(max(0, analysis.datasets[dataset].features - len(cell)))
        values.append(stability(np.r_[frequencies, unlisted], cell["searches"].iloc[0]))
    return float(average(np.array(values)))


def features(analysis: Analysis, dataset: str) -> Table | None:
    weights, count = mean_weights(analysis, dataset), analysis.datasets[dataset].features
    if weights.empty:
        return None
    graded = graded_engines(analysis, dataset)
    title = f"How often each feature of {dataset} was kept (% of searches)"
    notes = [f"For {name}, the mean weight or importance (%): see Methods." for name in graded]
    if len(graded) == len(weights.columns):
        title, notes = f"Mean weight or importance of each feature of {dataset} (%)", []
    if count > len(weights):
        notes.append(f"The top {len(weights)} of {count:,} features; features.csv has all.")
    columns = [[f"{x:.{1 if name in graded else 0}f}" for x in weights[name]] for name in weights]
    rows = [list(row) for row in zip(weights.index, *columns, strict=True)]
    return Table(title, ["Feature", *weights], rows, [], notes, frozenset({0}), name="features")
