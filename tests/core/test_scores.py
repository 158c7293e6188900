import json
from functools import partial

import numpy as np
import pandas as pd
import pytest
from helpers import blobs, cli, table_file
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

import knnlab
from knnlab.core import scores
from knnlab.core.records import Records
from knnlab.core.target import Target
from knnlab.runner.plan import make_plan
from knnlab.runner.work import jackknife, make_outcome
from knnlab.study.load import load_study

pytestmark = [
    pytest.mark.filterwarnings("ignore::UserWarning", "error::RuntimeWarning:knnlab"),
    pytest.mark.usefixtures("no_figures"),
]
seeds = st.integers(0, 2**32)


def mean_defined(values):
    values = [value for value in values if not np.isnan(value)]
    return np.mean(values) if values else None


def by_scikit_learn(truth, predicted, shares, positive):
    focus = np.union1d(truth, predicted) if positive is None else [positive]
    tested = [c for c in focus if c in truth]

    def rate(score, flip=False):
        pairs = (((truth == c) ^ flip, (predicted == c) ^ flip) for c in focus)
        return mean_defined(100 * score(*pair, zero_division=np.nan) for pair in pairs)

    def of_shares(score, classes):
        return mean_defined(score(truth == c, shares[:, c]) for c in classes)

    every = range(shares.shape[1])
    each_brier = [metrics.brier_score_loss(truth == c, shares[:, c], pos_label=True) for c in every]
    return {
        "accuracy": 100 * metrics.accuracy_score(truth, predicted),
        "balanced_accuracy": 100 * metrics.balanced_accuracy_score(truth, predicted),
        "macro_f1": 100 * metrics.f1_score(truth, predicted, average="macro"),
        "mcc": metrics.matthews_corrcoef(truth, predicted),
        "kappa": np.nan_to_num(metrics.cohen_kappa_score(truth, predicted)),
        "auc": of_shares(metrics.roc_auc_score, tested if len(set(truth)) > 1 else []),
        "sensitivity": rate(metrics.recall_score),
        "specificity": rate(metrics.recall_score, flip=True),
        "precision": 100
        * metrics.precision_score(truth, predicted, labels=focus, average="macro", zero_division=0),
        "average_precision": of_shares(metrics.average_precision_score, tested),
        "brier": each_brier[1] if len(every) == 2 else sum(each_brier),
        "log_loss": metrics.log_loss(truth, shares, labels=every),
    }


@given(seeds, st.integers(1, 25), st.integers(2, 4), st.sampled_from([None, 0, 1]))
def test_scores_equal_scikit_learns_and_are_empty_only_for_want_of_test_rows(
    seed, count, classes, positive
):
    rng = np.random.default_rng(seed)
    truth, *predictions = rng.integers(classes, size=(3, count))
    shares = rng.multinomial(3, [1 / 5] * 5, (2, count)) / 3  # with many ties
    tested = scores.Tested(np.array(predictions), shares, Target(truth, 5), positive)
    ours = {name: values[1] for name, values in scores.all_scores(tested).items()}
    expected = by_scikit_learn(truth, predictions[1], shares[1], positive)
    assert ours == pytest.approx(expected, abs=1e-6)
    cells, counts = make_outcome([1, 2], {}, tested, Records(), False).confusion[1]
    confusion = metrics.confusion_matrix(truth, predictions[1], labels=range(5))
    assert np.array_equal(np.bincount(cells, counts, 25), confusion.ravel())


@given(seeds, st.integers(2, 25), st.sampled_from([1e-9, 1, 1e9]))
def test_regression_scores_equal_scikit_learns_and_their_loss_has_no_unit(seed, count, unit):
    truth, predicted = np.random.default_rng(seed).normal(size=(2, count))
    plain = scores.Tested(predicted[None], None, Target(truth, None))
    tested = scores.Tested(unit * predicted[None], None, Target(unit * truth, None))
    ours = {name: value for name, (value,) in scores.all_scores(tested).items()}
    assert ours == pytest.approx(
        {
            "rmse": unit * metrics.root_mean_squared_error(truth, predicted),
            "mae": unit * metrics.mean_absolute_error(truth, predicted),
            "r2": metrics.r2_score(truth, predicted),
        }
    )
    for name in ours:
        assert scores.SCORES[name].loss(tested) == pytest.approx(scores.SCORES[name].loss(plain))


