"""A report's headline is of a real model, and its methods are of what ran."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import blobs, cli, results_of, table_file

import knnlab

pytestmark = pytest.mark.usefixtures("no_figures")


@pytest.mark.parametrize(("ks", "k"), [("1-9, auto", "auto"), ("1, 7, 60", 7), ("60", 60)])
def test_each_metric_has_the_headline_of_one_model(ks, k):
    engines = ["classic-knn", {"engine": "gwo-knn-reconstructed", "iterations": [5, 300]}]
    runs = knnlab.run({"dataset": "wine", "engines": engines, "k": ks, "repeats": 3}, out="out")
    runs = runs[(runs["k"] == k) & (runs["iterations"].fillna(5) == 5)]
    means = runs.groupby(["metric", "engine"])["accuracy"].mean()
    overall, page = pd.read_csv("out/overall.csv"), Path("out/report.md").read_text()
    assert overall[["metric", "k"]].to_numpy().tolist() == [["euclidean", k], ["manhattan", k]]
    for suffix, row in zip(["", "-manhattan"], overall.itertuples(), strict=True):
        classic, hybrid = means[row.metric]
        assert row.difference == pytest.approx(hybrid - classic)
        scores = pd.read_csv(f"out/tables/scores{suffix}.csv").iloc[0]
        assert scores.iloc[1:3].tolist() == pytest.approx([classic, hybrid], abs=0.005)
        setting = f"{row.metric.title()} distance, k = {k}, 5 iterations"
        assert f"With {setting}: classic-knn has a mean accuracy of {classic:.1f}%" in page
    before = results_of("out")
    cli("report", "out")
    assert results_of("out") == before


def methods(**keys):
    knnlab.run({"k": 3, "metric": "euclidean", "iterations": 10, "repeats": 2} | keys, out="out")
    return Path("out/report.md").read_text().partition("## Methods")[2]


def test_the_methods_give_resolved_values_and_no_step_that_was_not_taken():
    bgwo = {"engine": "gwo-select", "name": "bgwo", "form": "sigmoid", "aids": "none"}
    text = methods(dataset="wine", engines=["gwo-select", bgwo, "woa-select", "ga-select"])
    for words in "transfer: v2", "transfer: s2", "mutation: 1 / features", "for each coordinate":
        assert words in text
    assert "gwo-select, woa-select and ga-select had, within that budget, scouting" in text
    assert "bgwo had no aids" in text
    assert [
        words for words in ("mRMR", "Brier", "auto", "group", "class weight") if words in text
    ] == []


def test_the_methods_say_on_which_dataset_a_step_was_taken():
    rows, _ = blobs(60, 3)
    frame = (
        pd.DataFrame(rows).add_prefix("f").assign(who=np.arange(60) // 2, label=np.arange(60) < 10)
    )
    datasets = [
        table_file("wide.csv", *blobs(30, 120)),
        {"data": frame, "group": "who", "name": "visits"},
    ]
    text = methods(dataset=datasets, engines="gwo-select", k="auto")
    assert "On wide, gwo-select first cut the data to 100 features by mRMR" in text
    assert (
        "On visits, gwo-select had 10 iterations of 10 candidates to minimise 0.99 × "
        "leave-one-group-out error in balanced accuracy" in text
    )
    assert (
        "On visits, gwo-select called the class with the largest share times a class weight" in text
    )
