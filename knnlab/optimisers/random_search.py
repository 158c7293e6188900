"""New random subsets until the budget is spent: the control."""

from knnlab.optimisers.problem import Problem, Visited, of_all_sizes


def random_search(problem: Problem) -> None:
    visited = Visited(problem)
    for _ in range(problem.iterations):
        problem.fitness(visited.avoid(of_all_sizes(problem)))
