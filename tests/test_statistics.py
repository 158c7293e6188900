import itertools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import blobs, table_file, write
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from simulation import false_positives

import knnlab
from knnlab.reports.claims import reach
from knnlab.reports.figures.ranks import cliques
from knnlab.reports.statistics import friedman, holm, wilcoxon_p


def independent_test(gaps, test, train):
    """SciPy's plain t-test, with its standard error widened by hand."""
    plain, count = stats.ttest_1samp(gaps, 0), len(gaps)
    widened = np.sqrt(1 + count * test / train)
    interval = stats.t.interval(0.95, count - 1, np.mean(gaps), stats.sem(gaps) * widened)
    return *interval, 2 * stats.t.sf(abs(plain.statistic) / widened, count - 1)


def independent_holm(ps):
    return [min(1, max((len(ps) - sum(r < q for r in ps)) * q for q in ps if q <= p)) for p in ps]


@pytest.mark.parametrize(
    ("protocol", "test", "train"), [({"test_size": 0.2}, 30, 120), ({"folds": 3}, 50, 100)]
)
def test_comparisons_csv_matches_an_independent_calculation(protocol, test, train):
    keys = {
        "dataset": "iris",
        "engines": ["classic-knn", "gwo-knn-printed"],
        "k": [1, 4],
        "iterations": [5, 9],
        "repeats": 6,
    }
    runs = knnlab.run({**keys, **protocol}, out="out")
    table = pd.read_csv("out/comparisons.csv")
    assert len(table) == 8
    for row in table.itertuples():
        cell = runs[(runs["metric"] == row.metric) & (runs["k"] == row.k)]
        gaps = (
            cell[cell["iterations"] == row.iterations]["accuracy"].to_numpy()
            - cell[cell["engine"] == "classic-knn"]["accuracy"].to_numpy()
        )
        assert (row.difference, row.ci_low, row.ci_high, row.p) == pytest.approx(
            (gaps.mean(), *independent_test(gaps, test, train))
        )
    assert table["p_holm"].tolist() == pytest.approx(independent_holm(table["p"].tolist()))
    assert set(table["verdict"]) == {"worse"}


@given(st.lists(st.floats(0, 1), min_size=1, max_size=8))
def test_holm_skips_what_was_not_tested(ps):
    adjusted = holm(np.array([np.nan, *ps]))
    assert np.isnan(adjusted[0])
    assert adjusted[1:].tolist() == pytest.approx(independent_holm(ps))


@pytest.mark.parametrize(("engines", "most"), [("own draws", 0.05), ("own features", 0.12)])
def test_false_positives(engines, most):
    """The second case is the test's known weakness, which docs/reports.md gives its rate for."""
    corrected, plain = false_positives(engines, studies=300, repeats=15)
    assert corrected <= most
    assert plain > 2 * corrected


@pytest.mark.parametrize(
    ("rival", "repeats", "verdict"),
    [
        ({"engine": "classic-knn", "name": "twin"}, 3, "identical scores"),
        ("gwo-knn-printed", 3, "constant gap: no test"),
        ("gwo-knn-printed", 1, "one repeat: no test"),
    ],
)
def test_untestable_scores_get_a_plain_statement(rival, repeats, verdict):
    path = table_file(
        "d.csv", np.r_[np.linspace(0, 1, 20), np.linspace(9, 10, 20)], np.arange(40) // 20
    )
    knnlab.run(
        {
            "dataset": path,
            "engines": ["classic-knn", rival],
            "k": 1,
            "metric": "manhattan",
            "repeats": repeats,
        },
        out="out",
    )
    for name in "comparisons", "overall":
        (row,) = pd.read_csv(f"out/{name}.csv", keep_default_na=False).itertuples()
        assert (row.verdict, row.p, row.p_holm, row.ci_low) == (verdict, "", "", "")
    assert "nan" not in Path("out/report.md").read_text().lower()


def test_the_overall_verdict_uses_the_iteration_counts_that_both_have():
    engines = [
        {"engine": "gwo-knn-reconstructed", "name": name, "iterations": counts}
        for name, counts in [("a", [25, 200]), ("b", 25)]
    ]
    knnlab.run({"dataset": "iris", "engines": engines, "k": 5, "metric": "euclidean"}, out="out")
    assert pd.read_csv("out/overall.csv")["verdict"].tolist() == ["identical scores"]


