"""Sequential forward selection: Whitney (1971)."""

import numpy as np

from knnlab.optimisers.problem import Problem


def forward(problem: Problem, patience: int | str) -> None:
    """Add the feature that helps most, until `patience` steps in a row find nothing better."""
    kept = np.zeros(problem.features, bool)
    left = problem.rng.permutation(problem.features).tolist()  # so that no column wins all ties
    best_score, idle_steps = np.inf, 0
    while left and idle_steps != patience:
        scores = []
        for start in range(0, len(left), problem.population):
            added = np.array(left[start : start + problem.population])
            scores.extend(problem.fitness(kept | (added[:, None] == np.arange(len(kept)))))
        kept[left.pop(np.argmin(scores))] = True
        idle_steps = 0 if min(scores) < best_score else idle_steps + 1
        best_score = min(best_score, *scores)
