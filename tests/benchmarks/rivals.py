"""Our optimisers and ReliefF beside other libraries', to show that no rival is a straw man."""

import numpy as np
from harness import heading, row
from helpers import read
from mealpy import GA, GWO, PSO, WOA, FloatVar
from niapy.algorithms import basic
from niapy.problems import Problem
from niapy.task import Task
from quality import ONE_CELL, public_sets
from scipy.stats import spearmanr
from skrebate import ReliefF

import knnlab
from knnlab.core.target import Target
from knnlab.selection.filters import relieff

REPEATS = 10


def from_mealpy(algorithm):
    def optimiser(problem):
        bounds = FloatVar([0] * problem.features, [1] * problem.features)
        task = {"obj_func": problem.fitness, "bounds": bounds, "minmax": "min", "log_to": None}
        # Its first population is scored before its first epoch.
        model = algorithm(epoch=problem.iterations - 1, pop_size=problem.population)
        model.solve(task, seed=int(problem.rng.integers(2**31)))

    return optimiser


def from_niapy(algorithm):
    def optimiser(problem):
        class Subsets(Problem):
            def _evaluate(self, x):
                return problem.fitness(x)

        model = algorithm(problem.population, seed=int(problem.rng.integers(2**31)))
        model.run(Task(Subsets(problem.features, 0, 1), max_evals=problem.budget))
        if model.bad_run():
            raise model.exception

    return optimiser


OURS = [
    {"engine": "gwo-select", "name": "bgwo", "form": "sigmoid"},
    "pso-select",
    "ga-select",
    "woa-select",
]
PEERS = {
    "mealpy-OriginalGWO": ("bgwo", from_mealpy(GWO.OriginalGWO)),
    "niapy-GreyWolfOptimizer": ("bgwo", from_niapy(basic.GreyWolfOptimizer)),
    "mealpy-OriginalPSO": ("pso-select", from_mealpy(PSO.OriginalPSO)),
    "niapy-ParticleSwarmAlgorithm": ("pso-select", from_niapy(basic.ParticleSwarmAlgorithm)),
    "mealpy-BaseGA": ("ga-select", from_mealpy(GA.BaseGA)),
    "niapy-GeneticAlgorithm": ("ga-select", from_niapy(basic.GeneticAlgorithm)),
    "mealpy-OriginalWOA": ("woa-select", from_mealpy(WOA.OriginalWOA)),
}


def optimisers():
    datasets = public_sets("selection/*.csv", most_rows=400) or ["wine", "breast-cancer"]
    study = {"dataset": datasets, "engines": OURS, **ONE_CELL, "repeats": REPEATS, "aids": "none"}
    runs = knnlab.run(study, optimisers={name: peer for name, (_, peer) in PEERS.items()})
    fitness = 100 * runs.pivot(index=["dataset", "repeat"], columns="engine", values="fitness")
    heading(f"Fitness x 100 on {len(datasets)} sets", "Ours", "Peer", "Theirs", "Difference")
    for name, (ours, _) in PEERS.items():
        gaps = (fitness[ours] - fitness[name]).groupby("dataset").mean()
        gap = f"{gaps.mean():+.2f} ± {gaps.sem():.2f}"
        row(ours, f"{fitness[ours].mean():.2f}", name, f"{fitness[name].mean():.2f}", gap)


def filters():
    heading("ReliefF beside skrebate's", "Rank correlation", "Largest gap in a weight")
    datasets = {
        name: (read(name).rows, read(name).labels) for name in ("iris", "breast-cancer", "wine")
    }
    # skrebate weighs the other classes alike, and Kononenko by their sizes.
    rows, labels = datasets["wine"]
    even = np.concatenate([np.flatnonzero(labels == label)[:48] for label in range(3)])
    datasets["wine, with classes of one size"] = rows[even], labels[even]
    for name, (rows, labels) in datasets.items():
        ours = relieff(rows, Target(labels, labels.max() + 1))
        theirs = ReliefF(n_neighbors=10).fit(rows, labels).feature_importances_
        row(name, f"{spearmanr(ours, theirs).statistic:.3f}", f"{np.abs(ours - theirs).max():.1g}")


def main():
    optimisers()
    filters()