def test_the_jackknife_of_few_rows_leaves_out_each_in_turn():
    tested = scores.Tested(np.array([[0, 1, 1, 1, 1]]), None, Target(np.array([0, 0, 0, 1, 1]), 2))
    (text,) = jackknife(tested, scores.SCORES["accuracy"], None)
    assert sorted(json.loads(text)) == [50, 50, 50, 75, 75]
    (text,) = jackknife(tested, scores.SCORES["accuracy"], np.array([0, 1, 1, 0, 0]))
    assert sorted(json.loads(text)) == [0, 100]


def rare_class(count=1000):
    rng = np.random.default_rng(0)
    labels = rng.permutation(count) < count * 0.04
    rows = rng.normal(size=(count, 2)) + 1.2 * labels[:, None]
    return table_file("rare.csv", rows, np.where(labels, "ill", "well"))


@settings(max_examples=12)
@given(seeds, st.integers(2, 30), st.integers(2, 3), st.booleans())
def test_a_cross_validation_is_scored_on_its_pooled_predictions(seed, folds, classes, grouped):
    rows, labels = blobs(60, 3, classes, seed)
    frame = pd.DataFrame(rows).add_prefix("f").assign(who=np.arange(60) // 2)
    dataset = {"data": frame, "label": labels, "group" if grouped else "drop": "who"}
    keys = {"dataset": dataset, "engines": "classic-knn", "k": 4, "metric": "euclidean"}
    keys |= {"weights": "distance", "scale": "none", "score": "auc", "decision": "majority"}
    keys |= {"folds": folds, "repeats": 2}
    runs, plan = knnlab.run(keys), make_plan(load_study(keys), 1)
    (data,), peer = plan.datasets, KNeighborsClassifier(4, weights="distance")
    for repeat, own in runs.groupby("repeat"):
        held = plan.study.protocol.tested_rows(data, repeat)
        splits = [(np.setdiff1d(range(60), fold), fold) for fold in held]
        shares = cross_val_predict(peer, rows, data.labels, cv=splits, method="predict_proba")
        of_rows = partial(by_scikit_learn, positive=data.positive)
        for name, value in of_rows(data.labels, shares.argmax(axis=1), shares).items():
            assert own[name].tolist() == pytest.approx([value] * folds, abs=1e-5)
        rest = splits[0][0]
        without = of_rows(data.labels[rest], shares[rest].argmax(axis=1), shares[rest])["auc"]
        assert own["without_fold"].iloc[0] == pytest.approx(without, abs=1e-6)


@pytest.mark.parametrize("folds", [20, 130])
def test_small_folds_give_the_regression_scores_of_all_rows(folds):
    rows = blobs(130, 2)[0]
    values = rows @ [2, 1] + np.random.default_rng(1).normal(size=130)
    keys = {"dataset": {"data": rows, "label": values}, "engines": "classic-knn", "k": 3}
    keys |= {"metric": "euclidean", "scale": "none", "folds": folds, "repeats": 1}
    runs, plan = knnlab.run(keys, out="out"), make_plan(load_study(keys), 1)
    held = plan.study.protocol.tested_rows(plan.datasets[0], 1)
    splits = [(np.setdiff1d(range(130), fold), fold) for fold in held]
    predicted = cross_val_predict(KNeighborsRegressor(3), rows, values, cv=splits)
    rmse = metrics.root_mean_squared_error(values, predicted)
    assert runs["rmse"].mean() == pytest.approx(rmse)
    assert runs["r2"].mean() == pytest.approx(metrics.r2_score(values, predicted))
    assert pd.read_csv("out/tables/side-by-side-1.csv").iloc[0, 1] == pytest.approx(rmse, abs=1e-3)


def test_a_model_that_calls_nothing_positive_scores_as_a_guess_does():
    cli("sweep-k", rare_class(), "--k", 301, "--decision", "majority", "--out", "out")
    runs = pd.read_csv("out/runs.csv")
    assert (runs[["precision", "mcc", "kappa", "sensitivity"]] == 0).all(axis=None)
    assert (runs["specificity"] == 100).all()


def test_positive_swaps_sensitivity_and_specificity():
    path = table_file("d.csv", *blobs(90, 2, classes=2))
    one, other = (
        knnlab.run({"dataset": {"path": path, "positive": name}, "engines": "classic-knn"})
        for name in "01"
    )
    assert one["sensitivity"].equals(other["specificity"].rename("sensitivity"))
    assert not one["sensitivity"].equals(other["sensitivity"])


def test_a_score_of_the_other_task_is_refused():
    assert "Allowed: accuracy," in cli("sweep-k", "--score", "rmse", status=2).stderr
