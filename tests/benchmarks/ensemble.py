"""gwo-ensemble against scikit-learn's classifiers, and against itself with random search."""

import time
from functools import partial
from pathlib import Path

import numpy as np
from harness import CORES, KNNLAB, best_of, command, heading, row
from helpers import config, read, table_file
from quality import public_sets
from sklearn.datasets import make_classification, make_friedman1
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import minmax_scale
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

import knnlab
from knnlab.core.metrics import Metric
from knnlab.core.scores import SCORES
from knnlab.core.target import Target
from knnlab.decision import fit_predictor
from knnlab.engine import Training
from knnlab.estimators import GWOEnsembleClassifier
from knnlab.study.engines import ENGINES

STUDY = {"k": "auto", "metric": "euclidean", "repeats": 20, "leak_check": False}
CONTROL = {"engine": "gwo-ensemble", "name": "random search", "optimiser": "random"}
PEERS = {
    "forest": RandomForestClassifier(random_state=0),
    "SVM": SVC(),
    "logistic": LogisticRegression(max_iter=1000),
}
SYNTHETIC = ["Exactly", "M-of-n"]


def as_csv(pattern):
    """The sets as CSV files, by name."""
    sets = {Path(s["path"]).stem: read(**s) for s in public_sets(pattern, most_rows=np.inf)}
    for name, dataset in sets.items():
        table_file(f"{name}.csv", dataset.rows, [f"class {label}" for label in dataset.labels])
    return list(sets)


def study_of(names):
    return {**STUDY, "dataset": [{"path": f"{name}.csv", "label": "label"} for name in names]}


def summarise(runs, parts):
    means = runs.pivot_table("accuracy", "dataset", "engine", sort=False)
    heading("Held-out accuracy", *means)
    for name, cells in means.iterrows():
        row(name, *(f"{cell:.1f}" for cell in cells))
    for part, names in parts.items():
        row(f"**{part}**", *(f"{cell:.2f}" for cell in means.loc[names].mean()))

    heading("gwo-ensemble is clearly", "Better on", "Worse on")
    for baseline in "classic-knn", "random search", *PEERS:
        pair = runs[runs["engine"].isin([baseline, "gwo-ensemble"])]
        tests = knnlab.compare(pair, baseline=baseline).drop_duplicates("dataset")
        better, worse = (tests.query(side)["dataset"] for side in ("ci_low > 0", "ci_high < 0"))
        row(f"against {baseline}", ", ".join(better), ", ".join(worse))


def against_peers(pattern):
    """The ensemble was designed on the first, third, fifth... set in alphabetical order."""
    names = as_csv(pattern)
    if not names:
        return
    engines = ["classic-knn", "gwo-ensemble", CONTROL]
    study = {**study_of(names), "engines": engines, "duplicates": "apart"}
    runs = knnlab.run(study, classifiers=PEERS)
    parts = {"All": names, "Design half": names[::2], "Other half": names[1::2]}
    if SYNTHETIC[0] in names:
        parts["Without Exactly and M-of-n"] = [name for name in names if name not in SYNTHETIC]
    summarise(runs, parts)


def narrow_data():
    against_peers("selection/*.csv")


def wide_data():
    against_peers("wide/*.mat")


def made_up_data():
    """Where a search has something to find, and where there is nothing."""
    rng = np.random.default_rng(1)
    bits = rng.integers(2, size=(500, 40))
    rules = bits[:, :3].all(axis=1) | bits[:, 3:6].all(axis=1) | bits[:, 6:8].all(axis=1)
    friedman, amounts = make_friedman1(500, 20, noise=1, random_state=0)
    wine = read("wine")
    classes = [
        table_file("rules on 8 of 40 bits.csv", bits, rules),
        table_file("parity of 4 of 16 bits.csv", bits[:, :16], bits[:, :4].sum(axis=1) % 2),
        table_file("wine, shuffled labels.csv", wine.rows, rng.permutation(wine.labels)),
        table_file("60 x 5000 noise.csv", rng.normal(size=(60, 5000)), np.arange(60) % 2),
    ]
    numbers = [
        table_file("Friedman 1, 15 noise columns.csv", friedman, amounts),
        table_file("Friedman 1, shuffled targets.csv", friedman, rng.permutation(amounts)),
    ]
    for paths, score, forest in (
        (classes, "accuracy", PEERS["forest"]),
        (numbers, "r2", RandomForestRegressor(random_state=0)),
    ):
        study = study_of(Path(path).stem for path in paths)
        study["engines"] = ["classic-knn", "gwo-ensemble", CONTROL]
        runs = knnlab.run(study, classifiers={"forest": forest})
        means = runs.pivot_table(score, "dataset", "engine", sort=False)
        heading(f"Held-out {score}", *means)
        for name, cells in means.iterrows():
            row(name, *(f"{cell:.2f}" for cell in cells))


def seconds_for_a_split(dataset, engine):
    """The processor time of a fit on four rows in five, and of predicting the others."""
    rows, tested = minmax_scale(dataset.rows), np.arange(len(dataset.rows)) % 5 == 0
    classes, labels = np.unique(dataset.labels[~tested], return_inverse=True)
    target, features = Target(labels, len(classes)), np.arange(rows.shape[1])
    engine = engine.with_settings({"iterations": 100})
    metric, score, times = Metric("euclidean"), SCORES["accuracy"], []
    for seed in range(3):
        training = Training(rows[~tested], target, features, metric, seed, score)
        start = time.process_time()
        fit_predictor(engine, training, ["auto"]).predict(rows[tested])
        times.append(time.process_time() - start)
    return np.median(times)


def times():
    sources = [*public_sets("selection/*.csv", np.inf), *public_sets("wide/*.mat")]
    heading("One split on one core", "gwo-select", "gwo-ensemble", "Ratio")
    for source in [*sources, {"path": "iris"}]:
        dataset, engines = read(**source), (ENGINES["gwo-select"], ENGINES["gwo-ensemble"])
        with threadpool_limits(1):
            one, many = (seconds_for_a_split(dataset, engine) for engine in engines)
        row(dataset.name, f"{one:.3f} s", f"{many:.3f} s", f"{many / one:.2f}")


def many_rows():
    heading("Rows of 20 features", "Fitting", "One split, the whole command")
    for count in 10_000, 100_000:
        rows, labels = make_classification(count, 20, n_informative=6, random_state=0)
        fitting, _ = best_of(1, partial(GWOEnsembleClassifier(n_jobs=CORES).fit, rows, labels))
        study = {**STUDY, "engines": "gwo-ensemble", "repeats": 1}
        path = config(dataset=table_file("many.csv", rows, labels), **study)
        cost = command(KNNLAB, "run", path, "--out", count, "--jobs", CORES)
        row(f"{count:,}", f"{fitting:.1f} s", cost)


def main():
    narrow_data()
    wide_data()
    made_up_data()
    times()
    many_rows()
