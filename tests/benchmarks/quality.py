"""How well the searches work: the manual's figures that are not timings."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
from harness import heading, row
from helpers import read, table_file
from optimisers.test_optimisers import FUNCTIONS, sphere
from sklearn.datasets import make_friedman1

import knnlab
from knnlab.study.load import load_study

ONE_CELL = {"k": 5, "metric": "euclidean"}


def optimiser():
    heading("Function", "Mean of 30 runs")
    for name, (f, bound, *_) in {
        **FUNCTIONS,
        "sphere, moved by 30": (lambda x: sphere(x - 30), 100),
    }.items():
        runs = [
            knnlab.minimize(f, [(-bound, bound)] * 30, seed=seed, vectorized=True).fun
            for seed in range(30)
        ]
        row(name, f"{np.mean(runs):.3g}")


def public_sets(pattern, most_rows=1000):
    """Benchmarks that are not bundled, from the folder that `make quality DATA=...` names."""
    paths = sorted(Path(os.environ.get("SELECTION_DATA", ".")).glob(pattern))
    sources = [{"path": str(path), "label": "last", "leak_check": False} for path in paths]
    return [source for source in sources if len(read(**source).rows) <= most_rows]


def shown(value, digits=1):
    return "" if pd.isna(value) else f"{value:.{digits}f}"


def narrow_data():
    study = load_study("feature-selection").resolved()
    datasets = public_sets("selection/*.csv") or ["wine", "breast-cancer"]
    searches = [engine for engine in study["engines"] if "aids" in engine]
    study["engines"] += [x | {"name": f"{x['name']}, no aids", "aids": "none"} for x in searches]
    runs = knnlab.run({**study, "dataset": datasets, "repeats": 10})
    heading(
        f"Mean of {len(datasets)} sets",
        "Held out",
        "In search",
        "Features",
        "Fitness x 100",
        "Subsets scored",
        "Exactly",
        "M-of-n",
    )
    for engine, own in runs.groupby("engine", sort=False):
        means = own.mean(numeric_only=True)
        by_set = own.groupby("dataset")["accuracy"].mean()
        row(
            engine,
            *(shown(means[key]) for key in ("accuracy", "search_accuracy", "features_kept")),
            shown(100 * means["fitness"], 2),
            shown(means["evaluations"], 0),
            *(shown(by_set.get(name)) for name in ("Exactly", "M-of-n")),
        )


def wide_data():
    noise = np.random.default_rng(0).normal(size=(60, 5000))
    datasets = [*public_sets("wide/*.mat"), table_file("noise.csv", noise, np.arange(60) % 2)]
    engines = [
        *load_study("feature-selection").resolved()["engines"],
        {"engine": "gwo-select", "name": "gwo-select-no-screen", "screen": "none"},
        {"engine": "gwo-select", "name": "gwo-select-no-tiebreak", "tiebreak": "none"},
    ]
    runs = knnlab.run({"dataset": datasets, "engines": engines, **ONE_CELL, "repeats": 20})
    real = runs[runs["dataset"] != "noise"]
    names = list(real["dataset"].unique())
    heading("Held out", *names, "Mean", "Features", "Noise")
    for engine, own in runs.groupby("engine", sort=False):
        accuracy, kept = (
            own.groupby("dataset")[key].mean() for key in ("accuracy", "features_kept")
        )
        cells = [*accuracy[names], accuracy[names].mean(), kept[names].mean(), accuracy["noise"]]
        row(engine, *map(shown, cells))


def regression():
    rows, values = make_friedman1(500, 20, noise=1, random_state=0)
    shuffled = np.random.default_rng(0).permutation(values)
    datasets = [
        table_file("friedman.csv", rows, values),
        table_file("shuffled.csv", rows, shuffled),
    ]
    study = load_study("feature-selection").resolved()
    runs = knnlab.run({**study, "dataset": datasets, "repeats": 10})
    heading("Held-out R²", "Friedman's first function", "Its targets shuffled")
    for engine, own in runs.groupby("engine", sort=False):
        row(engine, *(f"{r2:.2f}" for r2 in own.groupby("dataset")["r2"].mean()))


def fresh_seeds():
    study = load_study("audit").resolved()
    names = ["gwo-knn-printed", "gwo-knn-reconstructed", "fixed-r1-r2", "gwo-knn-fixed-c"]
    engines = [engine for engine in study["engines"] if engine["name"] in names]
    heading("Figures out of reach, at seed", *names)
    for seed in range(1, 6):
        knnlab.run(
            {**study, "engines": engines, "baseline": None, "claims": "prokop-2022", "seed": seed},
            out="audit",
        )
        missed = (
            pd.read_csv("audit/claims.csv")
            .query("verdict != 'within reach'")
            .groupby("engine")["figure"]
        )
        row(seed, *(", ".join(map(str, missed.get_group(name))) for name in names))


def main():
    optimiser()
    narrow_data()
    wide_data()
    regression()
    fresh_seeds()
