"""Each command, engine, metric, format and Python entry point at one size and at ten times that."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from harness import KNNLAB, command, heading, row
from helpers import blobs, config, write
from scipy.io import savemat
from sklearn.datasets import dump_svmlight_file

import knnlab
from knnlab.core.metrics import METRICS
from knnlab.study.engines import ENGINES

FORMS = [
    "csv",
    "txt",
    "decimal-commas",
    "arff",
    "tab",
    "csv.gz",
    "zip",
    "xlsx",
    "parquet",
    "mat",
    "libsvm",
]
ONE_CELL = "--k", 5, "--metric", "euclidean", "--repeats", 2
PYTHON = """
import sys, numpy as np, pandas as pd, knnlab
n = int(sys.argv[1])
X = np.random.default_rng(0).normal(size=(n, 12))
y, amounts = X[:, 0] > 0, X[:, 0] ** 2 + X[:, 1]
frame = pd.DataFrame(X).add_prefix("f").assign(label=y)
cell = {"dataset": frame, "k": 5, "metric": "euclidean", "repeats": 2, "leak_check": False}
"""
OWN_OPTIMISER = """
def mine(problem):
    while True:
        problem.fitness(problem.rng.random(problem.features))
knnlab.run(cell | {"engines": "mine"}, optimisers={"mine": mine})
"""
OWN_MODEL = """
from sklearn.linear_model import {model}
frame["label"] = {target}
knnlab.run(cell | dict(engines="mine"), classifiers=dict(mine={model}()))
"""
ESTIMATOR = """
from knnlab.estimators import {name}
model = {name}(n_jobs=-1).fit(X, {target})
(model.predict if hasattr(model, "predict") else model.transform)(X[:100])
"""
COMPARE = """
runs = knnlab.run(cell | {"dataset": "iris", "engines": ["classic-knn", "gwo-knn"], "k": "1-5"})
copies = [runs.assign(repeat=runs["repeat"] + 2 * i) for i in range(n // len(runs))]
knnlab.compare(pd.concat(copies))
"""


def table(count, width=12):
    rows, labels = blobs(count, width, seed=width)
    return pd.DataFrame(rows.round(4)).add_prefix("f").assign(label=labels)


def saved(frame):
    frame.to_csv("data.csv", index=False)
    return "data.csv"


def data(count, form="csv"):
    frame, name = table(count), f"{count}.{form}"
    rows, labels = frame.drop(columns="label").to_numpy(), frame["label"].to_numpy()
    cells = frame.to_csv(index=False, header=False)
    if form == "xlsx":
        frame.to_excel(name, index=False)
    elif form == "parquet":
        frame.to_parquet(name, index=False)
    elif form == "mat":
        savemat(name, {"X": rows, "Y": labels[:, None]})
    elif form == "libsvm":
        dump_svmlight_file(rows, labels, name, zero_based=False)
    elif form == "arff":
        head = "".join(f"@attribute {column} real\n" for column in frame.columns[:-1])
        write(name, f"@relation r\n{head}@attribute label {{0,1,2}}\n@data\n{cells}")
    elif form == "tab":
        head = f"{','.join(frame)}\n{'c,' * 12}d\n{',' * 12}class\n"
        write(name, (head + cells).replace(",", "\t"))
    elif form == "decimal-commas":
        frame.to_csv(name, index=False, sep=";", decimal=",")
    else:
        frame.to_csv(name, index=False, sep=" " if form == "txt" else ",")
    return name


def grow(what, size, needs, arguments):
    """`needs` is how many times more work the larger job is, by the plainest method."""
    costs = [command(*arguments(count)) for count in (size, 10 * size)]
    row(what, f"{size:,}", *costs, f"{needs}x")


def sweep(what, size, dataset, *options, needs=100):
    grow(f"`sweep-k`, {what}", size, needs, lambda n: [KNNLAB, "sweep-k", dataset(n), *options])


def python(what, size, needs, code):
    grow(f"Python, {what}", size, needs, lambda n: [sys.executable, "-c", PYTHON + code, n])


def compile_kernels():
    few = {"engines": list(ENGINES), "k": 5, "repeats": 1, "iterations": 2}
    knnlab.run({"dataset": data(200), "metric": list(METRICS), **few})
    knnlab.run({"dataset": data(20_000), "metric": list(METRICS), **few, "engines": "classic-knn"})


def reading():
    for form in FORMS:
        grow(f"`inspect`, {form}", 5000, 10, lambda n, f=form: [KNNLAB, "inspect", data(n, f)])

    def transposed(count):
        table(count).T.add_prefix("sample").to_csv("genes.csv")
        return [KNNLAB, "inspect", "genes.csv", "--transpose"]

    grow("`inspect --transpose`", 1000, 10, transposed)


def sweeps():
    for metric in METRICS:
        sweep(metric, 5000, data, "--metric", metric)
    sweep("`--k auto`", 5000, data, "--k", "auto")
    sweep("`--score auc`", 5000, data, "--score", "auc")
    sweep("`--test`", 5000, data, "--test", data(2000))
    subjects = "--group", "subject", "--k", "auto"
    sweep("`--group`", 5000, lambda n: saved(table(n).assign(subject=np.arange(n) // 5)), *subjects)
    sweep("each row twice", 5000, lambda n: saved(pd.concat([table(n // 2)] * 2)))
    sweep("few distinct rows", 5000, lambda n: saved(table(n, 3).round()))
    sweep("regression", 5000, lambda n: saved(table(n).eval("label = f0 * f1")))
    for engine in list(ENGINES)[1:]:
        sweep(engine, 300, data, "--engine", engine, *ONE_CELL)
    for engine in "gwo-select", "gwo-ensemble":
        options = "--engine", engine, *ONE_CELL
        what = f"{engine}, regression"
        sweep(what, 300, lambda n: saved(table(n).eval("label = f0 * f1")), *options)
        what = f"{engine}, columns of 70 rows"
        sweep(what, 1000, lambda n: saved(table(70, n)), *options, needs=10)


def other_commands():
    for form in "csv", "xlsx", "parquet":
        grow(
            f"`predict` to {form}, 5,000 training rows",
            4000,
            10,
            lambda n, form=form: [KNNLAB, "predict", data(5000), data(n), "--out", f"{n}p.{form}"],
        )
    grow("`init`", 5000, 10, lambda n: [KNNLAB, "init", data(n), "--out", f"{n}.yaml"])

    def study(count, **keys):
        return [KNNLAB, "run", config(dataset=data(count), engines="classic-knn", **keys)]

    grow("`run --dry-run`", 5000, 1, lambda n: [*study(n), "--dry-run"])
    grow("`run`", 5000, 100, lambda n: [*study(n), "--out", n])
    grow("`report`", 5000, 1, lambda n: [KNNLAB, "report", n])
    grow("`run`, splits per cell", 1000, 100, lambda n: study(n, splits="per-cell"))

    def folder(count):
        Path("many").mkdir(exist_ok=True)
        for number in range(count):
            table(100 + number).to_csv(f"many/{number}.csv", index=False)
        engines = ["classic-knn", "gwo-select", "pso-select"]
        path = config(dataset="many/*.csv", engines=engines, k=5, metric="euclidean")
        return [KNNLAB, "run", path, "--out", f"many-{count}"]

    grow("`run`, files in a folder", 2, 10, folder)


def in_python():
    python(
        "`run` on a frame",
        5000,
        100,
        'knnlab.run({"dataset": frame, "engines": "classic-knn", "leak_check": 0})',
    )
    python("`fit` and `predict`", 5000, 100, 'knnlab.fit(frame, label="label").predict(frame)')
    python("`compare`, rows of results", 5000, 10, COMPARE)
    python("own optimiser", 300, 100, OWN_OPTIMISER)
    python("own classifier", 5000, 10, OWN_MODEL.format(model="RidgeClassifier", target="y"))
    python("own regressor", 5000, 10, OWN_MODEL.format(model="Ridge", target="amounts"))
    for name, size, needs in (
        ("GWOKNNClassifier", 2000, 10),
        ("GWOKNNRegressor", 2000, 10),
        ("GWOFeatureSelector", 300, 100),
        ("GWOEnsembleClassifier", 300, 100),
        ("GWOEnsembleRegressor", 300, 100),
    ):
        target = "amounts" if name.endswith("Regressor") else "y"
        python(f"`{name}`", size, needs, ESTIMATOR.format(name=name, target=target))
    minimize = "knnlab.minimize(lambda x: x @ x, [(-5, 5)] * 30, iterations=n)"
    python("`minimize`, iterations", 500, 10, minimize)


def main():
    compile_kernels()
    heading("Whole command, 12 features", "Rows", "At that size", "At ten times", "The job grows")
    reading()
    sweeps()
    other_commands()
    in_python()
