import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import blobs, table_file
from scipy.stats import rankdata
from sklearn.datasets import make_friedman1
from sklearn.linear_model import Ridge
from sklearn.metrics import brier_score_loss
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

import knnlab
from knnlab.core.metrics import METRICS, Metric
from knnlab.core.scores import SCORES, half_brier, residuals
from knnlab.core.target import Target
from knnlab.engine import Training
from knnlab.ensemble import packs, picking
from knnlab.ensemble.members import Committee, Space, Subset
from knnlab.ensemble.views import Axes, View, fit_axes, fit_ranks
from knnlab.optimisers.catalog import OPTIMISERS
from knnlab.study.engines import ENGINES
from knnlab.study.load import load_study

pytestmark = pytest.mark.usefixtures("no_figures")
EUCLIDEAN = Metric("euclidean")


def fitted(rows, labels, k="auto", iterations=12, groups=None):
    target = Target(labels, None if labels.dtype.kind == "f" else int(labels.max()) + 1)
    score = SCORES["accuracy" if target.classes else "rmse"]
    origin = np.arange(rows.shape[1])
    training = Training(rows, target, origin, EUCLIDEAN, 0, score, groups)
    return ENGINES["gwo-ensemble"].with_settings({"iterations": iterations}).fit(training, [k])


def run(rows, labels, engines="gwo-ensemble", optimisers=None, **keys):
    dataset = {"path": table_file("data.csv", rows, labels), "label": "label"}
    study = {"k": "auto", "metric": "euclidean", "repeats": 3, "iterations": 12, **keys}
    return knnlab.run({"dataset": dataset, "engines": engines, **study}, optimisers=optimisers)


def means(runs, score="accuracy"):
    return runs.groupby("engine")[score].mean()


def weight_of_axes(committee):
    subsets = [subset for subset in committee.subsets if isinstance(subset.space.view, Axes)]
    return sum(sum(subset.member_weights.values()) for subset in subsets)


# The parts


@pytest.mark.parametrize("shape", [(60, 5), (20, 300)])
def test_the_axes_are_scikit_learns_ridge_regression(shape):
    rng = np.random.default_rng(0)
    rows, wanted = 1000 * rng.random(shape), rng.random((shape[0], 3))
    folds, columns = np.arange(shape[0]) % 4, np.arange(1, shape[1])
    axes, places = fit_axes(rows, columns, wanted, folds)
    X, Y = rows[:, columns] - rows[:, columns].mean(axis=0), wanted - wanted.mean(axis=0)
    ridge = Ridge(0.2 * X.var(axis=0).sum(), fit_intercept=False)
    held_out = cross_val_predict(ridge, X, Y, cv=PredefinedSplit(folds))
    np.testing.assert_allclose(places, held_out, atol=1e-6)
    np.testing.assert_allclose(axes.see(rows), ridge.fit(X, Y).predict(X), atol=1e-6)


def test_ranks_are_scipys_and_leave_other_columns_alone():
    rows = np.random.default_rng(0).lognormal(size=(50, 2)).round(1)
    ranks, expected = fit_ranks(rows, np.array([0])), rankdata(rows[:, 0])
    np.testing.assert_allclose(
        ranks.see(rows)[:, 0], (expected - expected.min()) / np.ptp(expected)
    )
    assert ranks.see(np.array([[-5.0, -5], [1e9, 1e9]])).tolist() == [[0, -5], [1, 1e9]]


def test_the_fitness_is_half_scikit_learns_brier_score():
    rng = np.random.default_rng(0)
    shares, labels = rng.dirichlet(np.ones(3), 40), np.arange(40) % 3
    errors = residuals(shares.argmax(axis=1)[None], shares[None], Target(labels, 3))
    each_class = [brier_score_loss(labels == i, shares[:, i]) for i in range(3)]
    assert half_brier(errors)[0] == pytest.approx(sum(each_class) / 2)


def test_each_pick_is_the_one_that_most_helps_the_mean_vote():
    errors, picked = np.random.default_rng(0).normal(0.3, size=(12, 30, 2)), []
    for _ in range(15):
        picked.append(min(range(12), key=lambda i: (errors[[*picked, i]].mean(axis=0) ** 2).sum()))
    assert picking.pick(errors, 15) == picked


