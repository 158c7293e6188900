from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import blobs, read, table_file
from sklearn.datasets import make_friedman1
from sklearn.feature_selection import SequentialFeatureSelector, f_classif
from sklearn.metrics import balanced_accuracy_score, brier_score_loss, root_mean_squared_error
from sklearn.model_selection import LeaveOneGroupOut, LeaveOneOut, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

import knnlab
from knnlab.core.metrics import Metric
from knnlab.core.parallel import threads
from knnlab.core.scores import SCORES
from knnlab.core.target import Target
from knnlab.data.splits import fold_numbers, hold_out
from knnlab.engine import Training
from knnlab.optimisers.catalog import Optimiser
from knnlab.options.option import Option
from knnlab.options.values import whole
from knnlab.plugins.optimisers import optimiser_engine
from knnlab.selection.fitness import InnerKnn
from knnlab.selection.selectors import SELECTORS, search_by
from knnlab.study.engines import ENGINES
from knnlab.study.load import load_study

pytestmark = pytest.mark.usefixtures("no_figures")
NAMES = [engine.kind for engine in SELECTORS]
ONE_CELL = {"k": 5, "metric": "euclidean"}


def engine_of(name, **options):
    (engine,) = load_study({"dataset": "iris", "engines": {"engine": name, **options}}).engines
    return engine.with_settings({"iterations": 10})


def own_engine(function):
    return optimiser_engine("mine", function).with_settings({"iterations": 10, "aids": ()})


def training_of(rows, values, score="accuracy", **others):
    target = Target(values, None if values.dtype == float else int(values.max()) + 1)
    feature_of_column = np.arange(rows.shape[1])
    return Training(
        rows, target, feature_of_column, Metric("euclidean"), 9, SCORES[score], **others
    )


def records_of(engine, training):
    return engine.fit(training, [5]).records(training.rows)


@pytest.mark.parametrize("groups", [None, np.arange(80) // 4], ids=["rows", "groups"])
@pytest.mark.parametrize("inner", ["loo", 4, 0.3])
def test_the_inner_error_equals_scikit_learns(inner, groups):
    rows, labels = blobs(80, 5, classes=2)
    weights = np.array([1, 0, 0.5, 0, 0.1])
    training = training_of(rows, labels, "balanced_accuracy", groups=groups)
    ours = InnerKnn(training, 5, "uniform", inner, False).error(np.array([np.ones(5), weights]))[1]

    parts = np.arange(80) if groups is None else groups
    if inner == 4:
        parts = fold_numbers(labels, 4, True, 9, groups)
    elif inner == 0.3:
        parts = hold_out(labels, 0.3, True, 9, groups)
    peer = KNeighborsClassifier(5)
    predicted = cross_val_predict(peer, rows * weights, labels, groups=parts, cv=LeaveOneGroupOut())
    judged = parts if inner == 0.3 else slice(None)
    assert ours == pytest.approx(1 - balanced_accuracy_score(labels[judged], predicted[judged]))


@pytest.mark.parametrize("inner", ["loo", 3, 0.3])
def test_a_search_cannot_learn_who_a_subject_is(inner):
    rng, groups = np.random.default_rng(0), np.arange(400) // 4
    rows = rng.random((100, 4))[groups] + rng.normal(0, 1e-3, (400, 4))
    training, engine = training_of(rows, groups % 2), engine_of("gwo-select", inner=inner)
    assert records_of(engine, training).scalars["search_accuracy"] > 70
    assert records_of(engine, replace(training, groups=groups)).scalars["search_accuracy"] < 70


@pytest.mark.parametrize("inner", ["loo", 5, 0.6])
def test_where_groups_leave_fewer_than_k_rows_they_all_vote(inner):
    rows, groups = blobs(8, 3)[0], np.arange(8) // 4
    training = training_of(rows, np.array([0, 0, 0, 1, 0, 0, 1, 0]), groups=groups)
    assert (
        records_of(engine_of("gwo-select", inner=inner), training).scalars["search_accuracy"] == 75
    )


@pytest.mark.parametrize("name", ["pso-select", "anova-select"])
@pytest.mark.parametrize(("width", "tiebreak"), [(8, "auto"), (150, "auto"), (150, "none")])
def test_the_recorded_fitness_is_the_documented_one(name, width, tiebreak):
    rows, labels = blobs(40, width, classes=2)
    rows += np.random.default_rng(1).normal(0, width / 20, rows.shape)
    engine = engine_of(name, error_weight=0.9, tiebreak=tiebreak, weights="distance")
    fitted = engine.fit(training_of(rows, labels), [5])
    records = fitted.records(rows)
    kept = records.selection.weights > 0
    peer = KNeighborsClassifier(5, weights="distance").fit(rows[:, kept], labels)
    assert fitted.predict(-rows).shares[0] == pytest.approx(peer.predict_proba(-rows[:, kept]))
    shares = cross_val_predict(
        peer, rows[:, kept], labels, cv=LeaveOneOut(), method="predict_proba"
    )
    error = (shares.argmax(axis=1) != labels).mean()
    assert records.scalars["search_accuracy"] == pytest.approx(100 * (1 - error))
    if (width, tiebreak) == (150, "auto"):
        error += brier_score_loss(labels, shares[:, 1]) / 40
    assert records.scalars["fitness"] == pytest.approx(0.9 * error + 0.1 * kept.mean())
    if "iterations" in engine.options:
        assert records.curves["fitness"][-1] == pytest.approx(records.scalars["fitness"])


@pytest.mark.parametrize(
    ("shape", "screen", "passed"),
    [
        ((30, 120), "auto", 100),
        ((30, 100), "auto", 100),
        ((120, 120), "auto", 120),
        ((30, 120), "none", 120),
        ((30, 12), 4, 4),
        ((30, 12), 50, 12),
    ],
)
def test_the_screen_passes_the_features_that_matter(shape, screen, passed):
    rows, labels = np.random.default_rng(0).random(shape), np.arange(shape[0]) % 2
    rows[:, -1] += labels
    engine = own_engine(lambda problem: problem.fitness(np.ones(problem.features)))
    engine = engine.with_settings({"screen": screen})
    records = records_of(engine, training_of(rows, labels))
    weights = records.selection.weights
    assert (weights.sum(), weights[-1]) == (passed, 1)
    assert (f"to {passed} features by mRMR" in records.steps[0]) == (passed < shape[1])


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ({"screen": "off"}, "auto, none or a number"),
        ({"screen": 0}, "from 1"),
        ({"mutation": 2}, "from 0 to 1"),
        ({"inertia": 1}, "option of ga-select"),
    ],
)
def test_a_wrong_option_is_refused(option, message):
    with pytest.raises(knnlab.InputError, match=message):
        engine_of("ga-select", **option)


