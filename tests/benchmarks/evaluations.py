"""What one evaluation of a subset costs in a study, beside NiaPy with scikit-learn.

Both sides use one core and score 5-NN by five folds of the same training rows. knnlab's time is
that of its whole tasks, and a subset that it has already scored does not count as an evaluation.
"""

import os
from pathlib import Path
from statistics import geometric_mean

from harness import best_of, heading, row
from niapy.algorithms.basic import GreyWolfOptimizer
from niapy.problems import Problem
from niapy.task import Task
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import minmax_scale
from threadpoolctl import threadpool_limits

from knnlab.config.load import load_study
from knnlab.datasets.dealing import fold_numbers
from knnlab.engines.selection import optimiser_engine
from knnlab.runner.collect import collect
from knnlab.runner.execute import backlogs, execute, local_threads
from knnlab.runner.plan import make_plan
from knnlab.runner.store import open_store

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


def planned(dataset, engine):
    keys = {"dataset": dataset, "engines": engine, "k": 5, "metric": "euclidean", "repeats": 1}
    own = {"own": optimiser_engine("own", one_at_a_time)} if engine == "own" else {}
    return make_plan(load_study({**keys, "inner": 5, "screen": "none"}, own), 1)


def by_knnlab(plan):
    """The seconds for one evaluation."""
    with open_store(None) as store, local_threads(plan, 1) as executor:
        work = backlogs(plan, store, True)
        seconds, failures = best_of(1, lambda: execute(work, executor, store, lambda *_: None))
        assert not failures
        return seconds / collect(plan, store)["runs"]["evaluations"].sum()


def main():
    paths = sorted(Path(os.environ.get("SELECTION_DATA", ".")).glob("selection/*.csv"))
    heading("One evaluation", "NiaPy", "`gwo-select`", "Ratio", "One position at a time", "Ratio")
    by_knnlab(planned("wine", "gwo-select"))  # compiles
    ratios = []
    for source in [str(path) for path in paths] or ["wine", "breast-cancer", "digits"]:
        plans = [planned(source, engine) for engine in ("gwo-select", "own")]
        (dataset,) = plans[0].datasets
        training = plans[0].study.protocol.split(dataset, 1, None).training
        subsets = Subsets(minmax_scale(dataset.rows[training]), dataset.labels[training])
        with threadpool_limits(1):
            theirs = by_niapy(subsets, PEER_EVALUATIONS) / PEER_EVALUATIONS
            ours = [by_knnlab(plan) for plan in plans]
        ratios.append([theirs / seconds for seconds in ours])
        cells = [cell for s in ours for cell in (f"{1000 * s:.3g} ms", f"{theirs / s:.0f}x")]
        what = "{}, {:,} x {}".format(dataset.name, *subsets.rows.shape)
        row(what, f"{1000 * theirs:.3g} ms", *cells)
    built_in, own = (geometric_mean(column) for column in zip(*ratios, strict=True))
    row("Geometric mean", "", "", f"{built_in:.0f}x", "", f"{own:.0f}x")
