"""Plain KNN: against cases worked on paper, exact fractions and scikit-learn, and in any order."""

import itertools
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from helpers import blobs
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

import knnlab
from knnlab.core.metrics import METRICS, Metric
from knnlab.core.target import Target
from knnlab.gwo_knn.hunt import Hunts
from knnlab.gwo_knn.reading import READINGS
from knnlab.knn.classic import Knn
from knnlab.knn.weighted import weighted_votes

EUCLIDEAN = Metric("euclidean")
pytestmark = pytest.mark.usefixtures("plain")
seeds = st.integers(0, 2**32)
weightings = st.sampled_from(["uniform", "distance"])


def grid(rng, count, width, levels=3):
    return rng.integers(levels, size=(count, width)).astype(float)


def one_vote(rows, labels, query, k, weights="uniform"):
    target = Target(np.array(labels), max(labels) + 1)
    knn = Knn(EUCLIDEAN, np.array(rows, float)[:, None], target, weights)
    predictions, shares = knn.predict(np.array([[query]], float), [k])
    return predictions.item(), shares.ravel().tolist()


def test_tied_rows_share_the_remaining_votes():
    # One vote for the nearest row, and two thirds of one for each of the three behind it.
    assert one_vote([1, 2, 2, -2, 5], [0, 1, 1, 0, 1], 0, 3) == (0, [5 / 9, 4 / 9])


def test_equal_votes_go_to_the_nearest_class_and_then_to_the_larger():
    assert one_vote([2, 1, 9], [0, 1, 0], 0, 2) == (1, [0.5, 0.5])
    assert one_vote([1, -1, 9], [0, 1, 0], 0, 2) == (0, [0.5, 0.5])
    assert one_vote([1, -1, 9], [0, 1, 1], 0, 2) == (1, [0.5, 0.5])


def test_rows_at_distance_zero_leave_no_vote_to_others():
    assert one_vote([1e-9, 0, -1e-9], [0, 1, 0], 0, 3, "distance") == (1, [0, 1])


def test_a_tie_that_nothing_else_breaks_favours_no_class():
    places = np.arange(400.0)[:, None]
    for rows in np.vstack([places - 0.25, places + 0.25]), np.vstack([places, places]):
        knn = Knn(EUCLIDEAN, rows, Target(np.repeat([0, 1], 400), 2))
        assert 0.4 < knn.predict(places, [2]).predictions.mean() < 0.6


def parts_by_the_manual(rows, query, k, weights):
    """Each row's part of the vote by Manhattan distance, in exact fractions."""
    distances, k = [int(abs(row - query).sum()) for row in rows], min(k, len(rows))
    kth = sorted(distances)[k - 1]
    shared = Fraction(k - sum(d < kth for d in distances), distances.count(kth))
    votes = [1 if d < kth else shared if d == kth else 0 for d in distances]
    if weights == "distance":
        worth = [d == 0 if 0 in distances else Fraction(1, d) for d in distances]
        votes = np.multiply(votes, worth)
    return (np.array(votes) / Fraction(sum(votes))).astype(float)


@given(seeds, weightings, st.sampled_from([2, 3, 6]))
def test_votes_follow_the_manuals_rule(seed, weights, levels):
    rng = np.random.default_rng(seed)
    count, ks = rng.choice([4, 40]), [1, 2, 3, 8]
    rows, labels = grid(rng, count, 3, levels), rng.integers(3, size=count)
    values, groups = rng.normal(size=count), rng.permutation(count) % rng.choice([2, 30, count])
    for target in Target(labels, 3), Target(values, None):
        knn = Knn(Metric("manhattan"), rows, target, weights)
        everyone = np.ones((3, count), bool)
        cases = [
            (knn.predict(rows[:3], ks), everyone),
            (knn.predict_own(ks), np.arange(count) != np.arange(3)[:, None]),
            (knn.predict_own(ks, groups), groups != groups[:3, None]),
        ]
        for votes, allowed in cases:
            for query, voting in enumerate(allowed):
                parts = np.array(
                    [parts_by_the_manual(rows[voting], rows[query], k, weights) for k in ks]
                )
                if target.classes:
                    expected = parts @ np.eye(3)[labels[voting]]
                    assert votes.shares[:, query] == pytest.approx(expected, abs=1e-10)
                    assert (votes.shares[:, query].max(axis=1) > 0).all()
                    won = expected[range(len(ks)), votes.predictions[:, query]]
                    assert won == pytest.approx(expected.max(axis=1), abs=1e-10)
                else:
                    expected = parts @ values[voting]
                    assert votes.predictions[:, query] == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("name", METRICS)