@pytest.mark.parametrize("swallowed", [(), BaseException])
def test_an_interrupted_search_gives_no_result(swallowed):
    def one_at_a_time(problem):
        problem.fitness(np.ones(9))
        pool.stopped.set()
        with suppress(swallowed):  # as NiaPy does on a thread
            for position in np.eye(9):
                problem.fitness(position)

    engine, training = own_engine(one_at_a_time), training_of(*blobs(30, 9))
    with threads(1) as pool, pytest.raises(CancelledError):
        pool.start(engine.find, training, 5).result()


def test_an_engines_options_reach_its_optimiser():
    training = training_of(*blobs(40, 20))
    engine = engine_of(
        "ga-select", crossover=0, mutation=0, aids="none"
    )  # so that children are copies
    assert records_of(engine, training).scalars["evaluations"] == 10


def test_forward_selection_takes_scikit_learns_steps():
    rows, values = make_friedman1(120, 8, random_state=0)
    groups = np.arange(120) % 4
    engine = engine_of("forward-select", patience=1, error_weight=1, aids="none")
    records = records_of(engine, training_of(rows, values, "mae", groups=groups))
    folds = list(LeaveOneGroupOut().split(rows, groups=groups))
    peer = SequentialFeatureSelector(
        KNeighborsRegressor(5), tol=1e-9, scoring="neg_mean_absolute_error", cv=folds
    )
    assert (records.selection.weights > 0).tolist() == peer.fit(rows, values).support_.tolist()


def test_a_filter_keeps_the_best_number_of_its_best_features():
    rows, labels = blobs(60, 12, classes=2, seed=4)
    rows[:, ::2] = np.random.default_rng(0).normal(0, 3, (60, 6))
    training, order = training_of(rows, labels), np.argsort(-f_classif(rows, labels)[0])
    fixed = [records_of(engine_of("anova-select", size=n), training) for n in range(1, 13)]
    for size, records in enumerate(fixed, 1):
        assert set(np.flatnonzero(records.selection.weights)) == set(order[:size])
    chosen = records_of(engine_of("anova-select"), training)
    assert chosen.scalars["fitness"] == min(records.scalars["fitness"] for records in fixed)


@pytest.mark.parametrize("name", NAMES)
def test_a_regression_does_not_depend_on_the_targets_unit(name):
    rows, values = make_friedman1(80, 8, random_state=0)
    plain, scaled = (
        records_of(engine_of(name), training_of(rows, target, "rmse"))
        for target in (values, 1e6 * values - 5e7)
    )
    assert plain.selection.weights == pytest.approx(scaled.selection.weights)
    assert plain.scalars["fitness"] == pytest.approx(scaled.scalars["fitness"])
    assert plain.selection.weights[3] > 0  # the strongest feature


