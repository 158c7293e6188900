"""What one evaluation of a subset costs in a study, beside NiaPy with scikit-learn.

Both sides score 5-NN by five folds of the same training rows. NiaPy runs on one core. knnlab's time
is that of its whole tasks, one on one core or two on two. A subset that it has scored before costs
it almost nothing, and counts as an evaluation in the last row only.
"""

import os
from itertools import product
from pathlib import Path

import numpy as np
from harness import CORES, best_of, heading, row
from helpers import training_mask
from niapy.algorithms.basic import GreyWolfOptimizer
from niapy.problems import Problem
from niapy.task import Task
from scipy.stats import gmean
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import minmax_scale
from threadpoolctl import threadpool_limits

from knnlab.data.splits import fold_numbers
from knnlab.plugins.optimisers import optimiser_engine
from knnlab.runner.collect import collect
from knnlab.runner.execute import execute, local_threads, pending_tasks
from knnlab.runner.plan import make_plan
from knnlab.runner.store import open_store
from knnlab.study.load import load_study

PEER_EVALUATIONS = 50


class Subsets(Problem):
    """The usual wrapper fitness, as NiaPy's users write it."""

    def __init__(self, rows, labels):
        super().__init__(rows.shape[1], 0, 1)
        self.rows, self.labels = rows, labels
        self.folds = PredefinedSplit(fold_numbers(labels, 5, True, 0))

    def error(self, kept):
        knn = KNeighborsClassifier(5, algorithm="brute")
        predicted = cross_val_predict(knn, self.rows[:, kept], self.labels, cv=self.folds)
        return (predicted != self.labels).mean()

    def _evaluate(self, x):
        kept = x > 0.5
        return 0.99 * self.error(kept) + 0.01 * kept.mean() if kept.any() else 1.0


def by_niapy(subsets, evaluations):
    """The seconds that so many evaluations take."""
    task = Task(subsets, max_evals=evaluations)
    seconds, _ = best_of(1, lambda: GreyWolfOptimizer(population_size=10, seed=0).run(task))
    assert task.evals == evaluations
    return seconds


def one_at_a_time(problem):
    for _ in range(problem.iterations * problem.population):
        problem.fitness(problem.rng.random(problem.features))


def planned(dataset, engine, cores, iterations):
    keys = {"dataset": dataset, "engines": engine, "k": 5, "metric": "euclidean", "repeats": cores}
    search = {"inner": 5, "screen": "none", "iterations": iterations}
    own = {"own": optimiser_engine("own", one_at_a_time)} if engine == "own" else {}
    return make_plan(load_study(keys | search, own), cores)


def by_knnlab(dataset, engine, cores, iterations):
    """The seconds for each subset scored, and for each asked for."""
    plan = planned(dataset, engine, cores, iterations)
    with open_store(None) as store, local_threads(plan, cores) as executor:
        work = pending_tasks(plan, store, True)
        seconds, failures = best_of(1, lambda: execute(work, executor, store, lambda *_: None))
        assert not failures
        scored = collect(plan, store)[0]["runs"]["evaluations"].sum()
    return seconds / scored, seconds / (
        cores * plan.study.engines[0].settings["wolves"] * iterations
    )


def times(ratios):
    return [f"{ratio:.0f}x" for ratio in ratios]


def main():
    paths = sorted(Path(os.environ.get("SELECTION_DATA", ".")).glob("selection/*.csv"))
    sources = [{"path": str(path), "label": "last"} for path in paths]
    ours = "`gwo-select`, one core", "Two cores", "One position at a time, one core", "Two cores"
    heading("Training rows", "An evaluation by NiaPy", *ours)
    by_knnlab("wine", "gwo-select", 1, 1)  # compiles
    ratios = []
    for source in sources or ["wine", "breast-cancer", "digits"]:
        plan = planned(source, "gwo-select", 1, 1)
        (dataset,) = plan.datasets
        training = training_mask(plan.study, dataset, 1)
        subsets = Subsets(minmax_scale(dataset.rows[training]), dataset.labels[training])
        with threadpool_limits(1):
            theirs = by_niapy(subsets, PEER_EVALUATIONS) / PEER_EVALUATIONS
        iterations = 100 if len(dataset.rows) <= 1000 else 10  # to keep this short
        runs = product(["gwo-select", "own"], [1, CORES], [iterations])
        ratios.append(theirs / np.array([by_knnlab(source, *run) for run in runs]).T)
        what = "{}, {:,} x {}".format(dataset.name, *subsets.rows.shape)
        row(what, f"{1000 * theirs:.3g} ms", *times(ratios[-1][0]))
    scored, asked = gmean(ratios)
    row("Geometric mean", "", *times(scored))
    row("The same for each subset asked for", "", *times(asked))
