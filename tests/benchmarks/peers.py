"""knnlab beside its peers, on the same work, with a check that the work is the same."""

import sys
from itertools import product

import faiss
import numpy as np
import numpy_hybrid
from evaluations import Subsets, by_niapy
from harness import CORES, KNNLAB, best_of, command, heading, on_threads, race
from helpers import blobs, read, training_mask, write
from mafese import MhaSelector
from scipy.spatial import KDTree
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor, NearestNeighbors
from sklearn.preprocessing import minmax_scale

from knnlab import api
from knnlab.core.metrics import Metric
from knnlab.core.parallel import threads
from knnlab.core.scores import SCORES
from knnlab.core.target import Target
from knnlab.data.splits import hold_out
from knnlab.engine import Training
from knnlab.gwo_knn.hunt import Hunts
from knnlab.gwo_knn.reading import READINGS
from knnlab.knn.classic import Knn
from knnlab.runner.plan import make_plan
from knnlab.selection.fitness import InnerKnn
from knnlab.study.engines import ENGINES
from knnlab.study.load import load_study

METRICS = ["euclidean", "manhattan"]
GRID_SEARCH = """
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV, StratifiedShuffleSplit
from sklearn.neighbors import KNeighborsClassifier
grid = {"n_neighbors": range(1, 16), "metric": ["euclidean", "manhattan"]}
splits = StratifiedShuffleSplit(5, test_size=0.2, random_state=0)
search = GridSearchCV(KNeighborsClassifier(), grid, cv=splits, refit=False)
print(search.fit(*load_iris(return_X_y=True)).best_params_)
"""


def hybrid(what, name, rows, query_sets, counts):
    reading = READINGS[name]
    jobs = list(product(sorted(counts, reverse=True), METRICS))

    def ours(job):
        (iterations, metric), queries = job
        return Hunts(rows, Metric(metric), reading, iterations, (0, 2), 1).voters(queries, 15)

    def theirs(job):
        iterations, metric = job
        # In knnlab's order of the wolves, by which ties are broken.
        wolves = Hunts(rows, Metric(metric), reading, iterations, (0, 2), 1).wolves(15)
        queries = np.concatenate(query_sets)
        found = numpy_hybrid.voters(reading, metric, rows[wolves], queries, 15, iterations, 1)
        return wolves[found]

    fast, found = best_of(5, lambda: on_threads(ours, list(product(jobs, query_sets))))
    slow, expected = best_of(1, lambda: [theirs(job) for job in jobs])
    # einsum may add in another order, which can flip a near-tie in a collapsing pack.
    assert (np.concatenate(found) == np.concatenate(expected)).mean() > 0.99
    steps = sum(counts) * len(METRICS) * 15 * sum(map(len, query_sets))
    race(
        f"`{name}`, {what}",
        f"batched NumPy, one core ({1e6 * slow / steps:.3g} µs a step)",
        slow,
        fast,
    )
    race("", "the same on two threads", best_of(1, lambda: on_threads(theirs, jobs))[0], fast)


def hybrids():
    iris, wide = np.random.default_rng(0).permutation(read("iris").rows), blobs(2016, 30)[0]
    for name in "gwo-knn", "gwo-knn-printed", "gwo-knn-reconstructed":
        what = "Iris, five splits at the paper's iterations"
        hybrid(what, name, iris[30:], [iris[:30]] * 5, [100, 25, 50, 1000])
        hybrid("2,000 x 30, 25 iterations", name, wide[16:], [wide[:8], wide[8:16]], [25])


def sweep(count, width, regression=False):
    """Returns knnlab's time, and the five pairs of training and test rows."""
    rows, labels = blobs(count, width, classes=2, seed=count)
    model, scoring, column, unit = KNeighborsClassifier(), "accuracy", "accuracy", 100
    if regression:
        labels = rows[:, 0] * rows[:, 1] + rows[:, 2]
        model, scoring, column, unit = KNeighborsRegressor(), "r2", "r2", 1
    keys = {"dataset": {"data": rows, "label": labels}, "engines": "classic-knn", "scale": "none"}
    plan = make_plan(load_study(keys), CORES)
    masks = [training_mask(plan.study, *plan.datasets, n) for n in range(1, 6)]
    splits = [(np.flatnonzero(mask), np.flatnonzero(~mask)) for mask in masks]
    fast, analysis = best_of(5, lambda: api.run_plan(plan, None, CORES))
    grid = {"metric": METRICS, "n_neighbors": range(1, 16)}
    peer = GridSearchCV(model, grid, scoring=scoring, cv=splits, refit=False, n_jobs=CORES)
    slow, _ = best_of(1, lambda: peer.fit(rows, labels))
    ours = analysis.frames["runs"][column].to_numpy().reshape(2, 15, 5).mean(axis=2)
    theirs = unit * peer.cv_results_["mean_test_score"].reshape(2, 15)
    # Votes can tie at even k, and the two break ties differently.
    assert np.allclose(ours[:, ::2], theirs[:, ::2])
    what = "Regression sweep" if regression else "Sweep"
    race(f"{what}, {count:,} x {width}, once read", "GridSearchCV", slow, fast)
    return fast, [(rows[train], rows[test]) for train, test in splits]


