import numpy as np
import plain
import pytest
from helpers import blobs
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neighbors import NearestNeighbors

from knnlab.algorithms import parallel
from knnlab.algorithms.neighbours import brute
from knnlab.algorithms.neighbours import ranking as neighbours
from knnlab.algorithms.neighbours.distances import embed
from knnlab.algorithms.neighbours.metrics import METRICS, Metric
from knnlab.algorithms.neighbours.votes import inverse_weights, vote

SMOOTH = [name for name in METRICS if name != "hamming"]
seeds = st.integers(0, 2**32)


@pytest.mark.parametrize("search", [brute.by_brute_force, neighbours.by_tree])
@pytest.mark.parametrize(("name", "p"), [*((name, 3.0) for name in SMOOTH), ("minkowski", 1.5)])
def test_neighbours_equal_scikit_learns(search, name, p):
    rows, metric = blobs(9100, 7)[0], Metric(name, p)
    peer = NearestNeighbors(n_neighbors=15, metric=name, p=p).fit(rows[100:])
    found, _ = search(metric, embed(metric, rows[100:]), embed(metric, rows[:100]), 15)
    assert np.array_equal(found, peer.kneighbors(rows[:100])[1])


def awkward(rng, count, width, kind):
    """Rows that try the float32 screen: ties, near-ties, offsets, and extremes of size."""
    grid = rng.integers(3, size=(count, width)).astype(float)
    return {
        "ties": grid,
        "near ties": grid + rng.integers(3, size=grid.shape) * 1e-9,
        "offset": grid + 1e9,
        "two far clusters": grid + 1e9 * rng.integers(2, size=(count, 1)),
        "tiny": rng.normal(size=grid.shape) * 1e-25,
        "huge": rng.normal(size=grid.shape) * 1e28,
        "one vast row": np.where(np.arange(count)[:, None] % 7 == 6, 1e30, 1e10 * grid),
        "mixed": rng.normal(size=grid.shape) * 10.0 ** rng.integers(-20, 25, size=grid.shape),
    }[kind]


@pytest.mark.parametrize(
    "kind",
    ["ties", "near ties", "offset", "two far clusters", "tiny", "huge", "one vast row", "mixed"],
)
@given(
    seeds,
    st.integers(1, 150),
    st.integers(1, 6),
    st.integers(1, 40),
    st.sampled_from(sorted(set(METRICS) - {"cosine"})),
)
def test_both_searches_give_the_plain_order(kind, seed, count, width, k, name):
    data, k = awkward(np.random.default_rng(seed), count + 5, width, kind), min(k, count)
    rows, queries = data[5:], data[:5]
    expected = [plain.neighbours(name, 3, rows.tolist(), query, k) for query in queries.tolist()]
    assert brute.by_brute_force(Metric(name), rows, queries, k)[0].tolist() == expected
    if name != "hamming":
        assert neighbours.by_tree(Metric(name), rows, queries, k)[0].tolist() == expected


@pytest.mark.parametrize("kind", ["ties", "near ties", "two far clusters"])
def test_ties_keep_their_order_across_chunks(kind):
    data = awkward(np.random.default_rng(1), 20_000, 6, kind)
    expected = [
        np.argsort(((data - query) ** 2).sum(axis=1), kind="stable")[:70] for query in data[:9]
    ]
    mismatches = [np.argsort((data != query).sum(axis=1), kind="stable")[:70] for query in data[:9]]
    assert np.array_equal(
        brute.by_brute_force(Metric("hamming"), data, data[:9], 70)[0], mismatches
    )
    for search in brute.by_brute_force, neighbours.by_tree:
        assert np.array_equal(search(Metric("euclidean"), data, data[:9], 70)[0], expected)


@pytest.mark.parametrize("name", ["euclidean", "manhattan", "chebyshev", "minkowski"])
def test_large_values_lose_nothing(name):
    found, _ = neighbours.nearest(
        Metric(name), np.array([[1e9 + 2], [1e9 + 1]]), np.array([[1e9]]), 1
    )
    assert found.tolist() == [[1]]


@given(seeds, st.sampled_from([None, 2, 5]))
def test_a_row_never_finds_its_own_fold(seed, folds):
    rows = awkward(np.random.default_rng(seed), 50, 2, "ties")
    groups = np.arange(50) % (folds or 50)
    found, _ = neighbours.nearest_others(Metric("manhattan"), rows, 4, groups if folds else None)
    for i, row in enumerate(rows.tolist()):
        others = np.flatnonzero(groups != groups[i])
        assert found[i].tolist() == plain.neighbours("manhattan", 0, rows.tolist(), row, 4, others)


def test_leave_one_out_by_tree_equals_brute_force():
    rows, metric = (
        np.random.default_rng(0).integers(60, size=(20_000, 2)).astype(float),
        Metric("euclidean"),
    )
    assert neighbours.tree_wins(metric, 20_000, 2, 20_000)
    by_brute = neighbours.nearest_others(metric, rows, 3, np.arange(20_000))
    assert np.array_equal(neighbours.nearest_others(metric, rows, 3), by_brute)


def test_block_size_and_threads_change_nothing(monkeypatch):
    rows, metric = blobs(3500, 5)[0], Metric("euclidean")
    whole = brute.by_brute_force(metric, rows, rows, 9)
    monkeypatch.setattr(parallel, "_BLOCK_STEPS", 1)
    assert len(brute.BruteForce(metric, rows, rows, 9).blocks) > 3
    with parallel.threads(3) as pool:
        assert np.array_equal(
            pool.start(brute.by_brute_force, metric, rows, rows, 9).result(), whole
        )


@given(st.lists(st.integers(0, 3), min_size=1, max_size=12))
def test_one_pass_of_votes_equals_counting_for_each_k(labels):
    ks = range(1, len(labels) + 1)
    winners, shares = vote(np.arange(len(labels))[None], np.array(labels), ks)
    expected = [plain.majority(labels[:k]) for k in ks]
    assert winners[:, 0].tolist() == expected
    assert shares[:, 0].tolist() == [
        labels[:k].count(w) / k for k, w in zip(ks, expected, strict=True)
    ]


def test_a_neighbour_at_distance_zero_outvotes_all_others():
    weights = inverse_weights(np.array([[1e-9, 0.0, 1e-9]]))
    winners, shares = vote(np.array([[0, 1, 2]]), np.array([0, 1, 0]), [3], weights)
    assert (winners.item(), shares.item()) == (1, 1.0)