def test_packs_are_dropped_only_when_they_clearly_harm():
    errors = np.random.default_rng(0).normal(size=(6, 200, 1))
    assert sorted(picking.worth_keeping(errors)) == list(range(6))
    errors[[1, 4]] /= 10
    assert sorted(picking.worth_keeping(errors)) == [1, 4]


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_the_prediction_is_the_weighted_mean_of_scikit_learns_members(task):
    rows, labels = (
        blobs(130, 6) if task == "classification" else make_friedman1(130, 6, random_state=0)
    )
    model, expected = fitted(rows[:100], labels[:100]), 0
    for space, kept, member_weights in model.committee.subsets:
        for k, weight in member_weights.items():
            kind = KNeighborsClassifier if task == "classification" else KNeighborsRegressor
            knn = kind(k, weights="distance").fit(space.rows[:, kept], labels[:100])
            answer = getattr(knn, "predict_proba", knn.predict)
            expected += weight * answer(space.view.see(rows[100:])[:, kept])
    predictions, shares = model.predict(rows[100:])
    assert len(model.committee.subsets) > 3
    np.testing.assert_allclose((predictions if shares is None else shares)[0], expected, atol=1e-9)


@pytest.fixture
def two_members():
    """One member on each column. For the query (0, 0) they name row 0 and row 1."""
    space = Space(View(), np.array([[0.0, 5], [5, 0], [9, 9]]), EUCLIDEAN)
    subsets = [Subset(space, kept, {1: 0.5}) for kept in np.eye(2, dtype=bool)]
    return Committee(subsets, Target(np.array([0, 1, 1]), 2), "distance")


@pytest.mark.parametrize("labels", [[0, 1, 1], [1, 0, 0]])
def test_equal_shares_go_to_the_first_member_whatever_the_classes_are_called(two_members, labels):
    votes = replace(two_members, target=Target(np.array(labels), 2)).predict(np.zeros((1, 2)))
    assert votes.shares.tolist() == [[[0.5, 0.5]]]
    assert votes.predictions.item() == labels[0]


def test_importance_and_neighbours_follow_the_says(two_members):
    first, second = two_members.subsets
    both = first._replace(kept=np.ones(2, bool), member_weights={3: 0.3})
    committee = replace(two_members, subsets=[both, second._replace(member_weights={1: 0.7})])
    np.testing.assert_allclose(committee.importance(np.arange(2)), [0.15, 0.85])
    assert committee.neighbours(np.array([[9.0, 1]]), 1)[0].tolist() == [1]


# What it achieves


def test_it_finds_features_that_matter_only_together():
    bits = np.random.default_rng(0).integers(2, size=(300, 12))
    labels = bits[:, :3].sum(axis=1) % 2
    accuracy = means(run(bits, labels, ["classic-knn", "gwo-ensemble"], iterations=100))
    assert accuracy["gwo-ensemble"] == 100 > accuracy["classic-knn"] + 10


def test_it_gathers_weak_signs_from_all_of_wide_data():
    rng, labels = np.random.default_rng(0), np.arange(260) % 2
    rows = rng.normal(size=(260, 1500)) + 0.3 * labels[:, None] * rng.choice([-1, 1], 1500)
    model = fitted(rows[:60], labels[:60])
    assert (model.predict(rows[60:]).predictions == labels[60:]).mean() > 0.95


def test_regression_beats_classic_knn_in_any_unit():
    rows, amounts = make_friedman1(500, 20, noise=1, random_state=0)
    engines = ["classic-knn", "gwo-ensemble"]
    r2 = means(run(rows, amounts, engines, repeats=2, iterations=50), "r2")
    assert r2["gwo-ensemble"] > r2["classic-knn"] + 0.25
    small, large = (fitted(rows[:100], unit * amounts[:100]) for unit in (2.0**-40, 2.0**40))
    np.testing.assert_allclose(
        2.0**80 * small.predict(rows[100:]).predictions, large.predict(rows[100:]).predictions
    )


@pytest.mark.parametrize("shape", [(200, 8), (60, 2000)])
def test_random_labels_stay_at_chance(shape):
    rows = np.random.default_rng(0).normal(size=shape)
    assert 35 < run(rows, np.arange(shape[0]) % 2, repeats=10)["accuracy"].mean() < 62


