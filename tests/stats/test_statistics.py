import itertools
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import blobs, table_file, write
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from simulation import (
    STRONG,
    WEAK,
    Design,
    knn_gaps,
    knn_hits,
    per_cell_rates,
    pooled_rates,
    rate_on_a_test_file,
    rates,
)
from sklearn.neighbors import KNeighborsClassifier

import knnlab
from knnlab.reports.figures.ranks import cliques
from knnlab.reports.tables.features import stability
from knnlab.stats import statistics
from knnlab.stats.across import Across, across_datasets
from knnlab.stats.claims import reach
from knnlab.stats.comparisons import overall
from knnlab.stats.runs import Runs

pytestmark = pytest.mark.usefixtures("no_figures")


def independent_test(gaps, overlap, alpha=0.05):
    """SciPy's plain t-test, with its standard error widened on paper."""
    plain, count = stats.ttest_1samp(gaps, 0), len(gaps)
    widened = np.sqrt(1 + count * overlap)
    interval = stats.t.interval(1 - alpha, count - 1, np.mean(gaps), stats.sem(gaps) * widened)
    return *interval, 2 * stats.t.sf(abs(plain.statistic) / widened, count - 1)


def independent_holm(ps):
    return [min(1, max((len(ps) - sum(r < q for r in ps)) * q for q in ps if q <= p)) for p in ps]


def runs_of(score="accuracy", dataset="d", **engines):
    """The rows of runs.csv for one cell, from each engine's score on each split."""
    cell = {"dataset": dataset, "metric": "euclidean", "iterations": None, "k": 1, "score": score}
    rows = [
        {**cell, "engine": engine, "repeat": repeat, "total": 20, "train": 80, score: value}
        for engine, values in engines.items()
        for repeat, value in enumerate(values, 1)
    ]
    return pd.DataFrame(rows)


@pytest.mark.parametrize(
    ("protocol", "ratio"), [({"test_size": 0.2}, 1 / 4), ({"folds": 3}, 1 / 2)]
)
def test_comparisons_csv_matches_an_independent_calculation(protocol, ratio):
    engines = ["classic-knn", "gwo-knn-printed", "gwo-knn-reconstructed"]
    keys = {"dataset": "iris", "engines": engines, "k": [1, 4], "iterations": [40, 90]}
    runs = knnlab.run({**keys, "scale": "none", "repeats": 6, **protocol}, out="out")
    runs["accuracy"] = 100 * runs["correct"] / runs["total"]  # Equal folds each add their own.
    table = pd.read_csv("out/comparisons.csv").dropna(subset="p")
    assert len(table) >= 14
    for (metric, k, count), family in table.groupby(["metric", "k", "iterations"]):
        cell = runs[(runs["metric"] == metric) & (runs["k"] == k)]
        theirs = cell[cell["engine"] == "classic-knn"]["accuracy"].to_numpy()
        assert family["p_holm"].tolist() == pytest.approx(independent_holm(family["p"].tolist()))
        for row in family.itertuples():
            own = cell[(cell["engine"] == row.engine) & (cell["iterations"] == count)]
            gaps = own["accuracy"].to_numpy() - theirs
            low, high, p = independent_test(gaps, 2 * ratio, 0.05 * row.p / row.p_holm)
            assert (row.difference, row.p) == pytest.approx((gaps.mean(), p))
            assert row.p_nadeau_bengio == pytest.approx(independent_test(gaps, ratio)[2])
            assert row.p_holm == 1 or (row.ci_low, row.ci_high) == pytest.approx((low, high))
    assert set(table["verdict"][table["difference"] < -50]) == {"worse"}


def test_compare_needs_nothing_but_runs_csv_in_any_order():
    engines = ["classic-knn", "gwo-knn", {"engine": "gwo-knn-printed", "iterations": [2, 3]}]
    keys = {"dataset": ["iris", "wine"], "engines": engines, "k": [3, "auto"], "folds": 2}
    runs = knnlab.run({**keys, "iterations": 2, "repeats": 2}, out="out")
    assert knnlab.compare(runs).to_csv(index=False) == Path("out/comparisons.csv").read_text()

    def in_order(table):
        return table.astype({"k": str}).sort_values(list(table)[:7], ignore_index=True)

    shuffled = pd.read_csv("out/runs.csv").sample(frac=1, random_state=0)
    expected = in_order(knnlab.compare(runs))
    pd.testing.assert_frame_equal(in_order(knnlab.compare(shuffled)), expected)
    some = runs[(runs["engine"] != "gwo-knn") | ((runs["dataset"] == "wine") & (runs["k"] == 3))]
    turned = knnlab.compare(some, baseline="gwo-knn").query("engine == 'classic-knn'")
    original = expected.query("engine == 'gwo-knn' and dataset == 'wine' and k == '3'")
    assert turned["difference"].tolist() == pytest.approx((-original["difference"]).tolist())


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda runs: runs.drop(columns="train"), "train"),
        (lambda runs: pd.concat([runs, runs]), "occur twice"),
        (lambda runs: runs.assign(accuracy="high"), "'high'"),
        (lambda runs: runs.replace({"a": "c"}), "baseline: 'a' is not among the engines"),
        (lambda runs: runs[:0], "no rows"),
        (lambda runs: "runs.csv", "give a DataFrame"),
    ],
)
def test_compare_says_what_is_wrong(change, words):
    with pytest.raises(knnlab.InputError, match=words):
        knnlab.compare(change(runs_of(a=[1, 2], b=[2, 4])), baseline="a")