def sweeps():
    _, pairs = sweep(10_000, 24)
    jobs = list(product(METRICS, pairs))

    def ours(job):
        metric, (train, test) = job
        knn = Knn(Metric(metric), train, Target(np.zeros(len(train), int), 1))
        return knn.neighbours(test, 15)[0]

    fast, found = best_of(7, lambda: on_threads(ours, jobs))

    def by_faiss(metric, train, test):
        index = faiss.IndexFlat(
            train.shape[1], faiss.METRIC_L2 if metric == "euclidean" else faiss.METRIC_L1
        )
        index.add(train.astype("f4"))
        return index.search(test.astype("f4"), 15)[1]

    def by_sklearn(metric, train, test):
        return (
            NearestNeighbors(n_neighbors=15, metric=metric, algorithm="brute")
            .fit(train)
            .kneighbors(test, return_distance=False)
        )

    for name, search in ("faiss flat, float32", by_faiss), ("scikit-learn", by_sklearn):
        slow, expected = best_of(
            7, lambda search=search: [search(metric, *pair) for metric, pair in jobs]
        )
        assert (np.array(found) == np.array(expected)).mean() > 0.999
        race("The searches in that sweep", name, slow, fast)

    fast, pairs = sweep(50_000, 5)
    times = []
    for leaf in 16, 32:
        trees = [(KDTree(train, leaf), test) for train, test in pairs]
        times.append(
            best_of(
                3,
                lambda trees=trees: [
                    tree.query(test, 15, p=p, workers=CORES) for tree, test in trees for p in (2, 1)
                ],
            )[0]
        )
    race("", "SciPy's kd-tree, queries alone", min(times), fast)
    sweep(10_000, 24, regression=True)


def feature_search():
    data = read("breast-cancer")
    train = ~hold_out(data.labels, 0.2, True, 0)
    rows, labels = minmax_scale(data.rows[train]), data.labels[train]
    training = Training(
        rows, Target(labels, 2), np.arange(30), Metric("euclidean"), 0, SCORES["accuracy"]
    )

    def ours(inner):
        engine = ENGINES["gwo-select"].with_settings({"inner": inner, "iterations": 100})
        with threads(CORES) as pool:
            seconds, fitted = best_of(7, lambda: pool.start(engine.fit, training, [5]).result())
        assert fitted.records(rows[:0]).scalars["evaluations"] >= 990
        return seconds, InnerKnn(training, 5, "uniform", inner, False).error

    subsets = Subsets(rows, labels)
    fast, our_error = ours(5)
    for kept in np.random.default_rng(0).random((20, 30)) < 0.5:
        assert np.isclose(subsets.error(kept), our_error(kept[None] * 1.0))
    slow = by_niapy(subsets, 1000)
    race("Feature search, 1,000 evaluations, 5 folds", "NiaPy and scikit-learn", slow, fast)

    peer = MhaSelector(
        estimator=KNeighborsClassifier(5, algorithm="brute"),
        optimizer="OriginalGWO",
        optimizer_paras={"epoch": 99, "pop_size": 10},
        seed=0,
        verbose=False,
    )
    slow, _ = best_of(1, lambda: peer.fit(rows, labels, test_size=0.2, fit_weights=(0.99, 0.01)))
    assert abs(peer.optimizer.nfe_counter - 1000) <= 10
    race("The same with one inner split", "mafese", slow, ours(0.2)[0])


def start_up():
    script = command(sys.executable, write("grid.py", GRID_SEARCH), count=3).seconds
    sweep = command(KNNLAB, "sweep-k", count=3).seconds
    race("Whole `knnlab sweep-k`", "a GridSearchCV script", script, sweep)
    pandas = command(sys.executable, "-c", "import pandas", count=5).seconds
    race("`knnlab --help`", "`import pandas`", pandas, command(KNNLAB, "--help", count=5).seconds)
    wrong = command(KNNLAB, "run", write("wrong.yaml", "dataset: iris\nk: 1:15"), status=2, count=5)
    race("A config error", "`import pandas`", pandas, wrong.seconds)


def main():
    heading("Work", "Peer", "Peer's time", "knnlab", "Ratio")
    hybrids()
    sweeps()
    feature_search()
    start_up()
