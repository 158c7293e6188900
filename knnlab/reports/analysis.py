"""Everything worked out from a study's results, each part once and only when asked for."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from knnlab.reports.results import Results
from knnlab.stats import comparisons
from knnlab.stats.across import Across, across_datasets
from knnlab.stats.claims import check_claims


@dataclass(frozen=True)
class Analysis:
    results: Results

    @cached_property
    def by_cell(self) -> pd.DataFrame:
        return comparisons.by_cell(self.results.runs)

    @cached_property
    def significant(self) -> set[tuple]:
        """The (dataset, engine, metric, iterations, k) that differ from the baseline."""
        rows = self.by_cell[self.by_cell["verdict"].isin([comparisons.BETTER, comparisons.WORSE])]
        counts = rows["iterations"].fillna(rows["baseline_iterations"])
        shown = counts.to_numpy(object, na_value=None)
        return set(
            zip(rows["dataset"], rows["engine"], rows["metric"], shown, rows["k"], strict=True)
        )

    @cached_property
    def overall(self) -> pd.DataFrame:
        return comparisons.overall(self.results.runs)

    @cached_property
    def claims(self) -> pd.DataFrame:
        return check_claims(self.results)

    @cached_property
    def across(self) -> Across | None:
        return across_datasets(self.results.runs)