def test_a_regression_prefers_any_subset_to_none():
    rows, values = np.random.default_rng(0).random((40, 2)), np.arange(40.0)
    seen = []
    engine = own_engine(lambda problem: seen.extend(problem.fitness([[0, 0], [1, 0]])))
    engine.fit(training_of(rows, values, "rmse"), [1])
    assert seen[0] > seen[1] > 1


def test_a_regressions_error_is_its_rmse_over_that_of_the_mean():
    rows, values = make_friedman1(60, 6, random_state=0)
    inner = InnerKnn(training_of(rows, values, "rmse"), 5, "uniform", "loo", False)
    predicted = cross_val_predict(KNeighborsRegressor(5), rows, values, cv=LeaveOneOut())
    rmse = root_mean_squared_error(values, predicted)
    assert inner.error(np.ones((1, 6))) == pytest.approx([rmse / values.std()])
    assert inner.scores(np.ones(6)) == pytest.approx({"search_score": rmse})


def test_wide_noise_flatters_every_search_and_fools_none():
    path = table_file("d.csv", np.random.default_rng(0).random((60, 600)), np.arange(60) % 2)
    runs = knnlab.run(
        {"dataset": path, "engines": NAMES, **ONE_CELL, "iterations": 5, "folds": 4, "repeats": 1}
    )
    means = runs.groupby("engine").mean(numeric_only=True)
    assert means["search_accuracy"].min() > 75
    assert means["accuracy"].max() < 68


def test_the_search_sheds_noise_columns():
    iris = read("iris")
    path = table_file(
        "d.csv", np.hstack([iris.rows, np.random.default_rng(0).random((150, 80))]), iris.labels
    )
    runs = knnlab.run(
        {
            "dataset": path,
            "engines": ["classic-knn", "gwo-select", "random-select"],
            "k": 5,
            "metric": "euclidean",
            "repeats": 6,
        }
    )
    means = runs.groupby("engine").mean(numeric_only=True)
    assert means.loc["gwo-select", "accuracy"] > 88 > means.loc["classic-knn", "accuracy"] + 8
    assert means.loc["gwo-select", "fitness"] < means.loc["random-select", "fitness"]
    assert means.loc[["gwo-select", "random-select"], "evaluations"].min() > 990


def test_the_search_finds_a_hidden_parity_and_reports_it():
    bits = np.random.default_rng(0).integers(2, size=(400, 11))
    path = table_file("d.csv", bits, bits[:, [1, 4, 5, 9]].sum(axis=1) % 2)
    runs = knnlab.run(
        {"dataset": path, "engines": "gwo-select", "k": 5, "metric": "euclidean", "repeats": 3},
        out="out",
    )
    assert set(runs["features"]) == {'["f1", "f4", "f5", "f9"]'}
    assert pd.read_csv("out/features.csv")["kept"].tolist() == [0, 3, 0, 0, 3, 3, 0, 0, 0, 3, 0]


def test_a_new_optimiser_is_one_function_and_one_row(monkeypatch):
    def pairs(problem, gap):
        singles = np.eye(problem.features)
        problem.fitness(singles[:-gap] + singles[gap:])

    row = Optimiser("pairs", pairs, "pairs", options={"gap": Option(whole(1, 9), 1)})
    monkeypatch.setitem(ENGINES, "pairs-select", search_by(row, "pairs-select"))
    engine = {"engine": "pairs-select", "gap": 3, "aids": "none"}
    runs = knnlab.run({"dataset": "iris", "engines": engine, "repeats": 1, **ONE_CELL})
    assert runs[["features", "evaluations"]].to_numpy().tolist() == [
        ['["sepal_length", "petal_width"]', 1]
    ]


@pytest.mark.parametrize("name", ["gwo-select", "gwo-weights"])
def test_numbered_categories_are_searched_as_their_columns_would_be(name):
    rng = np.random.default_rng(0)
    codes, numbers = rng.integers(12, size=90), rng.random((90, 4))
    labels = 1 * (codes % 2 + 1.5 * numbers[:, 3] > 1.25)
    wide = training_of(np.c_[numbers, np.eye(12)[codes]], labels)
    wide = replace(wide, feature_of_column=np.arange(16).clip(0, 4), categorical=np.arange(5) == 4)
    narrow = replace(
        wide, rows=np.c_[numbers, codes], feature_of_column=np.arange(5), coded=np.eye(5)[4]
    )
    engine = engine_of(name, screen=3)
    first, second = (engine.fit(one, [5]).predict(one.rows).shares for one in (wide, narrow))
    assert first == pytest.approx(second)