@given(st.lists(st.floats(1e-9, 1), min_size=1, max_size=8))
def test_holm_skips_what_was_not_tested_and_keeps_families_apart(ps):
    given = np.array([np.nan, 0.5, *ps])
    adjusted = given * statistics.holm_factors(given, np.array([0, 1] + [0] * len(ps)))
    assert np.isnan(adjusted[0])
    assert adjusted[1:].clip(max=1).tolist() == pytest.approx([0.5, *independent_holm(ps)])


def test_the_simulation_is_of_real_knn():
    design, rng = Design(), np.random.default_rng(0)
    rows, labels, held = design.view(rng, 0), design.labels, design.splits(rng, 2)
    model = KNeighborsClassifier(15).fit(rows[~held[1]], labels[~held[1]])
    expected = model.predict(rows[held[1]]) == labels[held[1]]
    assert knn_hits(rows, labels, held)[2, 1].tolist() == expected.tolist()


@pytest.mark.parametrize(
    "design",
    [Design(), Design((STRONG, STRONG), folds=5), Design(group_size=5, rows=50)],
    ids=["hold-out", "folds", "groups"],
)
def test_false_positives_stay_within_five_percent(design):
    gaps = knn_gaps(design, studies=500, splits=30)
    found = np.array([rates(own[:, :splits], design) for own in gaps for splits in (5, 30)])
    assert found[:, 0].mean() <= 0.055
    assert found[:, 0].max() <= 0.05 + 2.5 * np.sqrt(0.05 * 0.95 / 500)
    assert found[:, 1].max() > 0.07  # so the simulation does expose a test that is too ready


def test_pooled_folds_keep_the_level_and_find_a_gap():
    names = ["mcc", "auc", "brier", "r2"]
    assert max(pooled_rates(Design(folds=10), 200, 1, names).values()) <= 0.05
    assert min(pooled_rates(Design((STRONG, WEAK), folds=10), 40, 1, names).values()) > 0.7


def test_a_named_baseline_is_tested_against_each_engine_and_no_other_pair():
    rng = np.random.default_rng(0)
    merits = pd.DataFrame(rng.normal(80, 1, (9, 10)), columns=list("abcdefghij"))
    merits["a"] += 9
    assert Across(merits).separated == []
    found = Across(merits, "a")
    assert sorted(found.separated) == [("a", other) for other in "bcdefghij"]
    assert found.pairs["p_holm"].tolist() == pytest.approx([9 * 2 / 2**9] * 9)
    assert "are worse" in found.sentence


def test_averaging_cells_with_their_own_splits_keeps_the_level():
    ours, from_the_means = per_cell_rates(Design(), studies=200, splits=4, cells=12)
    assert ours <= 0.05 < 0.15 < from_the_means


def test_with_splits_per_cell_the_overall_spread_is_that_within_cells():
    cells = [
        runs_of(a=[80] * 3, b=gaps).assign(k=k)
        for k, gaps in [(1, [81, 83, 85]), (2, [90, 88, 86])]
    ]
    runs = pd.concat(cells).assign(splits="per-cell")
    (row,) = overall(Runs(runs, "a")).itertuples()
    # Both cells have a variance of 4, and together six splits and four degrees of freedom.
    assert row.p == pytest.approx(2 * stats.t.sf(5.5 / np.sqrt(4 * (1 / 6 + 2 / 4)), 4))


def test_a_real_gap_is_found():
    design = Design((STRONG, WEAK))
    assert rates(knn_gaps(design, studies=100, splits=20)[1], design)[0] > 0.85


def test_the_test_for_a_test_file_holds_its_level_and_finds_a_gap():
    for rows, error, rare in itertools.product([30, 300], [0.05, 0.4], [0.1, 0.5]):
        assert rate_on_a_test_file(rows, (error, error), rare, 2000) <= 0.06
    assert rate_on_a_test_file(300, (0.1, 0.2), 0.5, 200) > 0.85