def test_the_papers_figures_are_for_iris_alone(caplog):
    keys = {"engines": "classic-knn", "claims": "prokop-2022"}
    knnlab.run({**keys, "dataset": ["wine", {"path": "iris", "name": "IRIS"}]}, out="out")
    assert set(pd.read_csv("out/claims.csv")["dataset"]) == {"IRIS"}
    knnlab.run({**keys, "dataset": "wine"}, out="out")
    assert "Not run: published figure 1, 2," in caplog.text


def test_wilcoxon_equals_counting_sign_patterns():
    gaps = np.array([1.0, 2, -3, 4, 5, 6, 7])
    sums = [
        sum(itertools.compress(range(1, 8), signs)) for signs in itertools.product([0, 1], repeat=7)
    ]
    assert wilcoxon_p(gaps, np.zeros(7)) == pytest.approx(2 * np.mean(np.array(sums) <= 3))
    assert wilcoxon_p(gaps, gaps) is None


def test_friedman_on_a_case_worked_by_hand():
    ranking = friedman(np.tile([90.0, 80, 70], (6, 1)))
    assert ranking.ranks.tolist() == [1, 2, 3]
    assert ranking.p == pytest.approx(np.exp(-12 / 2))  # chi-squared is 12, on 2 degrees of freedom
    assert ranking.critical_difference == pytest.approx(
        2.343 * np.sqrt(12 / 36), abs=1e-3
    )  # Demšar's q
    assert ranking.pair_p[0, 2] < 0.05 < ranking.pair_p[0, 1]
    assert cliques(ranking.ranks, ranking.critical_difference) == [(0, 1), (1, 2)]
    assert friedman(np.ones((4, 3))).p is None


@pytest.mark.parametrize(("engines", "test"), [(2, "wilcoxon"), (3, "friedman")])
def test_several_datasets_are_compared_across(engines, test):
    files = [table_file(f"d{i}.csv", *blobs(60, 3, seed=i)) for i in range(2)]
    keys = {
        "dataset": files,
        "engines": ["classic-knn", "gwo-knn-printed", "gwo-knn"][:engines],
        "k": 3,
        "metric": "euclidean",
    }
    knnlab.run(keys, out="out")
    first = pd.read_csv("out/across-datasets.csv").iloc[0]
    assert first["test"] == test
    assert "few" in first["note"]
    assert Path("out/d1/classic-knn/table-1.md").exists()
    assert Path("out/figures/critical-difference.pdf").exists() == (engines == 3)


def test_reach_on_a_case_worked_by_hand():
    # A repeat scores 100 or 0, evenly. Five average 0 with probability 1/32, just over 2.5%.
    # The highest of 15 such cells is 60 or less with probability (26/32)^15, about 4.4%.
    scores = np.tile([0.0, 100], (15, 20))
    assert reach(scores[:1], [1], "cell", 5) == (0, 100)
    assert reach(scores, list(range(1, 16)), "highest", 5) == (60, 100)
    assert reach(scores, list(range(1, 16)), "lowest", 5) == (0, 40)


CLAIMS = """repeats: 5
figures:
  - {metric: euclidean, k: 3, value: 96}
  - {metric: euclidean, k: 3, value: 70}
  - {metric: euclidean, statistic: lowest, at_least: 80}
  - {metric: euclidean, statistic: highest, at_most: 80}
  - {metric: cosine, k: 3, value: 96}
"""


@pytest.mark.parametrize(
    ("repeats", "verdicts"),
    [(40, ["within reach", "not within reach"] * 2), (5, ["too few repeats"] * 4)],
)
def test_any_study_can_be_audited(repeats, verdicts):
    runs = knnlab.run(
        {
            "dataset": "iris",
            "engines": "classic-knn",
            "metric": "euclidean",
            "k": "1-5",
            "repeats": repeats,
            "claims": write("c.yaml", CLAIMS),
        },
        out="out",
    )
    claims, cells = pd.read_csv("out/claims.csv"), runs.groupby("k")["accuracy"].mean()
    assert claims["verdict"].tolist() == [*verdicts, "not run"]
    assert claims["ours"][:4].tolist() == pytest.approx(
        [cells[3], cells[3], cells.min(), cells.max()], abs=0.005
    )
    assert claims["difference"][1] == pytest.approx(cells[3] - 70, abs=0.005)


def test_a_bad_claim_names_its_line():
    with pytest.raises(knnlab.InputError, match=r"c\.yaml, line 4: a cell needs one k"):
        knnlab.run(
            {
                "dataset": "iris",
                "claims": write("c.yaml", CLAIMS.replace("k: 3, value: 70", "value: 70")),
            }
        )
