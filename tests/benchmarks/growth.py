"""Each command, engine, metric, format and Python entry point at one size and at ten times that."""

import sys

import pandas as pd
from harness import KNNLAB, command, heading, row
from helpers import blobs, config, write

from knnlab.algorithms.neighbours.metrics import METRICS
from knnlab.engines.catalog import ENGINES

PYTHON = """
import sys, numpy as np, knnlab
what, n = sys.argv[1], int(sys.argv[2])
X = np.random.default_rng(0).normal(size=(n, 12))
if what == "minimize":
    knnlab.minimize(lambda x: x @ x, [(-5, 5)] * 30, iterations=n)
elif what == "run":
    knnlab.run({"dataset": f"{n}.csv", "engines": "classic-knn"})
else:
    from knnlab import estimators
    model = getattr(estimators, what)(n_jobs=-1).fit(X, X[:, 0] > 0)
    (model.predict if what == "GWOKNNClassifier" else model.transform)(X[:100])
"""


def data(count, form="csv"):
    rows, labels = blobs(count, 12, seed=count)
    frame, name = (
        pd.DataFrame(rows.round(4)).add_prefix("f").assign(label=labels),
        f"{count}.{form}",
    )
    if form in ("xlsx", "parquet"):
        getattr(frame, "to_excel" if form == "xlsx" else "to_parquet")(name, index=False)
    elif form == "arff":
        head = "".join(f"@attribute {column} real\n" for column in frame) + "@data\n"
        write(name, head + frame.to_csv(index=False, header=False))
    else:
        style = {"csv": {}, "txt": {"sep": " "}, "decimal-commas": {"sep": ";", "decimal": ","}}[
            form
        ]
        frame.to_csv(name, index=False, **style)
    return name


def grow(what, size, needs, arguments):
    small, large = command(*arguments(size), count=2), command(*arguments(10 * size))
    row(what, f"{size:,}", small, large, f"{needs}x")


def main():
    heading("Whole command, 12 features", "Rows", "At that size", "At ten times", "The job grows")
    for form in "csv", "txt", "decimal-commas", "arff", "xlsx", "parquet":
        grow(
            f"`inspect`, {form}",
            10_000,
            10,
            lambda n, form=form: [KNNLAB, "inspect", data(n, form)],
        )
    for metric in METRICS:
        grow(
            f"`sweep-k`, {metric}",
            5000,
            100,
            lambda n, metric=metric: [KNNLAB, "sweep-k", data(n), "--metric", metric],
        )
    for engine in list(ENGINES)[1:]:
        options = "--engine", engine, "--k", 5, "--metric", "euclidean", "--repeats", 2
        grow(
            f"`sweep-k`, {engine}",
            400,
            100,
            lambda n, options=options: [KNNLAB, "sweep-k", data(n), *options],
        )
    grow(
        "`predict`, 5,000 training rows",
        10_000,
        10,
        lambda n: [KNNLAB, "predict", data(5000), data(n), "--out", "p.csv"],
    )
    grow(
        "`run`",
        5000,
        100,
        lambda n: [
            KNNLAB,
            "run",
            config(dataset=data(n), engines="classic-knn"),
            "--fresh",
            "--out",
            n,
        ],
    )
    grow("`report`", 5000, 1, lambda n: [KNNLAB, "report", n])
    for what, size, needs in (
        ("run", 5000, 100),
        ("GWOKNNClassifier", 2000, 10),
        ("GWOFeatureSelector", 400, 100),
    ):
        grow(
            f"Python, `{what}`",
            size,
            needs,
            lambda n, what=what: [sys.executable, "-c", PYTHON, what, n],
        )
    grow(
        "Python, `minimize` (iterations)",
        500,
        10,
        lambda n: [sys.executable, "-c", PYTHON, "minimize", n],
    )
