"""The search gives the exact neighbours, whichever short cuts it takes."""

from itertools import product

import numba
import numpy as np
import plain
import pytest
from helpers import blobs
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_info, threadpool_limits

from knnlab.algorithms import parallel
from knnlab.algorithms.blas import one_blas_thread
from knnlab.algorithms.neighbours import copies, layout, search, sketch, weighted
from knnlab.algorithms.neighbours.knn import Knn, weighted_votes
from knnlab.algorithms.neighbours.metrics import BITS, METRICS, PAIRS, Metric
from knnlab.algorithms.neighbours.target import Target

SMOOTH = [name for name in METRICS if name != "hamming"]
PLAIN = sorted(set(METRICS) - {"cosine"})
UNCHECKED = [(search, "_scan"), (sketch, "_narrow"), (weighted, "_scan_each")]
WIDTHS = [1, 3, 6, 35, 257]
seeds = st.integers(0, 2**32)


def as_if_wide(ruler, _width, binary, tree):
    return layout.screen_formula(ruler, 100, binary, tree)


@pytest.fixture(params=["brute force", "tree", "whole numbers"])
def each_path(request, monkeypatch):
    most = 8 if request.param == "tree" else 0
    monkeypatch.setattr(sketch, "tree_axes", lambda _, columns, _n: np.arange(len(columns))[:most])
    if request.param == "whole numbers":
        monkeypatch.setattr(sketch, "screen_formula", as_if_wide)


def calls(monkeypatch, module, name):
    """The arguments of each call from now on."""
    function, seen = getattr(module, name), []

    def noting(*arguments):
        seen.append(arguments)
        return function(*arguments)

    monkeypatch.setattr(module, name, noting)
    return seen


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
    """Rows that try the float32 screen: ties, near-ties, offsets, and extremes of size."""
    return KINDS[kind](rng, rng.integers(3, size=(count, width)).astype(float))


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=20)
@given(seeds, st.sampled_from(PLAIN))
def test_awkward_rows_come_in_the_plain_order(each_path, kind, seed, name):
    rng = np.random.default_rng(seed)
    count, width, k = rng.choice([1, 20, 150, 400]), rng.choice(WIDTHS), rng.integers(1, 40)
    data = awkward(rng, count + 5, width, kind)
    rows, queries = data[5:], data[:5]
    expected = [plain.neighbours(name, rows, query, k) for query in queries]
    assert nearest(Metric(name), rows, queries, k)[0].tolist() == expected


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=12)
@given(seeds, st.sampled_from(PLAIN), st.sampled_from([2, 5, None]))
def test_votes_that_measure_few_rows_equal_those_that_measure_all(
    each_path, kind, seed, name, classes
):
    rng, metric = np.random.default_rng(seed), Metric(name)
    count, ks = rng.choice([30, 200, 1500]), np.unique(rng.integers(1, 25, 1 + seed % 2)).tolist()
    data = awkward(rng, count + 20, rng.choice(WIDTHS), kind)
    weighting = rng.choice(rng.choice([[0, 1], [0.3, 1]]), data.shape[1])
    weighting[0] = 1
    target = Target(rng.integers(classes or 9, size=count), classes)
    rows, queries = data[20:], data[:20]
    by_weighting = weighted_votes(metric, rows, target, "uniform", ks, None, queries)
    for scale, votes in [
        (np.ones(len(weighting)), Knn(metric, rows, target).predict(queries, ks)),
        (weighting, by_weighting(weighting[None])),
    ]:
        for query, point in enumerate(queries[:6]):
            rounded = plain.rounded_totals(name, (rows - point) * scale, 0)
            for i, k in enumerate(ks):
                check_vote(votes, i, query, rounded, k, target)


def check_vote(votes, i, query, totals, k, target):
    kth = np.sort(totals)[k - 1]
    nearer, tied = totals < kth, totals == kth
    parts = (nearer + tied * (k - nearer.sum()) / tied.sum()) / k
    if target.classes is None:
        assert votes.predictions[i, query] == pytest.approx(parts @ target.values)
        return
    shares = np.bincount(target.values, parts, target.classes)
    assert votes.shares[i, query] == pytest.approx(shares)
    leading = np.isclose(shares, shares.max(), rtol=1e-12)[target.values]
    assert totals[target.values == votes.predictions[i, query]].min() == totals[leading].min()