@settings(max_examples=15)
@given(seeds, weightings, st.sampled_from([2, 4, 10]))
def test_row_order_and_class_names_change_no_bit(name, seed, weights, levels):
    rng, metric, ks = np.random.default_rng(seed), Metric(name), [1, 2, 4, 15]
    rows, queries = (grid(rng, count, 3, levels) / (levels - 1) for count in (600, 50))
    labels, values, groups = np.arange(600) % 3, rng.normal(size=600), rng.integers(7, size=600)

    def answers(order, names):
        knn = Knn(metric, rows[order], Target(names[labels[order]], 3), weights)
        new, own = knn.predict(queries, ks), knn.predict_own(ks, groups[order])
        means = Knn(metric, rows[order], Target(values[order], None), weights).predict_own(ks)
        back, old_names = np.argsort(order), np.argsort(names)
        return [
            new.shares[..., names],
            old_names[new.predictions],
            own.shares[:, back][..., names],
            old_names[own.predictions[:, back]],
            means.predictions[:, back],
        ]

    expected = answers(np.arange(600), np.arange(3))
    found = answers(rng.permutation(600), rng.permutation(3))
    assert all(map(np.array_equal, found, expected))


@pytest.mark.parametrize("name", ["euclidean", "manhattan", "chebyshev", "minkowski"])
def test_scaling_breaks_no_tie(name):
    rng = np.random.default_rng(0)
    rows, target = grid(rng, 300, 3, 10), Target(rng.integers(2, size=300), 2)
    whole = Knn(Metric(name), rows, target).predict_own([1, 5])
    for scaled in rows / 9, (rows * 0.1 + 4.3 - 4.3) / 0.9:
        votes = Knn(Metric(name), scaled, target).predict_own([1, 5])
        assert np.array_equal(votes.shares, whole.shares)


@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize("name", sorted(set(METRICS) - {"hamming"}))
def test_without_ties_predictions_equal_scikit_learns(name, weights):
    rng = np.random.default_rng(0)
    rows, queries = rng.normal(size=(400, 19)), rng.normal(size=(40, 19))
    labels, values = rng.integers(3, size=400), rng.lognormal(0, 3, 400)
    classes = Knn(Metric(name), rows, Target(labels, 3), weights).predict(queries, [1, 6])
    means = Knn(Metric(name), rows, Target(values, None), weights).predict(queries, [1, 6])
    for i, k in enumerate([1, 6]):
        options = {"n_neighbors": k, "weights": weights, "metric": name, "p": 3}
        peer = KNeighborsClassifier(**options).fit(rows, labels)
        assert classes.shares[i] == pytest.approx(peer.predict_proba(queries), abs=1e-10)
        peer = KNeighborsRegressor(**options).fit(rows, values)
        assert means.predictions[i] == pytest.approx(peer.predict(queries), rel=1e-10)


@given(seeds, st.sampled_from(sorted(METRICS)), weightings, st.sampled_from([2, 4, 1000]))
def test_weighted_votes_equal_knn_on_the_weighted_columns(monkeypatch, seed, name, weights, levels):
    rng, metric = np.random.default_rng(seed), Metric(name)
    monkeypatch.setattr("knnlab._fast.votes.has_many_copies", lambda _: seed % 2)
    width = rng.choice([3, 40])
    rows, queries = (grid(rng, count, width, levels) / (levels - 1) for count in (70, 9))
    target, groups = Target(rng.integers(3, size=70), 3), rng.integers(5, size=70)
    subsets = np.maximum(grid(rng, 3, width, 2), np.eye(3, width))
    for batch in subsets, subsets * rng.choice([0.25, 0.5, 1], width):
        own = weighted_votes(metric, rows, target, weights, 4, groups)(batch)
        new = weighted_votes(metric, rows, target, weights, 4, queries=queries)(batch)
        for i, weighting in enumerate(batch):
            knn = Knn(metric, rows * weighting, target, weights)
            assert own.shares[i] == pytest.approx(knn.predict_own([4], groups).shares[0])
            assert new.shares[i] == pytest.approx(knn.predict(queries * weighting, [4]).shares[0])


