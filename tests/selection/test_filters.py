from dataclasses import replace

import numpy as np
import pytest
from helpers import blobs
from sklearn.feature_selection import f_classif, f_regression

from knnlab.core.metrics import Metric
from knnlab.core.scores import SCORES
from knnlab.core.target import Target
from knnlab.engine import Training
from knnlab.selection.filters import anova, best_first, relieff
from knnlab.selection.ranking import by_anova, by_mrmr, by_relieff, narrowed


def training_of(rows, target, feature_of_column):
    return Training(rows, target, feature_of_column, Metric("euclidean"), 0, SCORES["accuracy"])


def unit_range(values):
    return (values - values.min(axis=0)) / np.ptp(values, axis=0)


def nearest(rows, row, among, count):
    return sorted(among, key=lambda other: abs(rows[row] - rows[other]).sum())[:count]


def plain_relieff(rows, labels, count, groups):
    rows, merits = unit_range(rows), np.zeros(rows.shape[1])
    for row, own in enumerate(labels):
        for label in set(labels):
            among = np.flatnonzero((labels == label) & (groups != groups[row]))
            if not len(among):
                continue
            gap = abs(rows[nearest(rows, row, among, count)] - rows[row]).mean(axis=0)
            if label == own:
                merits -= gap
            else:
                merits += gap * np.mean(labels == label) / (1 - np.mean(labels == own))
    return merits / len(rows)


def plain_rrelieff(rows, values, count):
    rows, values = unit_range(rows), unit_range(values)
    target_differs = feature_differs = both_differ = 0
    for row in range(len(rows)):
        for other in nearest(rows, row, set(range(len(rows))) - {row}, count):
            apart, gap = abs(values[row] - values[other]), abs(rows[row] - rows[other])
            target_differs += apart / count
            feature_differs += gap / count
            both_differ += apart * gap / count
    rest = (feature_differs - both_differ) / (len(rows) - target_differs)
    return both_differ / target_differs - rest


def test_anova_gives_scikit_learns_f():
    rows, labels = blobs(70, 30, classes=4)
    share = anova(rows * 1e-200 + 3e-200, Target(labels, 5))  # one class has no rows
    assert share / 3 / ((1 - share) / 66) == pytest.approx(f_classif(rows, labels)[0])
    values = rows[:, 3] - rows[:, 4] ** 2
    share = anova(rows, Target(1e9 * values, None))
    assert share / ((1 - share) / 68) == pytest.approx(f_regression(rows, values)[0])


@pytest.mark.parametrize("group_size", [1, 4])
def test_relieff_equals_a_plain_version(group_size):
    rows, labels = blobs(60, 30, classes=3)
    labels[:3] = 3, 3, 4  # classes with fewer rows than are looked for
    groups = np.arange(60) // group_size
    ours = relieff(rows, Target(labels, 5), 5, groups=groups if group_size > 1 else None)
    assert ours == pytest.approx(plain_relieff(rows, labels, 5, groups))
    training = training_of(rows, Target(labels, 5), np.arange(30))
    assert (by_relieff(replace(training, groups=groups), 5, 60) == np.argsort(-ours)).all()


def test_relieff_for_numbers_equals_a_plain_version():
    rows = np.random.default_rng(0).random((60, 6))
    values = 1000 * np.sin(6 * rows[:, 0] * rows[:, 1])
    assert relieff(rows, Target(values, None), 7) == pytest.approx(plain_rrelieff(rows, values, 7))


def test_relieff_on_a_sample_sees_features_that_matter_only_together():
    rows = np.random.default_rng(0).random((600, 12))
    labels = (rows[:, 2] > 0.5) ^ (rows[:, 7] > 0.5)
    assert set(best_first(relieff(rows, Target(1 * labels, 2), samples=100))[:2]) == {2, 7}


def test_mrmr_equals_a_plain_version_and_passes_over_copies():
    rows, labels = blobs(50, 30)
    relevance = np.sqrt(anova(rows, Target(labels, 3)))
    rows = np.c_[rows, -rows[:, relevance.argmax()]]
    relevance = np.append(relevance, relevance.max())
    overlap, picked = abs(np.corrcoef(rows.T)), [relevance.argmax()]
    while len(picked) < 12:
        left = set(range(31)) - set(picked)
        picked.append(max(left, key=lambda f: relevance[f] - overlap[f, picked].mean()))
    assert by_mrmr(training_of(rows, Target(labels, 3), np.arange(31)), 12).tolist() == picked
    assert picked[1] != 30


RANKINGS = {
    "anova": by_anova,
    "mrmr": lambda training: by_mrmr(training, 4),
    "relieff": lambda training: by_relieff(training, 10, 1000),
}


@pytest.fixture
def mixed():
    """Features: a constant, noise, a category that all but gives the class, and a weak number."""
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=200)
    category = np.where(labels, 2, rng.integers(2, size=200))
    weak = labels + rng.normal(size=200)
    rows = np.c_[np.ones(200), rng.random(200), np.eye(3)[category], weak]
    feature_of_column = np.array([0, 1, 2, 2, 2, 3])
    return training_of(rows, Target(labels, 2), feature_of_column)


@pytest.mark.parametrize("name", RANKINGS)
def test_a_category_ranks_as_one_feature_whatever_the_classes_are_called(name, mixed):
    ranking = RANKINGS[name](mixed).tolist()
    assert ranking[0] == 2
    assert ranking.index(3) < ranking.index(0)
    assert sorted(ranking) == [0, 1, 2, 3]
    renamed = replace(mixed, target=Target(1 - mixed.target.values, 2))
    assert RANKINGS[name](renamed).tolist() == ranking


def test_a_screen_keeps_a_category_whole(mixed):
    screened = narrowed(mixed, np.array([1, 2]))
    assert screened.feature_of_column.tolist() == [0, 1, 1, 1]
    assert (screened.rows == mixed.rows[:, 1:5]).all()


@pytest.mark.parametrize("name", RANKINGS)
def test_category_numbers_are_no_amounts(name, mixed):
    numbers = mixed.rows[:, 2:5] @ [0, 2, 1]  # the telling category lies between the others
    rows = np.c_[mixed.rows[:, :2], numbers, mixed.rows[:, 5]]
    numbered = replace(
        mixed, rows=rows, feature_of_column=np.arange(4), categorical=np.arange(4) == 2
    )
    assert RANKINGS[name](numbered).tolist() == RANKINGS[name](mixed).tolist()