def test_on_a_test_file_the_jackknife_is_the_paired_t_test_over_its_rows():
    rows, labels = blobs(160, 2, classes=2)
    labels = np.random.default_rng(0).permutation(labels)
    dataset = {
        "path": table_file("train.csv", rows[:100], labels[:100]),
        "test": table_file("test.csv", rows[100:], labels[100:]),
    }
    keys = {"dataset": dataset, "engines": "classic-knn", "k": 1, "metric": "euclidean"}
    other = KNeighborsClassifier(25)
    runs = knnlab.run({**keys, "scale": "none", "repeats": 1}, classifiers={"other": other})
    ours, theirs = (
        100.0 * (model.fit(rows[:100], labels[:100]).predict(rows[100:]) == labels[100:])
        for model in (other, KNeighborsClassifier(1))
    )
    (row,) = knnlab.compare(runs).itertuples()
    paired = stats.ttest_rel(ours, theirs)
    assert (row.difference, row.p) == pytest.approx(((ours - theirs).mean(), paired.pvalue), 0.01)
    assert (row.ci_low, row.ci_high) == pytest.approx(paired.confidence_interval(), 0.01)
    assert np.isnan(row.p_nadeau_bengio)


def test_repeats_on_a_test_file_do_not_shrink_the_doubt_about_its_rows():
    def p(repeats):
        runs = runs_of(a=[50.0] * repeats, b=[55.0] * repeats)
        parts = {"a": [50, 50, 50, 50], "b": [52, 58, 53, 57]}
        return knnlab.compare(runs.assign(jackknife=runs["engine"].map(parts).map(json.dumps)))["p"]

    # The jackknife's variance is 3/4 of 9 + 9 + 4 + 4.
    assert [p(1)[0], p(50)[0]] == pytest.approx([2 * stats.t.sf(5 / np.sqrt(19.5), 3)] * 2)


@pytest.mark.parametrize(
    ("score", "base", "gaps", "verdict"),
    [
        ("accuracy", 80, [9, 10, 11], "better"),
        ("rmse", 80, [9, 10, 11], "worse"),
        ("rmse", 8e-12, [-9e-13, -10e-13, -11e-13], "better"),
        ("accuracy", 80, [0.1, -0.1] * 3, "equal within a point"),
        ("accuracy", 80, [1, -1] * 3, "no clear difference"),
        ("mcc", 0.5, [0.1, -0.1] * 3, "no clear difference"),
        ("mcc", 0.5, [0.001, -0.001] * 3, "equal within a point"),
        ("rmse", 5000, [5, -5] * 3, "equal within a point"),
        ("accuracy", 80, [3, 5, 7], "too few repeats to tell"),
        ("accuracy", 80, [-4, 1, 6], "no clear difference"),  # more repeats would not help
        ("precision", 80, [9, np.nan, 10, 11], "better"),
        ("precision", 80, [np.nan] * 3, "undefined score: no test"),
    ],
)
def test_verdicts(score, base, gaps, verdict):
    runs = runs_of(score, a=[base] * len(gaps), b=base + np.array(gaps))
    assert knnlab.compare(runs)["verdict"].tolist() == [verdict]


@pytest.mark.parametrize("splits", range(2, 12))
def test_intervals_cells_and_overall_verdicts_agree(splits):
    rng = np.random.default_rng(splits)
    runs = runs_of(**{name: rng.normal(rng.uniform(75, 85), 1.5, splits) for name in "abcde"})
    runs["iterations"] = runs["engine"].map({"b": 25, "c": 100})
    cells = knnlab.compare(runs)
    excludes_zero = (cells["ci_low"] > 0) | (cells["ci_high"] < 0)
    assert cells["verdict"].isin(["better", "worse"]).tolist() == excludes_zero.tolist()
    assert excludes_zero.tolist() == (cells["p_holm"] < 0.05).tolist()
    assert overall(Runs(runs, "a"))["verdict"].tolist() == cells["verdict"].tolist()


def test_a_verdict_does_not_depend_on_other_datasets_or_cells():
    runs = runs_of(a=[80, 80, 80, 80], b=[84, 85, 86, 87])
    others = [runs.assign(k=k, dataset=name) for k in range(2, 30) for name in "de"]
    assert knnlab.compare(pd.concat([runs, *others]))["p_holm"][0] == knnlab.compare(runs)["p"][0]


