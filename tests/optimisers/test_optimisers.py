from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import Bounds, rosen

import knnlab
from knnlab.optimisers.catalog import OPTIMISERS, WEIGHTS_GWO
from knnlab.optimisers.gwo import gwo
from knnlab.optimisers.problem import Problem
from knnlab.optimisers.transfer import CHANCES, after_velocity
from knnlab.options.values import AIDS
from knnlab.selection.search import Fitness, search


def searched(optimiser, error, features, *budget, graded=False, aids=AIDS):
    return search(optimiser, Fitness(error, features, graded=graded), *budget, aids)


SEARCHES = {
    **{name: partial(searched, optimiser) for name, optimiser in OPTIMISERS.items()},
    "sigmoid": partial(searched, OPTIMISERS["gwo"].with_settings({"form": "sigmoid"})),
    "weights": partial(searched, WEIGHTS_GWO, graded=True, aids=()),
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


# The function, its bound, and the range that the mean of many runs should lie in.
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
        for seed in range(10)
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


@given(st.sampled_from(list(SEARCHES)), st.integers(1, 7), st.integers(1, 12), st.integers(0, 999))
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


def stubborn(problem):
    while True:
        problem.fitness(np.ones(problem.features))


@pytest.mark.parametrize(
    "optimiser", [*(OPTIMISERS[x] for x in ("gwo", "pso", "ga", "woa")), stubborn]
)
def test_every_optimiser_escapes_its_repeats(optimiser):
    def scored(features, aids):
        return searched(optimiser, distance_to(1), features, 10, 40, 0, aids=aids).evaluations

    assert [scored(features, AIDS) for features in (1, 5)] == [1, 31]
    assert 375 <= scored(14, AIDS) <= 400
    assert scored(14, ()) < 330


def test_the_aids_help_an_optimiser_that_knows_nothing_of_them_and_never_lie_to_it():
    told = []

    def listening(problem):
        while True:
            told.append(problem.fitness(np.ones(30)))

    helped, alone = (searched(listening, HALF, 30, 10, 100, 0, aids=aids) for aids in (AIDS, ()))
    assert (HALF([helped.weights]), HALF([alone.weights])) == (0, 0.5)
    assert told == pytest.approx([0.99 * 0.5 + 0.01] * (900 + 1000))
    assert "scouting" in helped.aids
    assert "start" not in helped.aids  # It did not take that.
    assert alone.aids == ""


@pytest.mark.parametrize(
    ("aids", "most"), [(("start",), 60), (("scouting", "start"), 8), ((), 600)]
)
def test_the_start_is_of_all_sizes_or_the_best_of_the_scouts(aids, most):
    starts = []

    def starting(problem):
        starts.append((problem.start > 0.5).sum(axis=1))
        problem.fitness(problem.start)

    found = searched(starting, distance_to(0), 1000, 10, 100, 0, aids=aids)
    assert most / 10 < np.median(starts) < most
    assert ("start" in found.aids) == bool(aids)


@pytest.mark.parametrize("name", ["gwo", "weights"])
def test_the_origin_does_not_pull_a_search(name):
    """From a start that favours no size, a target is as easy to find as its mirror image."""

    def misses(target):
        def error(pack):
            return 100 * np.abs(pack - target).mean(axis=1)

        return error(
            [SEARCHES[name](error, 60, 10, 12, seed, aids=()).weights for seed in range(200)]
        ).mean()

    target = (np.arange(60) % 4 == 0) * 1.0
    assert misses(target) == pytest.approx(misses(1 - target), rel=0.15)


def distance_to(target):
    return lambda pack: np.abs(pack - target).mean(axis=1)


HALF = distance_to(np.arange(30) % 2)


@pytest.mark.parametrize("name", [name for name in SEARCHES if name not in ("random", "weights")])
def test_every_optimiser_beats_random_search(name):
    def misses(name):
        return HALF(
            [SEARCHES[name](HALF, 30, 10, 60, seed, aids=()).weights for seed in range(8)]
        ).mean()

    assert misses(name) < 0.85 * misses("random")


OTHER_VALUES = {"form": "sigmoid", "transfer": "v3", "a_range": (0.0, 0.5), "mutation": 0.2}
OPTIONS = [(name, key) for name, row in OPTIMISERS.items() for key in row.options]


@pytest.mark.parametrize(("name", "key"), OPTIONS)
def test_every_option_takes_effect(name, key):
    def tried(**options):
        packs = []

        def error(pack):
            packs.extend(pack.tolist())
            return HALF(pack)

        searched(OPTIMISERS[name].with_settings(options), error, 30, 10, 60, 0, aids=())
        return packs

    other = 0.5 if key == "crossover" else OTHER_VALUES.get(key, 3)
    assert tried() == tried() != tried(**{key: other})


def test_the_transfer_functions_have_their_published_values():
    at_minus_one = [0.1192, 0.2689, 0.3775, 0.4174, 0.7899, 0.7616, 0.7071, 0.6391]
    assert [f(np.array(-1.0)) for f in CHANCES.values()] == pytest.approx(at_minus_one, abs=1e-4)
    bits, rng = np.array([0, 1, 0, 1]), np.random.default_rng(0)
    assert after_velocity("s2", bits, np.array([1e9, 1e9, -1e9, -1e9]), rng).tolist() == [
        1,
        1,
        0,
        0,
    ]
    assert after_velocity("v2", bits, np.array([1e9, -1e9, 0, 0]), rng).tolist() == [1, 0, 0, 1]


def test_the_default_search_finds_a_few_features_among_thousands():
    def error(pack):
        return 1 - pack[:, ::100].sum(axis=1).clip(0, 4) / 4 + pack.sum(axis=1) / 1000

    found = SEARCHES["gwo"](error, 3000, 10, 100, 0)
    assert found.weights[::100].sum() >= 4
    assert found.weights.sum() < 20


@given(st.lists(st.integers(1, 9), min_size=1, max_size=12))
def test_the_budget_and_the_record_do_not_depend_on_how_positions_are_grouped(sizes):
    values, finished = np.random.default_rng(len(sizes)).random((sum(sizes), 1)), []

    def in_groups(problem):
        problem.population = problem.iterations = problem.budget = 1000  # which gains it nothing
        for pack in np.split(values, np.cumsum(sizes)[:-1]):
            told = problem.fitness(pack if len(pack) > 1 else pack[0])
            assert np.ravel(told) == pytest.approx(pack[:, 0])
        finished.append(True)

    found = search(in_groups, Fitness(lambda pack: pack[:, 0], 1, 1, graded=True), 4, 5, 0)
    assert bool(finished) == (len(values) <= 20)
    assert found.history.tolist() == [values[: 4 * (j + 1)].min() for j in range(5)]


@pytest.mark.parametrize("name", SEARCHES)
def test_the_smallest_budget_still_gives_a_subset(name):
    for seed in range(30):
        assert SEARCHES[name](distance_to(0), 1, 3, 1, seed).weights.any()
