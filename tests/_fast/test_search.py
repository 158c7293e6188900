"""The compiled search gives the bytes of the plain one, whichever short cuts it takes."""

from itertools import product
from unittest.mock import patch

import numpy as np
import pytest
from helpers import blobs
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_info, threadpool_limits

from knnlab._fast import layout, plan, search
from knnlab._fast import votes as fast_votes
from knnlab._fast.axes import one_blas_thread
from knnlab._fast.distances import BITS, PAIRS
from knnlab.core import parallel
from knnlab.core.metrics import METRICS, Metric
from knnlab.core.target import Target
from knnlab.knn.classic import Knn
from knnlab.knn.weighted import weighted_votes

SMOOTH = [name for name in METRICS if name != "hamming"]
WITH_CODES = [name for name in METRICS if name != "cosine"]
WIDTHS = [1, 3, 6, 35, 257]
pytestmark = pytest.mark.usefixtures("compiled")
seeds = st.integers(0, 2**32)


def as_if_wide(metric, width, binary, tree):
    return layout.prefilter_formula(metric, 100 if width else 0, binary, tree)


@pytest.fixture(params=["brute force", "tree", "whole numbers"])
def each_path(request, monkeypatch):
    most = 8 if request.param == "tree" else 0
    monkeypatch.setattr(plan, "tree_axes", lambda _, columns, _n: np.arange(len(columns))[:most])
    if request.param == "whole numbers":
        monkeypatch.setattr(plan, "prefilter_formula", as_if_wide)


def calls(monkeypatch, module, name):
    """The arguments of each call from now on."""
    function, seen = getattr(module, name), []

    def noting(*arguments):
        seen.append(arguments)
        return function(*arguments)

    monkeypatch.setattr(module, name, noting)
    return seen


def plainly(work, *arguments):
    with patch("knnlab.knn.classic.runs_plain", return_value=True):
        return work(*arguments)


def assert_same_bytes(work, *arguments):
    for fast, slow in zip(work(*arguments), plainly(work, *arguments), strict=True):
        np.testing.assert_array_equal(fast, slow, strict=True)


def nearest(metric, rows, queries, k, ties=False):
    return Knn(metric, rows, Target(np.zeros(len(rows), int), 1)).neighbours(queries, k, ties)


@pytest.mark.parametrize(
    ("name", "p"), [*product(SMOOTH, [3.0]), *product(["minkowski"], [1, 1.5, 1.9, 2, 2.5, 4, 10])]
)
def test_neighbours_equal_scikit_learns(each_path, name, p):
    rows = blobs(6100, 7)[0]
    peer = NearestNeighbors(n_neighbors=15, metric=name, p=p).fit(rows[100:])
    found, distances = nearest(Metric(name, p), rows[100:], rows[:100], 15)
    expected_distances, expected = peer.kneighbors(rows[:100])
    assert np.array_equal(found, expected)
    assert distances == pytest.approx(expected_distances)


KINDS = {
    "0 and 1": lambda rng, grid: grid % 2,
    "ties": lambda rng, grid: grid,
    "near ties": lambda rng, grid: grid + rng.integers(3, size=grid.shape) * 2.0**-30,
    "within float32's rounding": lambda rng, grid: grid + rng.normal(0, 3e-7, grid.shape),
    "offset": lambda rng, grid: grid + 1e9,
    "two far clusters": lambda rng, grid: grid + 2.0**30 * rng.integers(2, size=(len(grid), 1)),
    "two clusters": lambda rng, grid: rng.normal(1e3 * grid[:, :1], 1, grid.shape),
    "within 16 bits' rounding": lambda rng, grid: grid + rng.normal(0, 1e-4, grid.shape),
    "tiny": lambda rng, grid: rng.normal(size=grid.shape) * 1e-25,
    "huge": lambda rng, grid: rng.normal(size=grid.shape) * 1e28,
    "some vast rows": lambda rng, grid: np.where(grid[:, :1] == 2, 1e30, 1e10 * grid),
    "mixed": lambda rng, grid: rng.normal(0, 10.0 ** rng.integers(-20, 25, size=grid.shape)),
}