@pytest.mark.parametrize(
    ("rival", "repeats", "verdict"),
    [
        ({"engine": "classic-knn", "name": "twin"}, 3, "identical scores"),
        ("gwo-knn-printed", 3, "constant gap: no test"),
        ("gwo-knn-printed", 1, "one repeat: no test"),
    ],
)
def test_untestable_scores_get_a_plain_statement(rival, repeats, verdict):
    values = np.r_[np.linspace(0, 1, 20), np.linspace(9, 10, 20)]
    keys = {"dataset": table_file("d.csv", values, np.arange(40) // 20), "k": 1}
    keys |= {"engines": ["classic-knn", rival], "metric": "manhattan", "repeats": repeats}
    knnlab.run(keys, out="out")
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
    assert "Not run: published value 1, 2," in caplog.text


def across(**engines):
    return Across(pd.DataFrame(engines, dtype=float))


def test_wilcoxon_equals_counting_sign_patterns():
    gaps = np.array([1.0, 2, -3, 4, 5, 6, 7, *np.zeros(20)])
    signs = itertools.product([0, 1], repeat=7)
    sums = np.array([sum(itertools.compress(range(1, 8), own)) for own in signs])
    assert statistics.wilcoxon(gaps).p == pytest.approx(2 * np.mean(sums <= 3))
    assert np.isnan(statistics.wilcoxon(np.zeros(7)).p)


def test_tied_datasets_do_not_count_as_evidence():
    found = across(a=[1, 2, 3, 4, 5] + [0] * 13, b=[0] * 18)
    assert "differ on only 5, too few to tell" in found.sentence
    assert "a is better" in across(a=[1, 2, 3, 4, 5, 6], b=[0] * 6).sentence


def test_friedman_on_a_case_worked_on_paper():
    found = across(c=[70] * 7, a=90 + np.arange(7), b=80 + np.arange(7) / 2)
    assert found.mean_ranks.to_dict() == {"a": 1, "b": 2, "c": 3}
    assert found.friedman == pytest.approx((14, np.exp(-14 / 2)))  # on 2 degrees of freedom
    assert found.pairs["p_holm"].tolist() == pytest.approx([3 * 2 / 2**7] * 3)
    assert found.separated == [("a", "b"), ("a", "c"), ("b", "c")]
    rows = found.frame
    assert rows["critical_difference"][0] == pytest.approx(2.343 * np.sqrt(12 / 42), abs=1e-3)
    assert (rows["p"][rows["test"] == "nemenyi"] < 0.05).tolist() == [False, True, False]
    assert "score the same on all 4" in across(a=[1] * 4, b=[1] * 4, c=[1] * 4).sentence


def test_no_pair_is_separated_after_friedman_found_nothing():
    steps = np.arange(1, 9) / 100
    found = across(a=steps, b=np.zeros(8), c=[9, -9] * 4)
    assert found.friedman.p > 0.05 > found.pairs["p_holm"].min()
    assert found.separated == []
    assert "no clear difference" in found.sentence


@given(st.sets(st.sampled_from(list(itertools.combinations("abcde", 2)))))
def test_the_diagram_joins_exactly_the_pairs_that_are_not_separated(separated):
    bars = cliques(list("abcde"), sorted(separated))
    joined = {pair for bar in bars for pair in itertools.combinations(bar, 2)}
    assert joined == set(itertools.combinations("abcde", 2)) - separated


def test_across_datasets_lower_errors_win_whatever_their_units():
    def p(unit):
        errors = [(10, 11 + i / 10) for i in range(8)] + [(10.1 * unit, 10 * unit)]
        runs = [runs_of("rmse", f"d{i}", a=[a], b=[b]) for i, (a, b) in enumerate(errors)]
        found = across_datasets(Runs(pd.concat(runs), "a"))
        assert found.separated == [("a", "b")]
        return found.pairs["p"][0]

    assert p(1) == p(1e6)


@pytest.mark.parametrize(("engines", "test"), [(2, "wilcoxon"), (3, "friedman")])
def test_several_datasets_are_compared_across(engines, test):
    files = [table_file(f"d{i}.csv", *blobs(60, 3, seed=i)) for i in range(2)]
    names = ["classic-knn", "gwo-knn-printed", "gwo-knn"][:engines]
    knnlab.run({"dataset": files, "engines": names, "k": 3, "metric": "euclidean"}, out="out")
    first = pd.read_csv("out/across-datasets.csv").iloc[0]
    assert first["test"] == test
    assert "few" in first["note"]
    assert Path("out/d1/classic-knn/table-1.md").exists()


def test_stability_on_cases_worked_on_paper():
    assert stability(np.array([1.0, 1, 0, 0]), 5) == 1
    # For two subsets of one size it is Kuncheva's index: (1 - 2·2/5) / (2 - 2·2/5).
    assert stability(np.array([1, 0.5, 0.5, 0, 0]), 2) == pytest.approx(1 / 6)
    assert np.isnan(stability(np.ones(4), 5))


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
