"""The standard tables of a study of many datasets, each against runs.csv."""

import json
import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from helpers import blobs, cli, config, table_file
from scipy import stats
from sklearn.metrics import precision_recall_fscore_support

DATASETS = [f"set{number}" for number in range(5)]
SEARCHES = ["gwo-select", "random-select", "gwo-weights"]
ENGINES = ["classic-knn", *SEARCHES]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    for seed, name in enumerate(DATASETS):
        table_file(folder / f"{name}.csv", *blobs(90, 5 + seed, seed=seed))
    keys = {"engines": ENGINES, "iterations": 3, "k": 3, "metric": "euclidean", "repeats": 4}
    config(folder / "c.yaml", dataset=[f"{name}.csv" for name in DATASETS], **keys)
    shown = cli("run", "c.yaml", "--out", "out", cwd=folder, env={"COLUMNS": "80"}).stdout
    return folder / "out", pd.read_csv(folder / "out/runs.csv"), shown


def table(study, name, index="Dataset"):
    return pd.read_csv(study[0] / f"tables/summary-{name}.csv", index_col=index)


def by_dataset(study, column, statistic="mean"):
    return study[1].groupby(["dataset", "engine"])[column].agg(statistic).unstack()[ENGINES]


def test_scores_have_their_spread_and_the_best_is_bold(study):
    means, spreads = by_dataset(study, "accuracy"), by_dataset(study, "accuracy", "std")
    expected = means.map("{:.2f}".format) + " ± " + spreads.map("{:.2f}".format)
    assert table(study, "score")[ENGINES].to_dict() == expected.to_dict()
    for suffix, bold in ("md", r"\*\*([\d.]+)"), ("tex", r"\\textbf\{([\d.]+)"):
        lines = (study[0] / f"tables/summary-score.{suffix}").read_text().splitlines()
        for name, row in means.round(2).iterrows():
            own = " ".join(line for line in lines if name in line)
            assert re.findall(bold, own) == [f"{x:.2f}" for x in row if x == row.max()]


def test_features_and_fitness(study):
    kept = by_dataset(study, "features_kept")[SEARCHES]
    assert table(study, "features")[SEARCHES].to_numpy() == pytest.approx(
        kept.to_numpy(), abs=0.051
    )
    fitness = table(study, "fitness", ["Search", "Dataset"])
    for name, statistic in ("best", "min"), ("mean", "mean"), ("worst", "max"):
        expected = by_dataset(study, "fitness", statistic)[SEARCHES].to_numpy()
        assert fitness.loc[name].to_numpy() == pytest.approx(expected, abs=6e-5)
    row = re.search(r"set0 +\| mean.*", (study[0] / "tables/summary-fitness.md").read_text())[0]
    assert f"**{fitness.loc['mean', 'set0'].min():.4f}**" in row


def test_times_are_in_their_own_table_alone(study):
    seconds = json.loads((study[0] / "manifest.json").read_text())["timings"]["task_seconds"]
    expected = pd.DataFrame(seconds).T[ENGINES].to_numpy()
    assert table(study, "time").to_numpy() == pytest.approx(expected, rel=0.06, abs=1e-4)
    assert "seconds" not in (study[0] / "report.md").read_text()


def test_wins_ranks_and_pairs(study):
    means = by_dataset(study, "accuracy").round(6)
    record = table(study, "win-tie-loss", "Engine")
    for engine in SEARCHES:
        signs = np.sign(means[engine] - means["classic-knn"]).tolist()
        assert record.loc[engine].tolist()[:3] == [signs.count(sign) for sign in (1, 0, -1)]
    ranks = stats.rankdata(-means, axis=1).mean(axis=0)
    assert table(study, "ranks", "Engine")["Mean rank"][ENGINES].tolist() == pytest.approx(ranks)
    statistic = stats.friedmanchisquare(*means.to_numpy().T).statistic
    assert f"statistic is {statistic:.2f}" in (study[0] / "tables/summary-ranks.tex").read_text()
    pairs = table(study, "wilcoxon", ["Engine", "Against"])["p"]
    assert set(map(frozenset, pairs.index)) == set(map(frozenset, combinations(ENGINES, 2)))
    for (engine, other), p in pairs.dropna().items():
        gaps = (means[engine] - means[other]).round(5)
        assert p == pytest.approx(stats.wilcoxon(gaps).pvalue, abs=0.001)


def test_stability_is_that_of_the_recorded_subsets(study):
    subsets = study[1].query("dataset == 'set4' and engine == 'random-select'")["features"]
    kept = np.array([[f"f{i}" in json.loads(text) for i in range(9)] for text in subsets])
    expected = 1 - kept.var(axis=0, ddof=1).mean() / kept.var()
    assert table(study, "stability")["random-select"]["set4"] == pytest.approx(expected, abs=0.0051)


def test_the_table_of_classes_equals_scikit_learns(study):
    rows = pd.read_csv(study[0] / "confusion.csv").query(
        "dataset == 'set0' and engine == 'gwo-select'"
    )
    actual, predicted = (np.repeat(rows[side], rows["count"]) for side in ("actual", "predicted"))
    precision, recall, f1, _ = precision_recall_fscore_support(actual, predicted)
    specificity = [(predicted[actual != name] != name).mean() for name in range(3)]
    ours = pd.read_csv(study[0] / "set0/tables/per-class.csv").query("Engine == 'gwo-select'")
    found = (
        ours.sort_values("Class")[["Sensitivity", "Specificity", "Precision", "F1"]].to_numpy().T
    )
    assert found == pytest.approx(100 * np.array([recall, specificity, precision, f1]), abs=0.0051)


def test_the_terminal_shows_the_summary_alone(study):
    lines = study[2].splitlines()
    assert len(lines) < 70
    assert max(map(len, lines)) <= 80
    assert "Across 5 datasets" in study[2]


def test_figures(study):
    names = {str(path.relative_to(study[0]).with_suffix("")) for path in study[0].rglob("*.pdf")}
    assert {name for name in names if not name.startswith("set")} == {
        "figures/convergence-grid",
        "figures/critical-difference",
    }
    assert {"set0/figures/feature-frequency", "set0/figures/feature-importance"} <= names