@given(seeds, weightings, st.sampled_from([None, 3]), st.sampled_from([None, 4]))
def test_rows_that_a_subset_makes_alike_get_their_own_answers(seed, weights, classes, folds):
    rng = np.random.default_rng(seed)
    rows, target = grid(rng, 200, 5, rng.choice([2, 3])), Target(rng.integers(3, size=200), classes)
    groups, subset = folds and rng.integers(folds, size=200), np.array([1.0, 0, 1, 0, 1])
    votes = weighted_votes(EUCLIDEAN, rows, target, weights, 9, groups)(subset[None])
    expected = Knn(EUCLIDEAN, rows * subset, target, weights).predict_own([9], groups)
    part = 1 if classes else 0
    assert np.array_equal(votes[part], expected[part])


def test_a_lone_group_falls_back_to_leaving_one_out():
    knn = Knn(EUCLIDEAN, np.array([[0.0], [1], [3]]), Target(np.array([10.0, 20, 40]), None))
    assert knn.predict_own([1, 5], np.zeros(3, int)).predictions.tolist() == [
        [20, 10, 20],
        [30, 25, 15],
    ]


def passengers(rng, count):
    """Four 0/1 columns that tell a little about the class, sorted by class."""
    rows = (rng.random((count, 4)) < [0.2, 0.5, 0.1, 0.3]).astype(float)
    labels = (rng.random(count) < np.where(rows[:, 0], 0.75, 0.2)).astype(int)
    order = np.argsort(-labels, kind="stable")
    return rows[order], labels[order]


def test_few_distinct_rows_vote_as_few_and_gwo_knn_does_as_well_as_classic():
    rng = np.random.default_rng(0)
    (rows, labels), (queries, truth) = passengers(rng, 5000), passengers(rng, 1000)
    target = Target(labels, 2)
    knn, hunts = (
        Knn(EUCLIDEAN, rows, target),
        Hunts(rows, EUCLIDEAN, READINGS["gwo-knn"], 25, (0, 2), 0),
    )
    assert len(hunts.wolves(5)) <= 16 * 7
    for votes in knn.predict(queries, [1, 5]), hunts.predict(queries, [1, 5], target):
        assert (votes.predictions == truth).mean(axis=1).min() > 0.77


@pytest.mark.parametrize("name", READINGS)
@settings(max_examples=10)
@given(seeds, weightings, st.sampled_from([3, 200]))
def test_hunts_ignore_row_order_and_class_names(name, seed, weights, iterations):
    rng = np.random.default_rng(seed)
    rows, queries, labels = grid(rng, 60, 3), grid(rng, 9, 3, 4), np.arange(60) % 3
    order, names, values = rng.permutation(60), rng.permutation(3), rng.normal(size=60)

    def predict(rows, target):
        hunts = Hunts(rows, EUCLIDEAN, READINGS[name], iterations, (0, 2), seed)
        return hunts.predict(queries, [1, 2, 5], target, weights)

    before = predict(rows, Target(labels, 3))
    after = predict(rows[order], Target(names[labels[order]], 3))
    assert np.array_equal(after.shares[..., names], before.shares)
    assert np.array_equal(after.predictions, names[before.predictions])
    assert np.array_equal(
        predict(rows[order], Target(values[order], None)).predictions,
        predict(rows, Target(values, None)).predictions,
    )


