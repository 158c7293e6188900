import json

import numpy as np
import pandas as pd
import pytest
from helpers import blobs, cli, table_file
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

import knnlab
from knnlab.core import scores
from knnlab.core.records import Records
from knnlab.core.target import Target
from knnlab.runner.work import jackknife, make_outcome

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
    undefined = {"zero_division": np.nan}

    def rate(score, flip=False):
        pairs = (((truth == c) ^ flip, (predicted == c) ^ flip) for c in focus)
        return mean_defined(100 * score(*pair, **undefined) for pair in pairs)

    areas = (
        metrics.roc_auc_score(truth == c, shares[:, c])
        for c in focus
        if 0 < (truth == c).sum() < len(truth)
    )
    varied = len(set(truth)) > 1 and len(set(predicted)) > 1
    agreed_by_force = len({*truth, *predicted}) == 1
    return {
        "accuracy": 100 * metrics.accuracy_score(truth, predicted),
        "balanced_accuracy": 100 * metrics.balanced_accuracy_score(truth, predicted),
        "macro_f1": 100 * metrics.f1_score(truth, predicted, average="macro"),
        "mcc": metrics.matthews_corrcoef(truth, predicted) if varied else None,
        "kappa": None if agreed_by_force else metrics.cohen_kappa_score(truth, predicted),
        "auc": mean_defined(areas),
        "sensitivity": rate(metrics.recall_score),
        "specificity": rate(metrics.recall_score, flip=True),
        "precision": rate(metrics.precision_score),
    }


@given(seeds, st.integers(1, 25), st.integers(2, 4), st.sampled_from([None, 0, 1]))
def test_scores_equal_scikit_learns_and_are_empty_if_undefined(seed, count, classes, positive):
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


def test_a_rare_class_makes_k_auto_go_by_balanced_accuracy():
    keys = {"dataset": rare_class(), "engines": "classic-knn", "k": "auto", "metric": "euclidean"}
    default, balanced, plain = (
        knnlab.run({**keys, "score": score}) for score in (None, "balanced_accuracy", "accuracy")
    )
    pd.testing.assert_frame_equal(default, balanced)
    assert default["chosen_k"].mean() < plain["chosen_k"].mean()
    assert default["balanced_accuracy"].mean() > plain["balanced_accuracy"].mean()


def test_precision_is_empty_where_nothing_is_called_positive():
    cli("sweep-k", rare_class(), "--k", 301, "--metric", "euclidean", "--out", "out")
    runs = pd.read_csv("out/runs.csv")
    assert runs[["precision", "mcc"]].isna().all(axis=None)
    assert runs[["sensitivity", "specificity", "kappa"]].mean().tolist() == [0, 100, 0]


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