def awkward(rng, count, width, kind):
    """Rows that try the prefilter: ties, near-ties, offsets, and extremes of size."""
    return KINDS[kind](rng, rng.integers(3, size=(count, width)).astype(float))


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=20)
@given(seeds, st.sampled_from(METRICS))
def test_awkward_rows_come_in_the_plain_order(each_path, kind, seed, name):
    rng = np.random.default_rng(seed)
    count, width, k = rng.choice([1, 20, 150, 400]), rng.choice(WIDTHS), rng.integers(1, 40)
    data = awkward(rng, count + 5, width, kind)
    rows, queries = data[5:], data[:5]
    assert_same_bytes(nearest, Metric(name), rows, queries, k, seed % 2)


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=20)
@given(seeds, st.sampled_from(METRICS), st.sampled_from([2, 5, None]), st.booleans())
def test_votes_have_the_plain_bytes(each_path, monkeypatch, kind, seed, name, classes, merged):
    monkeypatch.setattr(fast_votes, "has_many_copies", lambda _: merged)
    rng = np.random.default_rng(seed)
    metric, weights = Metric(name, rng.choice([1.5, 3, 4])), rng.choice(["uniform", "distance"])
    count, ks = rng.choice([4, 30, 180]), np.unique(rng.integers(1, 25, 1 + seed % 3)).tolist()
    data = awkward(rng, count + 20, rng.choice(WIDTHS), kind)
    values = rng.permutation(count) % classes if classes else rng.normal(size=count)
    knn = Knn(metric, data[20:], Target(values, classes), weights)
    assert_same_bytes(knn.predict, data[:20], ks)
    assert_same_bytes(knn.predict_own, ks, rng.integers(rng.choice([1, 3, 99]), size=count))


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=10)
@given(seeds, st.sampled_from(WITH_CODES), st.sampled_from([2, 5, None]))
def test_votes_under_a_weighting_are_the_plain_ones(kind, seed, name, classes):
    rng, metric = np.random.default_rng(seed), Metric(name)
    count, k = rng.choice([30, 200, 1500]), rng.integers(1, 25)
    data = awkward(rng, count + 20, rng.choice(WIDTHS), kind)
    weighting = np.r_[1, rng.choice(rng.choice([[0, 1], [0.25, 1]]), data.shape[1] - 1)]
    target = Target(rng.integers(classes or 9, size=count), classes)
    votes = weighted_votes(metric, data[20:], target, "uniform", k, None, data[:20])
    knn, part = Knn(metric, data[20:] * weighting, target), 1 if classes else 0
    expected = plainly(knn.predict, data[:20] * weighting, [k])
    assert np.array_equal(votes(weighting[None])[part], expected[part])


@given(seeds, st.sampled_from([None, 3]), st.sampled_from([3, 200]))
def test_rows_that_differ_in_every_column_share_what_is_left(seed, classes, count):
    rng = np.random.default_rng(seed)
    rows = rng.integers(50, size=(count, 2)) + rng.choice([0, 1e-12], (count, 2))
    target, weights = (
        Target(rng.integers(3, size=count), classes),
        ["uniform", "distance"][seed % 2],
    )
    knn = Knn(Metric("hamming"), rows, target, weights)
    assert_same_bytes(knn.predict_own, [1, 4, 30], np.arange(count) % 5)


def test_copies_of_a_query_change_no_vote():
    rng = np.random.default_rng(0)
    rows, queries = rng.integers(3, size=(12, 3)), rng.integers(3, size=(900, 3))
    knn = Knn(Metric("euclidean"), rows, Target(np.arange(12) % 3, 3))
    assert_same_bytes(knn.predict, queries, [2, 3])


def test_few_distinct_rows_are_measured_as_few(monkeypatch):
    rng, scans = np.random.default_rng(0), calls(monkeypatch, search, "scan")
    rows, labels = rng.integers(2, size=(20_000, 4)), rng.integers(2, size=20_000)
    Knn(Metric("euclidean"), rows, Target(labels, 2)).predict(rows, [5])
    assert (len(scans[0][1].rows.values), len(scans[0][1].queries.values)) == (32, 16)


@pytest.mark.parametrize("name", METRICS)
@pytest.mark.parametrize("kind", ["0 and 1", "ties", "near ties", "two far clusters", "huge"])
def test_every_tie_is_found_across_leaves(each_path, kind, name):
    data = awkward(np.random.default_rng(1), 9000, 6, kind)
    for ties in True, False:
        assert_same_bytes(nearest, Metric(name), data, data[:9], 70, ties)


@pytest.mark.parametrize("name", ["euclidean", "manhattan", "chebyshev", "minkowski"])
def test_large_values_lose_nothing(name):
    rows = np.array([[1e9 + 2], [1e9 + 1]])
    assert nearest(Metric(name), rows, np.array([[1e9], [0]]), 1)[0].tolist() == [[1], [1]]