@pytest.mark.parametrize("width", [6, 400])
def test_a_row_is_never_judged_by_its_own_group(width):
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(60), 3)
    rows = rng.random((60, width))[groups] + rng.normal(0, 1e-4, (180, width))
    labels = rng.integers(2, size=60)[groups]

    def mean_k(model):
        return sum(
            k * weight
            for subset in model.committee.subsets
            for k, weight in subset.member_weights.items()
        )

    assert mean_k(fitted(rows, labels)) < 2
    apart = fitted(rows, labels, groups=groups)
    assert mean_k(apart) > 6
    assert weight_of_axes(apart.committee) < 0.5


def test_a_rare_class_is_called_when_the_score_asks_for_it():
    labels = (np.arange(800) < 80).astype(int)
    rows = np.random.default_rng(0).normal(size=(800, 3)) + 0.7 * labels[:, None]
    plain, balanced = (run(rows, labels, score=s) for s in ("accuracy", "balanced_accuracy"))
    assert balanced["balanced_accuracy"].mean() > plain["balanced_accuracy"].mean() + 5
    assert plain["accuracy"].mean() > balanced["accuracy"].mean()


def test_the_search_sees_no_more_rows_as_the_data_grows(monkeypatch):
    sizes, inner_knn = [], packs.InnerKnn

    def counting(training, *others, **options):
        sizes.append(len(training.rows))
        return inner_knn(training, *others, **options)

    monkeypatch.setattr(packs, "InnerKnn", counting)
    fitted(*blobs(12_000, 2), k=1, iterations=2)
    assert sizes == [1000, 1000]


# As an engine


def test_every_metric_works_with_categories_gaps_and_folds():
    rng = np.random.default_rng(0)
    town, colour = rng.integers(40, size=240), rng.choice(["red", "blue"], 240)
    size = np.where(rng.random(240) < 0.1, np.nan, rng.random(240).round(1))
    frame = pd.DataFrame({"town": town, "colour": colour, "size": size, "label": town % 2})
    frame.loc[:9, "label"] = 1 - frame["label"]
    dataset = {"data": frame, "label": "label", "categorical": "town"}
    study = {"engines": "gwo-ensemble", "iterations": 6, "k": "auto", "folds": 3, "repeats": 1}
    runs = knnlab.run({"dataset": dataset, "metric": list(METRICS), **study})
    assert runs.groupby("metric")["accuracy"].mean().min() > 80


@pytest.mark.parametrize("score", SCORES.values(), ids=SCORES)
def test_every_score_works(score):
    rows, labels = blobs(60, 3, classes=2)
    labels = labels if score.task == "classification" else rows.sum(axis=1)
    runs = run(rows, labels, score=score.name, repeats=1, iterations=2)
    assert runs[score.name].notna().all()


@pytest.mark.parametrize("labels", [[0, 1], [0, 1, 1], [0.5, 1.5], [2.0, 2.0, 2.0]])
@pytest.mark.parametrize("spread", [0, 1])
def test_the_smallest_and_flattest_data(labels, spread):
    rows = spread * np.arange(len(labels), dtype=float)[:, None]
    model = fitted(rows, np.array(labels), groups=np.zeros(len(labels), int))
    predictions = model.predict(rows).predictions
    assert ((min(labels) - 1e-9 <= predictions) & (predictions <= max(labels) + 1e-9)).all()
    assert model.records(rows).selection.weights.tolist() == [1]


def test_a_given_k_is_every_members():
    subsets = fitted(*blobs(80, 5), k=7).committee.subsets
    assert {k for subset in subsets for k in subset.member_weights} == {7}


def test_a_cell_depends_on_neither_threads_nor_other_cells():
    study = {"dataset": "wine", "engines": "gwo-ensemble", "iterations": 12, "repeats": 2}
    alone = knnlab.run({**study, "k": 3, "metric": "manhattan"}, jobs=1)
    among = knnlab.run({**study, "k": [1, 3]}, jobs=3).query("k == 3 and metric == 'manhattan'")
    pd.testing.assert_frame_equal(alone, among.reset_index(drop=True))


