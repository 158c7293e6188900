"""Random subsets of all sizes until the budget is spent: the control."""

from knnlab.optimisers.problem import Problem, of_all_sizes


def random_search(problem: Problem) -> None:
    for _ in range(problem.iterations):
        problem.fitness(of_all_sizes(problem.population, problem.features, problem.rng))