@pytest.mark.parametrize("name", PLAIN)
@pytest.mark.parametrize("kind", ["0 and 1", "ties", "near ties", "two far clusters", "huge"])
def test_every_tie_is_found_across_leaves(each_path, kind, name):
    data = awkward(np.random.default_rng(1), 9000, 6, kind)
    found, _ = nearest(Metric(name), data, data[:9], 70, ties=True)
    for listed, query in zip(found, data, strict=False):
        assert listed[listed >= 0].tolist() == plain.neighbours(name, data, query, 70, ties=True)
    assert np.array_equal(nearest(Metric(name), data, data[:9], 70)[0], found[:, :70])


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
    scans = calls(monkeypatch, search, "_scan")
    found, _ = nearest(Metric("euclidean"), data[1600:], data[:1600], 5)
    screen, *_, leaves = scans[0][1]
    assert (len(screen.columns) <= columns, len(leaves.lines) > 0) == (True, tree)
    expected = [plain.neighbours("euclidean", data[1600:], query, 5) for query in data[:20]]
    assert found[:20].tolist() == expected


@pytest.mark.parametrize("outlier", [0, 1e4, 1e20])
def test_wide_rows_are_screened_as_whole_numbers_whatever_one_holds(monkeypatch, outlier):
    data = np.random.default_rng(0).choice([-1.0, 1], size=(1100, 601))
    data[101, 0] += outlier
    scans = calls(monkeypatch, search, "_scan")
    found, _ = nearest(Metric("euclidean"), data[100:], data[:100], 5)
    assert scans[0][1].screen.formula == PAIRS
    assert found[:9].tolist() == [plain.neighbours("euclidean", data[100:], q, 5) for q in data[:9]]


@pytest.mark.parametrize("filled", [1, 256, 600])
def test_whole_numbers_at_their_largest_do_not_overflow(filled):
    rows = np.zeros((12, 600))
    rows[:3, :filled] = [[0.5], [1], [-1]]
    assert nearest(Metric("euclidean"), rows, rows[:3], 1)[0].tolist() == [[0], [1], [2]]


def test_rows_of_0_and_1_are_searched_as_bits(monkeypatch):
    rows = awkward(np.random.default_rng(0), 50, 70, "0 and 1")
    scans = calls(monkeypatch, search, "_scan")
    nearest(Metric("euclidean"), rows, rows, 3)
    assert scans[0][1].screen.formula == BITS


@given(seeds, st.sampled_from(PLAIN), st.sampled_from([0, 2]))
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


def test_block_size_and_threads_change_nothing(each_path, monkeypatch):
    rows, labels = blobs(700, 5)
    model = Knn(
        Metric("euclidean"), rows, Target(np.unique(labels, return_inverse=True)[1], 3), "distance"
    )
    whole = model.predict_own([1, 9])
    monkeypatch.setattr(parallel, "_BLOCK_STEPS", 1)
    scans = calls(monkeypatch, search, "_scan")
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


def test_kernels_that_trust_their_arguments_always_get_the_same_types(monkeypatch):
    seen = [calls(monkeypatch, *place) for place in UNCHECKED]
    rng = np.random.default_rng(0)
    frozen = rng.random((2500, 4))
    frozen.flags.writeable = False
    for rows in frozen, np.asfortranarray(frozen[:60], np.float32), rng.integers(2, size=(900, 3)):
        labels, groups = (rng.integers(3, size=2 * len(rows), dtype=np.int8)[::2] for _ in "ab")
        coded = np.arange(rows.shape[1]) == 1
        for name, classes, codes in product(["manhattan", "hamming"], [3, None], [None, coded]):
            arguments = Metric(name, 2), rows, Target(labels, classes), "distance"
            model = Knn(*arguments, codes)
            model.predict(rows[::2], (1, 2)), model.predict_own([1], groups)
            model.predict_own([1]), model.neighbours(rows[:1], 2)
            for own, queries in (groups, None), (None, None), (None, rows[:3]):
                weighted_votes(*arguments, 1, own, queries, codes)(
                    np.ones((2, 8), bool)[:, : len(coded)]
                )
    assert [len({numba.typeof(call) for call in made}) for made in seen] == [1, 1, 1]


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


def test_hashes_tell_distinct_rows_apart():
    rows = np.indices((3,) * 8).reshape(8, -1).T.astype(float, order="C")
    keys = copies.row_keys(rows)
    assert len(set(keys.tolist())) == len(rows)
    assert np.array_equal(copies.row_keys(np.where(rows, rows, -0.0)), keys)
    assert np.array_equal(copies.cell_keys(rows).sum(axis=1), keys)
    assert not copies.has_many_copies(rows)


def test_rows_that_share_a_hash_are_not_taken_for_copies(monkeypatch):
    monkeypatch.setattr(copies, "row_keys", lambda rows: np.zeros(len(rows), np.uint64))
    assert copies.copy_numbers(np.array([[2.0], [1], [2]])).tolist() == [1, 0, 1]
