"""Classic KNN (the paper's Algorithm 1): rank once for the largest k, then vote for every k."""

from collections.abc import Sequence

import numpy as np

from knnlab.algorithms.neighbours.distances import embed, to_distances
from knnlab.algorithms.neighbours.metrics import Metric
from knnlab.algorithms.neighbours.ranking import nearest, nearest_others
from knnlab.algorithms.neighbours.votes import inverse_weights, vote
from knnlab.engines.catalog import Engine
from knnlab.engines.problem import Answer, Problem

LARGEST_AUTO_K = 25


def vote_weights(weights: str, metric: Metric, totals: np.ndarray) -> np.ndarray | None:
    return inverse_weights(to_distances(metric, totals)) if weights == "distance" else None


def classify(engine: Engine, problem: Problem, ks: Sequence[int]) -> Answer:
    metric = problem.metric
    rows, queries = embed(metric, problem.train), embed(metric, problem.queries)
    found, totals = nearest(metric, rows, queries, ks[-1])
    weights = vote_weights(engine.options["weights"], metric, totals)
    return Answer(*vote(found, problem.labels, ks, weights))


def choose_k(engine: Engine, problem: Problem) -> int:
    """The k with the best leave-one-out accuracy on the training rows; the smallest if tied."""
    count, metric = len(problem.train), problem.metric
    ks = [k for k in range(1, LARGEST_AUTO_K + 1) if k < count and engine.rows_needed(k) <= count]
    found, totals = nearest_others(metric, embed(metric, problem.train), ks[-1])
    weights = vote_weights(engine.options["weights"], metric, totals)
    predictions, _ = vote(found, problem.labels, ks, weights)
    return ks[int((predictions == problem.labels).sum(axis=1).argmax())]
