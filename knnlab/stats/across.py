"""Engines compared across datasets, each dataset counting once."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from knnlab.errors import counted, joined
from knnlab.stats.comparisons import BETTER, IDENTICAL, UNCLEAR, WORSE
from knnlab.stats.measure import p_clause
from knnlab.stats.runs import Runs
from knnlab.stats.statistics import (
    ALPHA,
    Friedman,
    friedman,
    holm_factors,
    nemenyi,
    ranks_of,
    wilcoxon,
)

TOO_FEW = "too few datasets differ"
NOT_JUDGED = "no clear difference overall"
_FEW_DATASETS = 5  # With no more, Friedman's chi-squared is a rough approximation.
_COLUMNS = [
    *("test", "engine", "other", "mean_rank", "other_mean_rank", "critical_difference"),
    *("p", "note", "statistic", "p_holm", "wins", "ties", "losses", "verdict"),
]


@dataclass(frozen=True)
class Across:
    """Friedman's test asks whether any engines differ. If so, Wilcoxon's says which do.

    With a `baseline`, the question is only which engines differ from it, and Wilcoxon's answers.
    """

    merits: pd.DataFrame  # datasets by engines: mean scores in points, signed so higher is better
    baseline: str | None = None

    @cached_property
    def ranks(self) -> np.ndarray:
        return ranks_of(self.merits.to_numpy())

    @cached_property
    def mean_ranks(self) -> pd.Series:
        """By engine, from the best."""
        return pd.Series(self.ranks.mean(axis=0), self.merits.columns).sort_values(kind="stable")

    @cached_property
    def friedman(self) -> Friedman | None:
        """None for two engines, which need only Wilcoxon's test."""
        return friedman(self.ranks) if len(self.merits.columns) > 2 else None

    def record(self, engine: str, other: str) -> tuple[int, int, int]:
        """On how many datasets an engine's mean is better than the other's, equal, and worse."""
        gaps = (self.merits[engine] - self.merits[other]).round(6)
        return int((gaps > 0).sum()), int((gaps == 0).sum()), int((gaps < 0).sum())

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """Wilcoxon's test for each pair in question, all one family for Holm's adjustment."""
        rows, asked = [], list(combinations(self.mean_ranks.index, 2))
        if self.baseline:
            asked = [(name, self.baseline) for name in self.mean_ranks.index.drop(self.baseline)]
        is_gated = not self.baseline and self.friedman is not None and self.friedman.p >= ALPHA
        for engine, other in asked:
            test = wilcoxon((self.merits[engine] - self.merits[other]).to_numpy())
            rows.append((engine, other, *self.record(engine, other), *test))
        columns = ["engine", "other", "wins", "ties", "losses", "p", "least_p", "lead"]
        pairs = pd.DataFrame(rows, columns=columns)
        adjusted = (pairs["p"] * holm_factors(pairs["p"].to_numpy())).clip(upper=1)
        rules = {  # The first that holds gives the verdict.
            IDENTICAL: adjusted.isna(),
            TOO_FEW: (adjusted >= ALPHA) & (pairs["least_p"] * adjusted.count() >= ALPHA),
            UNCLEAR: adjusted >= ALPHA,
            NOT_JUDGED: np.full(len(pairs), is_gated),
            BETTER: pairs["lead"] > 0,
        }
        verdicts = np.select(list(rules.values()), list(rules), WORSE)
        return pairs.assign(p_holm=adjusted, verdict=verdicts)

    @cached_property
    def separated(self) -> list[tuple[str, str]]:
        """The pairs that the tests tell apart, with the better engine first."""
        return [
            (row.engine, row.other) if row.verdict == BETTER else (row.other, row.engine)
            for row in self.pairs.itertuples()
            if row.verdict in (BETTER, WORSE)
        ]

    @cached_property
    def sentence(self) -> str:
        datasets = counted(len(self.merits), "dataset")
        if (self.pairs["verdict"] == IDENTICAL).all():
            return f"{joined(self.merits.columns)} score the same on all {datasets}."
        if self.friedman and self.baseline:
            return f"Across {datasets} {self._leaders()}. {self._against_baseline()}"
        if self.friedman:
            return f"Across {datasets} {self._of_many(self.friedman.p)}"
        return f"Across {datasets} {self._of_two()}"

    @cached_property
    def headline(self) -> str:
        """What holds for the engine with the best mean rank, in few words."""
        if self.baseline or self.friedman is None or (self.pairs["verdict"] == IDENTICAL).all():
            return self.sentence
        leader = self.mean_ranks.index[0]
        beaten = [worse for better, worse in self.separated if better == leader]
        text = f"Across {len(self.merits)} datasets {self._leaders()}"
        if len(beaten) == len(self.mean_ranks) - 1:
            return f"{text}, and is clearly better than every other engine."
        if beaten:
            return (
                f"{text}. {leader} is clearly better than {joined(beaten)}, but not than the rest."
            )
        return f"{text}, but the tests do not show that to be more than chance."

    def _leaders(self) -> str:
        ranks = self.mean_ranks
        leaders = list(ranks.index[ranks == ranks.iloc[0]])
        verb = "has" if len(leaders) == 1 else "have"
        return f"{joined(leaders)} {verb} the best mean rank ({ranks.iloc[0]:.2f} of {len(ranks)})"

    def _against_baseline(self) -> str:
        tests = f"By Wilcoxon tests against {self.baseline}, with Holm's adjustment,"
        if self.pairs["verdict"].isin([TOO_FEW, IDENTICAL]).all():
            return f"{tests} there are too few datasets to tell any engine from it."
        findings = []
        for verdict in BETTER, WORSE:
            if engines := list(self.pairs["engine"][self.pairs["verdict"] == verdict]):
                findings.append(
                    f"{joined(engines)} {'is' if len(engines) == 1 else 'are'} {verdict}"
                )
        rest = "; no other differs clearly" if len(self.separated) < len(self.pairs) else ""
        return (
            f"{tests} {', and '.join(findings)}{rest}."
            if findings
            else f"{tests} none differs clearly."
        )

    def _of_two(self) -> str:
        (pair,) = self.pairs.itertuples()
        if self.separated:
            finding = f"{self.separated[0][0]} is better"
        elif pair.verdict == TOO_FEW:
            finding = f"the engines differ on only {pair.wins + pair.losses}, too few to tell"
        else:
            finding = "there is no clear difference"
        leads = f"{pair.engine} leads on {pair.wins} and {pair.other} on {pair.losses}"
        return f"{finding}: {leads} (Wilcoxon signed-rank test, {p_clause(pair.p)})."

    def _of_many(self, p: float) -> str:
        test = f"Friedman test, {p_clause(p)}"
        if p >= ALPHA:
            text = f"{self._leaders()}, but the ranks show no clear difference ({test})."
        else:
            text = f"{self._leaders()}, and the ranks differ ({test}). {self._ahead()}"
        if len(self.merits) <= _FEW_DATASETS:
            text += " With so few datasets Friedman's test is rough and weak."
        return text

    def _ahead(self) -> str:
        if self.pairs["verdict"].isin([TOO_FEW, IDENTICAL]).all():
            return "There are too few datasets to say which pairs differ."
        behind: dict[str, list[str]] = {}
        for better, worse in self.separated:
            behind.setdefault(better, []).append(worse)
        leads = "; ".join(f"{name} ahead of {joined(others)}" for name, others in behind.items())
        return "Pairwise Wilcoxon tests " + (f"put {leads}." if leads else "separate no pair.")

    @cached_property
    def frame(self) -> pd.DataFrame:
        """The rows of across-datasets.csv. No verdict rests on Nemenyi's test."""
        pairs = self.pairs.assign(
            test="wilcoxon",
            mean_rank=self.pairs["engine"].map(self.mean_ranks),
            other_mean_rank=self.pairs["other"].map(self.mean_ranks),
        )
        rows = pairs.to_dict("records")
        if self.friedman:
            critical, pair_p = nemenyi(self.ranks)
            first = {"test": "friedman", **self.friedman._asdict(), "critical_difference": critical}
            ranks = pairs.filter(["engine", "other", "mean_rank", "other_mean_rank"])
            if self.friedman.p < ALPHA:
                place = self.merits.columns.get_indexer
                ranks["p"] = pair_p[place(pairs["engine"]), place(pairs["other"])]
            rows = [first, *ranks.assign(test="nemenyi").to_dict("records"), *rows]
        rows[0]["note"] = self.sentence
        counts = dict.fromkeys(["wins", "ties", "losses"], "Int64")
        return pd.DataFrame(rows, columns=_COLUMNS).astype(counts)


def across_datasets(runs: Runs, baseline: str | None = None) -> Across | None:
    """The comparison on the datasets where every engine has a score, if there are several."""
    merits = {}
    for dataset in runs.datasets:
        measure = runs.measure(dataset)
        means = [runs.mean(dataset, engine) for engine in runs.engines]
        merits[dataset] = measure.sign * np.array(means) / measure.point
    frame = pd.DataFrame(merits, index=list(runs.engines)).T.dropna()
    return Across(frame, baseline) if min(frame.shape) > 1 else None
