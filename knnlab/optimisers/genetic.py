"""A genetic algorithm on bit strings, first used for features by Siedlecki and Sklansky (1989).

It has the usual operators: tournaments, uniform crossover, bit flips and an elite.
"""

import numpy as np

from knnlab.optimisers.problem import Problem


def genetic(
    problem: Problem, crossover: float, mutation: float | str, tournament: int, elite: int
) -> None:
    rng, size, features = problem.rng, problem.population, problem.features
    flip_chance = 1 / max(features, 2) if isinstance(mutation, str) else mutation
    elite = min(elite, size - 1)
    shape = (size - elite, features)
    genomes = problem.start > 0.5
    scores = problem.fitness(genomes)
    while True:  # until the budget is spent
        order = scores.argsort(kind="stable")
        genomes, scores = genomes[order], scores[order]

        # The genomes stand best first, so the lowest place drawn wins a tournament.
        mothers, fathers = genomes[rng.integers(size, size=(tournament, 2, shape[0])).min(axis=0)]
        crossed = rng.random((shape[0], 1)) < crossover
        children = np.where(crossed & (rng.random(shape) < 0.5), fathers, mothers)
        children ^= rng.random(shape) < flip_chance

        genomes = np.concatenate([genomes[:elite], children])
        scores = np.concatenate([scores[:elite], problem.fitness(children)])
