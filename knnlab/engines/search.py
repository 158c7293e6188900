"""Feature search around classic KNN. The search sees training rows and nothing else."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from knnlab.algorithms.distances import embed
from knnlab.algorithms.feature_search import Found, search
from knnlab.algorithms.neighbours import nearest, nearest_others
from knnlab.algorithms.votes import vote
from knnlab.datasets.splits import fold_numbers, hold_out
from knnlab.engines import classic
from knnlab.engines.catalog import Engine
from knnlab.engines.problem import Answer, Problem, curve
from knnlab.errors import InputError

_METHODS = {"gwo-weights": "weights", "random-select": "random"}


def weighted(rows: np.ndarray, weights: np.ndarray, origin: np.ndarray) -> np.ndarray:
    """The columns of the features kept, each times its feature's weight."""
    by_column = weights[origin]
    kept = np.flatnonzero(by_column)
    return rows.take(kept, axis=1) * by_column[kept]


def inner_error(engine: Engine, problem: Problem, k: int) -> Callable[[np.ndarray], float]:
    """KNN's error on the training rows, as a function of the feature weights."""
    train, labels, metric, inner = (
        problem.train,
        problem.labels,
        problem.metric,
        engine.options["inner"],
    )
    folds = held = None
    if inner != "loo" and inner >= 2:
        folds = fold_numbers(labels, inner, True, problem.seed)
    elif inner != "loo":
        held = hold_out(labels, inner, True, problem.seed)
        if not held.any():
            raise InputError(
                "inner: no row can be held out, as each class has one. Use inner: loo."
            )
    known, truth = (labels, labels) if held is None else (labels[~held], labels[held])

    def error(weights: np.ndarray) -> float:
        rows = embed(metric, weighted(train, weights, problem.origin))
        if held is None:
            found, totals = nearest_others(metric, rows, k, folds)
        else:
            found, totals = nearest(metric, rows[~held], rows[held], k)
        votes = classic.vote_weights(engine.options["weights"], metric, totals)
        return np.count_nonzero(vote(found, known, [k], votes)[0] != truth) / len(truth)

    return error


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
        weighted(x, found.weights, problem.origin) for x in (problem.train, problem.queries)
    )
    answer = classic.classify(engine, replace(problem, train=train, queries=queries), ks)
    details = {
        "feature_weights": [found.weights.round(4).tolist()],
        "kept": [np.flatnonzero(found.weights).tolist()],
        "evaluations": [found.evaluations],
        "search_accuracy": [round(100 * (1 - found.error), 6)],
        "fitness": [curve(found.history)],
    }
    return replace(answer, details=details)  # type: ignore[arg-type]
