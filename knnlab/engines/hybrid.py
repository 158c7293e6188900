"""GWO-KNN: hunt once for the largest k, then vote for every k."""

from collections.abc import Sequence

import numpy as np

from knnlab.algorithms.gwo_knn.hunt import Hunts
from knnlab.algorithms.neighbours.distances import embed, totals_to
from knnlab.algorithms.neighbours.votes import vote
from knnlab.engines.catalog import Engine
from knnlab.engines.classic import vote_weights
from knnlab.engines.problem import Answer, Problem, curve


def ballots(
    engine: Engine, problem: Problem, k: int
) -> tuple[np.ndarray, np.ndarray | None, np.ndarray]:
    """The voting rows (queries, k), their weights, and the first hunt's pack widths."""
    metric, options = problem.metric, engine.options
    rows, queries = embed(metric, problem.train), embed(metric, problem.queries)
    hunts = Hunts(
        problem.train, metric, engine.reading, problem.iterations, options["a_range"], problem.seed
    )
    voters, weights = hunts.voters(problem.queries, k), None
    if options["weights"] == "distance":
        weights = vote_weights("distance", metric, totals_to(metric, rows, queries, voters))
    return voters, weights, hunts.widths(problem.queries[0])


def classify(engine: Engine, problem: Problem, ks: Sequence[int]) -> Answer:
    voters, weights, widths = ballots(engine, problem, ks[-1])
    return Answer(*vote(voters, problem.labels, ks, weights), {"width": [curve(widths)] * len(ks)})
