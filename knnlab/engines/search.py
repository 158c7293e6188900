"""Feature search around classic KNN. The search sees training rows and nothing else."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from knnlab.algorithms.neighbours.ranking import weighted, weighted_search
from knnlab.algorithms.neighbours.votes import vote
from knnlab.algorithms.parallel import blocks
from knnlab.algorithms.selection.feature_search import Found, search
from knnlab.datasets.splits import fold_numbers, hold_out
from knnlab.engines import classic
from knnlab.engines.catalog import Engine
from knnlab.engines.problem import Answer, Problem, curve
from knnlab.errors import InputError

_METHODS = {"gwo-weights": "weights", "random-select": "random"}


def inner_error(engine: Engine, problem: Problem, k: int) -> Callable[[np.ndarray], np.ndarray]:
    """KNN's errors on the training rows, as a function of weightings (count, features)."""
    train, labels, metric, inner = (
        problem.train,
        problem.labels,
        problem.metric,
        engine.options["inner"],
    )
    folds = None
    rows, known, queries, truth = train, labels, train, labels
    if inner != "loo" and inner >= 2:
        folds = fold_numbers(labels, inner, True, problem.seed)
    elif inner != "loo":
        held = hold_out(labels, inner, True, problem.seed)
        if not held.any():
            raise InputError(
                "inner: no row can be held out, as each class has one. Use inner: loo."
            )
        rows, known, queries, truth = train[~held], labels[~held], train[held], labels[held]
    rank = weighted_search(metric, rows, None if queries is rows else queries, k, folds)

    def error(weightings: np.ndarray) -> np.ndarray:
        found, totals = (
            part.reshape(-1, k) for part in rank(weightings.take(problem.origin, axis=1))
        )
        predictions, _ = vote(
            found, known, [k], classic.vote_weights(engine.options["weights"], metric, totals)
        )
        return (predictions.reshape(len(weightings), -1) != truth).sum(axis=1) / len(truth)

    return lambda weightings: np.concatenate(
        [error(weightings[part]) for part in blocks(len(weightings), 100 * k * len(truth))]
    )


def find_features(engine: Engine, problem: Problem, k: int) -> Found:
    method = _METHODS.get(engine.engine) or engine.options["form"]
    features, wolves = int(problem.origin[-1]) + 1, engine.options["wolves"]
    return search(
        inner_error(engine, problem, k), features, method, wolves, problem.iterations, problem.seed
    )


def classify(engine: Engine, problem: Problem, ks: Sequence[int]) -> Answer:
    (k,) = ks
    found = find_features(engine, problem, k)
    train, queries = (
        weighted(x, found.weights[problem.origin]) for x in (problem.train, problem.queries)
    )
    answer = classic.classify(engine, replace(problem, train=train, queries=queries), ks)
    details = {
        "feature_weights": [found.weights.round(4).tolist()],
        "kept": [np.flatnonzero(found.weights).tolist()],
        "evaluations": [found.evaluations],
        "search_accuracy": [round(100 * (1 - found.error), 6)],
        "fitness": [curve(found.history)],
    }
    return replace(answer, details=details)