@pytest.mark.parametrize(
    ("width", "rank", "noise", "columns", "tree"),
    [(3, 3, 0, 3, True), (16, 3, 0.01, 4, True), (200, 14, 0.3, 16, False), (20, 20, 9, 20, False)],
)
def test_the_data_chooses_the_path(monkeypatch, width, rank, noise, columns, tree):
    rng = np.random.default_rng(0)
    data = rng.normal(size=(21_600, rank)) @ rng.normal(size=(rank, width)) + 50
    data += rng.normal(0, noise, data.shape)
    scans = calls(monkeypatch, search, "scan")
    found, _ = nearest(Metric("euclidean"), data[1600:], data[:1600], 5)
    prefilter, *_, leaves = scans[0][1]
    assert (len(prefilter.columns) <= columns, len(leaves.lines) > 0) == (True, tree)
    expected, _ = plainly(nearest, Metric("euclidean"), data[1600:], data[:20], 5)
    assert np.array_equal(found[:20], expected)


@pytest.mark.parametrize("outlier", [0, 1e4, 1e20])
def test_wide_rows_are_estimated_as_whole_numbers_whatever_one_holds(monkeypatch, outlier):
    data = np.random.default_rng(0).choice([-1.0, 1], size=(1100, 601))
    data[101, 0] += outlier
    scans = calls(monkeypatch, search, "scan")
    found, _ = nearest(Metric("euclidean"), data[100:], data[:100], 5)
    assert scans[0][1].prefilter.formula == PAIRS
    assert np.array_equal(
        found, plainly(nearest, Metric("euclidean"), data[100:], data[:100], 5)[0]
    )


@pytest.mark.parametrize("filled", [1, 256, 600])
def test_whole_numbers_at_their_largest_do_not_overflow(filled):
    rows = np.zeros((12, 600))
    rows[:3, :filled] = [[0.5], [1], [-1]]
    assert nearest(Metric("euclidean"), rows, rows[:3], 1)[0].tolist() == [[0], [1], [2]]


def test_rows_of_0_and_1_are_searched_as_bits(monkeypatch):
    rows = awkward(np.random.default_rng(0), 50, 70, "0 and 1")
    scans = calls(monkeypatch, search, "scan")
    nearest(Metric("euclidean"), rows, rows, 3)
    assert scans[0][1].prefilter.formula == BITS


@given(seeds, st.sampled_from(WITH_CODES), st.sampled_from([0, 2]))
def test_category_numbers_measure_as_their_0_1_columns(each_path, seed, name, numeric):
    rng, metric = np.random.default_rng(seed), Metric(name)
    rows = np.hstack([rng.integers(9, size=(320, 2)), rng.random((320, numeric))])
    rows[:5, 0] = -1  # unseen in training
    spread = np.hstack([rows[:, :1] == range(9), rows[:, 1:2] == range(9), rows[:, 2:]])
    coded, target = np.array([1.0, 1, 0, 0][: 2 + numeric]), Target(rng.integers(3, size=300), 3)
    weighting = rng.choice([0.5, 1], 2 + numeric)
    origin = [0] * 9 + [1] * 9 + [2, 3][:numeric]
    spread = spread * weighting[origin]
    expected = Knn(metric, spread[20:], target, "distance").predict(spread[:20], [4]).shares
    votes = weighted_votes(metric, rows[20:], target, "distance", 4, None, rows[:20], coded)
    assert votes(weighting[None]).shares == pytest.approx(expected)
    rows *= weighting
    direct = Knn(metric, rows[20:], target, "distance", coded * weighting)
    assert direct.predict(rows[:20], [4]).shares == pytest.approx(expected)
    assert_same_bytes(direct.predict, rows[:20], [1, 4])
    assert_same_bytes(direct.neighbours, rows[:20], 4)


def test_block_size_and_threads_change_nothing(each_path, monkeypatch):
    rows, labels = blobs(700, 5)
    model = Knn(
        Metric("euclidean"), rows, Target(np.unique(labels, return_inverse=True)[1], 3), "distance"
    )
    whole = model.predict_own([1, 9])
    monkeypatch.setattr(parallel, "_BLOCK_STEPS", 1)
    scans = calls(monkeypatch, search, "scan")
    with parallel.threads(3) as pool:
        assert np.array_equal(pool.start(model.predict_own, [1, 9]).result().shares, whole.shares)
    assert len(scans) > 3


def test_threads_can_share_weighted_votes():
    rng = np.random.default_rng(0)
    target, batches = Target(rng.integers(2, size=300), 2), rng.random((6, 20, 9))
    votes = weighted_votes(Metric("euclidean"), rng.random((300, 9)), target, "uniform", 3)
    with parallel.threads(3) as pool:
        shared = pool.start(parallel.each, votes, batches).result()
    for batch, answer in zip(batches, shared, strict=True):
        assert np.array_equal(votes(batch).shares, answer.shares)


def test_blas_gets_its_threads_back_once_the_last_search_is_done():
    def counts():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    first, second = one_blas_thread(), one_blas_thread()
    with threadpool_limits(2, "blas"):
        before = counts()
        first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
        assert counts() == {1}
        second.__exit__(None, None, None)
        assert counts() == before