@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_each_hunt_casts_one_vote(weights):
    rng = np.random.default_rng(0)
    rows, labels, values = rng.random((50, 3)), rng.integers(3, size=50), rng.normal(size=50)
    queries = np.vstack([rows[0], rng.random((30, 3))])
    hunts = Hunts(rows, EUCLIDEAN, READINGS["gwo-knn"], 5, (0, 2), 0)
    found, distances = hunts.neighbours(queries, 4)
    assert distances == pytest.approx(np.linalg.norm(rows[found] - queries[:, None], axis=2))
    parts = 1 / (distances + 1e-100) if weights == "distance" else np.ones(found.shape)
    means = hunts.predict(queries, [4], Target(values, None), weights).predictions[0]
    assert means == pytest.approx(np.average(values[found], axis=1, weights=parts))
    winners, shares = hunts.predict(queries, [4], Target(labels, 3), weights)
    assert shares[0, :, 1] == pytest.approx(np.average(labels[found] == 1, axis=1, weights=parts))
    if weights == "uniform":
        assert winners[0].tolist() == [max(each, key=each.count) for each in labels[found].tolist()]


@pytest.fixture(params=["plain", "compiled"])
def either(request):
    request.getfixturevalue(request.param)


@pytest.mark.parametrize("direction", [(1, 1), (0.1, 0.7, 0.3), (1e-200, 3e-200)])
def test_cosine_ties_rows_that_point_the_same_way(direction, either):
    rows = np.outer([1, 3, 7], direction)
    votes = Knn(Metric("cosine"), rows, Target(np.array([0, 1, 1]), 2)).predict(rows, [1])
    assert votes.shares[0] == pytest.approx(np.array([[1 / 3, 2 / 3]] * 3))


@pytest.mark.parametrize("metric", ["euclidean", "minkowski", "cosine"])
@pytest.mark.parametrize("tiny", [1e-60, 1e-200, 1e-300])
def test_tiny_values_rank_as_ordinary_ones(metric, tiny, either):
    rows, labels = blobs(60, 3)
    ordinary, small = (
        Knn(Metric(metric, 10), rows[:40] * x, Target(labels[:40], 3)) for x in (1, tiny)
    )
    expected, distances = ordinary.neighbours(rows[40:], 5)
    found, small_distances = small.neighbours(rows[40:] * tiny, 5)
    assert np.array_equal(found, expected)
    assert small_distances / (1 if metric == "cosine" else tiny) == pytest.approx(distances)


@pytest.mark.parametrize("engine", ["classic-knn", "gwo-knn", "gwo-select"])
def test_a_tiny_column_still_parts_rows_that_agree_in_a_large_one(engine):
    tiny = np.linspace(1, 9, 40)
    rows = np.c_[np.arange(40) % 2, 1e-200 * tiny]
    model = knnlab.fit(rows, tiny > 5, engine=engine, k=1, scale="none")
    assert model.predict([[0, 1.1e-200], [1, 8.5e-200]]).tolist() == [False, True]


@pytest.mark.parametrize("engine", ["classic-knn", "gwo-knn"])
@pytest.mark.parametrize("scale", ["minmax", "standard"])
def test_row_order_does_not_move_the_coin_on_categories(engine, scale):
    cells = list(
        itertools.product(["red", "green", "blue"], ["oak", "elm", "ash"], [0.1, 0.7, 0.35])
    )
    frame = pd.DataFrame(cells * 2, columns=["colour", "wood", "size"])
    frame["label"] = ["a"] * 27 + ["b"] * 27
    frame.loc[0, "size"] = 0.9  # Otherwise both classes would have the very same rows.

    def predictions(seed):
        shuffled = frame.sample(frac=1, random_state=seed)
        keys = {"engine": engine, "k": 1, "scale": scale, "duplicates": "apart"}
        return tuple(knnlab.fit(shuffled, "label", **keys).predict(frame[1:27]))

    (same,) = set(map(predictions, range(6)))
    assert set(same) == {"a", "b"}


@pytest.mark.parametrize(
    "engine", ["classic-knn", "gwo-knn", "gwo-select", "anova-select", "gwo-ensemble"]
)
def test_every_engine_lists_its_tied_voters(engine):
    rows = np.repeat([[0.0, 0], [5, 5], [9, 9]], 14, axis=0)
    model = knnlab.fit(rows, np.repeat(list("abc"), 14), engine=engine, k=3, duplicates="apart")
    assert set(range(14)) <= set(model.neighbours([[0.1, 0.1]])["neighbour"])
