from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import Bounds, rosen

import knnlab
from knnlab.algorithms.optimisers.catalog import OPTIMISERS
from knnlab.algorithms.optimisers.gwo import gwo
from knnlab.algorithms.optimisers.problem import Problem
from knnlab.algorithms.optimisers.weights_gwo import weights_gwo
from knnlab.algorithms.selection.search import search

SEARCHES = {
    **{name: partial(search, optimiser.load()) for name, optimiser in OPTIMISERS.items()},
    "sigmoid": partial(search, OPTIMISERS["gwo"].load(form="sigmoid")),
    "weights": partial(search, weights_gwo, weighted=True),
}


def sphere(x):
    return (x**2).sum(axis=-1)


def ackley(x):
    return (
        -20 * np.exp(-0.2 * np.sqrt((x**2).mean(axis=-1)))
        - np.exp(np.cos(2 * np.pi * x).mean(axis=-1))
        + 20
        + np.e
    )


# The function, its bound, and the range that the mean of 30 runs should lie in.
FUNCTIONS = {
    "sphere": (sphere, 100, 0, 1e-26),
    "Ackley": (ackley, 32, 0, 1e-12),
    "Rosenbrock": (lambda x: rosen(x.T), 30, 26, 28),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_minimize_matches_the_2014_means(name):
    f, bound, low, high = FUNCTIONS[name]
    runs = [
        knnlab.minimize(f, [(-bound, bound)] * 30, seed=seed, vectorized=True).fun
        for seed in range(30)
    ]
    assert low <= np.mean(runs) <= high


def test_minimize_gives_a_scipy_result():
    def spoiling(x):
        value, x[:] = np.nan if x[0] > 1.8 else sphere(x), 99
        return value

    result = knnlab.minimize(spoiling, Bounds([1, -1], [2, 1]), wolves=8, iterations=40, seed=3)
    assert (result.nit, result.nfev, result.success, len(result.history)) == (40, 320, True, 40)
    assert result.x == pytest.approx([1, 0], abs=1e-3)
    assert result.fun == sphere(result.x) == result.history[-1]
    assert (np.diff(result.history) <= 0).all()
    assert not knnlab.minimize(lambda x: np.nan, [(0, 1)], iterations=2).success


@pytest.mark.parametrize(
    "wrong",
    [
        {"bounds": [(1, 0)]},
        {"bounds": [(0, None)]},
        {"bounds": []},
        {"wolves": 2},
        {"iterations": 0},
    ],
)
def test_minimize_refuses_bad_arguments(wrong):
    with pytest.raises(knnlab.InputError, match=next(iter(wrong))):
        knnlab.minimize(sphere, **{"bounds": [(0, 1)], **wrong})


def test_a_beaten_leader_moves_down_and_is_a_copy():
    scores, shown = iter([[1.0, 2, 3], [0.0, 2, 9]]), []

    def move(pack, leaders, a):
        shown.append(leaders.ravel().tolist())
        pack[:] = 7
        return pack

    gwo(Problem(lambda pack: np.array(next(scores)), 1, 3, 2, None), np.c_[[1.0, 2, 3]], move)
    assert shown == [[1, 2, 3], [7, 1, 2]]


@given(st.sampled_from(list(SEARCHES)), st.integers(2, 7), st.integers(2, 12), st.integers(0, 999))
def test_a_search_scores_nothing_empty_or_twice_and_keeps_the_best(
    name, features, iterations, seed
):
    scored = []

    def error(weights):
        scored.append(tuple(weights))
        return hash(scored[-1]) % 3 / 10  # many ties

    found = SEARCHES[name](lambda p: np.array([error(w) for w in p]), features, 4, iterations, seed)
    assert len(set(scored)) == len(scored) == found.evaluations <= 4 * iterations
    assert all(any(weights) for weights in scored)
    fitness = [0.99 * (hash(w) % 3 / 10) + 0.01 * (np.array(w) > 0).mean() for w in scored]
    assert found.fitness == found.history[-1] == pytest.approx(min(fitness))
    assert tuple(found.weights) == scored[np.argmin(np.round(fitness, 12))]


@pytest.mark.parametrize("name", ["gwo", "random"])
@pytest.mark.parametrize(("features", "subsets"), [(1, 1), (5, 31), (12, 400)])
def test_no_budget_goes_on_repeats_while_subsets_are_left(name, features, subsets):
    assert SEARCHES[name](lambda p: p.mean(axis=1), features, 10, 40, 0).evaluations == subsets


@pytest.mark.parametrize("name", ["gwo", "weights"])
def test_the_origin_does_not_pull_a_search(name):
    """A target is as easy to find as its mirror image."""

    def misses(target):
        def error(pack):
            return 100 * np.abs(pack - target).mean(axis=1)

        return np.mean([SEARCHES[name](error, 60, 10, 12, seed).error for seed in range(200)])

    target = (np.arange(60) % 4 == 0) * 1.0
    assert misses(target) == pytest.approx(misses(1 - target), rel=0.15)