@pytest.mark.parametrize("name", OPTIMISERS)
def test_every_optimiser_keeps_to_the_budget(name):
    engine = {"engine": "gwo-ensemble", "optimiser": name}
    runs = run(*blobs(60, 30), [engine], repeats=1, iterations=7)
    assert 40 < runs["evaluations"].item() <= 70


def test_the_users_optimiser_gets_each_packs_share_of_the_budget():
    budgets = []

    def mine(problem):
        budgets.append(problem.budget)
        problem.fitness(np.ones(problem.features))

    engine = {"engine": "gwo-ensemble", "optimiser": "mine", "packs": 3}
    run(*blobs(60, 4), [engine], {"mine": mine}, repeats=1, iterations=11, aids="none")
    assert sorted(budgets) == [30, 40, 40, 110]  # the last is the engine that it makes by itself


def test_another_optimiser_reuses_no_stored_result():
    def evaluations(optimiser):
        engine = {"engine": "gwo-ensemble", "optimiser": "mine"}
        study = {"dataset": "iris", "engines": [engine], "k": 3, "metric": "cosine", "repeats": 1}
        runs = knnlab.run(study | {"aids": "none"}, optimisers={"mine": optimiser}, out="out")
        return runs.query("engine == 'gwo-ensemble'")["evaluations"].item()

    assert evaluations(lambda problem: problem.fitness(np.ones(4))) == 6
    assert evaluations(lambda problem: problem.fitness(np.eye(4))) == 24


def test_an_optimisers_options_reach_it_and_the_resolved_config():
    engines = [
        {"engine": "gwo-ensemble", "name": "fresh"},
        {"engine": "gwo-ensemble", "name": "s", "optimiser": {"name": "gwo", "form": "sigmoid"}},
    ]
    runs = run(*blobs(40, 9), engines, repeats=1, iterations=60, aids="none")
    assert runs["evaluations"].nunique() == 2
    study = load_study({"dataset": "iris", "engines": engines})
    again = load_study(study.resolved())
    assert again.resolved() == study.resolved()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"optimiser": "psso"}, "optimiser: 'psso' is not known. Did you mean 'pso'"),
        ({"optimiser": {"c1": 1}}, "'name' is missing"),
        ({"optimiser": {"name": "gwo", "c1": 1}}, "unknown option of gwo 'c1'"),
        ({"packs": 0}, "packs: '0' is not allowed"),
        ({"wolves": 10_000, "iterations": 10_000}, "gwo-ensemble would score 100,000,000"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(knnlab.InputError, match=message):
        load_study({"dataset": "iris", "engines": [{"engine": "gwo-ensemble", **options}]})


def test_a_model_pickles_and_shows_its_features_and_neighbours():
    rows = np.random.default_rng(0).random((200, 5))
    frame = pd.DataFrame(rows, columns=list("abcde"))
    labels = (frame["b"] > 0.5) ^ (frame["d"] > 0.5)
    model = knnlab.fit(frame, label=labels, engine="gwo-ensemble", scale="none", iterations=18)
    model, new = pickle.loads(pickle.dumps(model)), frame[:20] + 0.001
    weights = pd.Series(model.feature_weights)
    assert set(weights[weights > 0.5].index) == {"b", "d"}
    np.testing.assert_allclose(model.predict_proba(new).sum(axis=1), 1)

    near = model.neighbours(new)
    distances = np.linalg.norm(new.to_numpy()[near["row"]] - rows[near["neighbour"]], axis=1)
    np.testing.assert_allclose(near["distance"], distances)
    assert near.query("rank == 1")["neighbour"].tolist() == list(range(20))
    assert (near["label"] == model.predict(new)[near["row"]]).mean() > 0.8


def test_the_bundled_config_reports_the_importances(tmp_path):
    study = {**load_study("ensemble").resolved(), "dataset": "wine", "repeats": 2}
    knnlab.run(study, out="out")
    features = pd.read_csv("out/features.csv").query("engine == 'gwo-ensemble'")
    assert features["mean_weight"].between(0, 1).all() and features["mean_weight"].nunique() > 10
    assert (
        "spent 100 iterations of 10 candidates on 6 searches by random search"
        in (tmp_path / "out/report.md").read_text()
    )
