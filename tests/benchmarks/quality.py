"""How well the searches and tests work: the figures in docs/performance.md that are not timings."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
from harness import heading, row
from helpers import read, table_file
from simulation import false_positives
from test_optimisers import FUNCTIONS, sphere

import knnlab
from knnlab.config.load import load_study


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


def feature_search():
    iris, folder = read("iris"), os.environ.get("SELECTION_DATA")
    noisy = np.hstack([iris.rows, np.random.default_rng(0).random((150, 20))])
    paths = [
        table_file("Iris and 20 noise columns.csv", noisy, iris.labels),
        *(sorted(Path(folder).glob("*.csv")) if folder else []),
    ]
    study = {**load_study("feature-selection").resolved(), "dataset": paths}
    runs = knnlab.run(study)
    runs["fitness"] = 0.99 * (100 - runs["search_accuracy"]) + runs["features_kept"] / runs[
        "dataset"
    ].map({Path(p).stem: len(read(p).features) for p in paths})
    means = runs.groupby(["dataset", "engine"], sort=False).mean(numeric_only=True)
    engines = list(dict.fromkeys(runs["engine"]))
    heading("Held out (in search)", *engines)
    for name, rows in means.groupby("dataset", sort=False):
        row(
            name,
            *(
                f"{x.accuracy:.1f}" + ("" if pd.isna(x.fitness) else f" ({x.search_accuracy:.1f})")
                for x in rows.itertuples()
            ),
        )

    heading(
        "Fitness x 100",
        "Sigmoid form",
        "Its evaluations",
        "Default, cut to as many",
        "Default, 1,000",
    )
    for path in paths:
        sigmoid, default = (
            means.loc[Path(path).stem, engine] for engine in ("gwo-select-sigmoid", "gwo-select")
        )
        engine = {"engine": "gwo-select", "iterations": int(sigmoid["evaluations"] // 10)}
        cut = knnlab.run({**study, "dataset": path, "engines": engine, "baseline": None})
        fitness = 0.99 * (100 - cut["search_accuracy"].mean()) + cut["features_kept"].mean() / len(
            read(path).features
        )
        row(
            Path(path).stem,
            f"{sigmoid['fitness']:.2f}",
            f"{sigmoid['evaluations']:.0f}",
            f"{fitness:.2f}",
            f"{default['fitness']:.2f}",
        )


def tests():
    heading("False positives in 2,000 studies", "5 repeats", "15 repeats", "30 repeats")
    for engines in "own draws", "own features":
        row(
            engines,
            *(
                "{:.1%} ({:.0%})".format(*false_positives(engines, 2000, repeats))
                for repeats in (5, 15, 30)
            ),
        )


def fresh_seeds():
    study = load_study("audit").resolved()
    names = ["gwo-knn-printed", "gwo-knn-reconstructed", "fixed-r1-r2", "fixed-c"]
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
    feature_search()
    tests()
    fresh_seeds()
