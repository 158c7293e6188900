"""Shares are probabilities, and one step turns every engine's into a class."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import balanced_accuracy_score, brier_score_loss
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

import knnlab
from knnlab.core.target import Votes
from knnlab.decision import weighed
from knnlab.knn.engine import auto_ks


def patients(count, width=6, seed=0, base=-2.8):
    """Rows, their events and their true risk, which two columns decide."""
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(count, width))
    risk = 1 / (1 + np.exp(-(base + 1.2 * rows[:, 0] - 0.8 * rows[:, 1])))
    return rows, 1 * (rng.random(count) < risk), risk


@pytest.mark.parametrize("engine", ["classic-knn", "gwo-knn", "gwo-select", "gwo-ensemble"])
@pytest.mark.parametrize("width", [4, 25])
def test_default_shares_are_honest_and_rare_events_are_still_called(engine, width):
    rows, events, _ = patients(700, width)
    new, happened, _ = patients(600, width, seed=1)
    model = knnlab.fit(
        rows, events, engine=engine, **{} if engine == "classic-knn" else {"iterations": 10}
    )
    risk = model.predict_proba(new)[1]
    assert brier_score_loss(happened, risk) < brier_score_loss(happened, [events.mean()] * 600)
    assert risk.mean() == pytest.approx(events.mean(), abs=0.02)
    assert balanced_accuracy_score(happened, model.predict(new)) > 0.62


@pytest.mark.parametrize("engine", ["classic-knn", "gwo-ensemble"])
def test_neither_the_score_nor_the_decision_moves_a_share(engine):
    rows, events, _ = patients(400, 25)
    new, *_ = patients(200, 25, seed=1)
    default, *plain = (
        knnlab.fit(rows, events, engine=engine, **keys)
        for keys in [{}, {"decision": "majority"}, {"score": "accuracy"}]
    )
    for model in plain:
        assert model.predict_proba(new).equals(default.predict_proba(new))
        assert model.predict(new).sum() < default.predict(new).sum()
        assert (model.predict(new) == model.predict_proba(new).idxmax(axis=1)).all()


@pytest.mark.parametrize("keys", [{"decision": "majority"}, {"score": "accuracy"}])
@pytest.mark.parametrize("k", [5, "auto"])
def test_classic_knn_stays_the_textbook_vote(keys, k):
    rows, events, _ = patients(400, 20, base=-1.2)
    new, *_ = patients(300, 20, seed=1)
    model = knnlab.fit(rows, events, k=k, scale="none", weights="distance", **keys)
    peer = KNeighborsClassifier(model.k, weights="distance").fit(rows, events)
    assert model.predict(new).tolist() == peer.predict(new).tolist()


def test_k_auto_goes_by_the_brier_score_over_a_range_that_grows():
    rows, events, _ = patients(500, 3)
    nearest = KNeighborsClassifier().fit(rows, events).kneighbors(None, 100)[1]
    errors = {
        k: brier_score_loss(events, events[nearest[:, :k]].mean(axis=1)) for k in auto_ks(500)
    }
    assert knnlab.fit(rows, events, scale="none").k == min(errors, key=errors.get)
    assert [auto_ks(count)[-1] for count in (60, 500, 10_000)] == [25, 61, 290]


@pytest.mark.parametrize("score", [None, "macro_f1", "mcc"])
def test_plain_and_class_weighted_models_come_out_alike(score):
    rows, events, _ = patients(1500)
    own = {
        "plain": LogisticRegression(),
        "weighted": LogisticRegression(class_weight="balanced"),
        "margins": RidgeClassifier(),
    }
    keys = {"dataset": {"data": rows, "label": events}, "engines": list(own), "score": score}

    def means(decision):
        runs = knnlab.run(keys | {"decision": decision}, classifiers=own)
        points = 100 if score == "mcc" else 1
        return points * runs.groupby("engine")[runs["score"][0]].mean()

    decided, raw = means("auto"), means("majority")
    assert abs(decided["plain"] - decided["weighted"]) < (3 if score == "mcc" else 1.5)
    assert np.ptp(decided) < 4
    assert np.ptp(raw) > 10
    assert decided.min() > raw.max() - 3


def test_the_decision_is_fitted_to_rows_that_the_model_has_not_seen():
    """On its own training rows 1-NN is never wrong, and would seem to need no weights."""
    seen = []

    class Watched(KNeighborsClassifier):
        def predict_proba(self, X):
            seen.append(self.kneighbors(X, 1)[0].min())
            return super().predict_proba(X)

    rows, events, _ = patients(200)
    knnlab.fit(rows, events, classifiers={"watched": Watched(1)})
    assert len(seen) >= 3
    assert min(seen) > 0


def test_a_class_of_one_row_or_a_model_without_probabilities_is_no_failure():
    rows = np.random.default_rng(0).normal(size=(40, 2))
    model = knnlab.fit(rows, np.arange(40) == 0, classifiers={"svm": SVC()})
    assert len(model.predict(rows)) == 40
    assert model.predict_proba(rows).isna().all(axis=None)


def test_weights_on_a_case_worked_on_paper():
    shares = np.array([[[0.8, 0.2], [0.95, 0.05], [0.9, 0.1], [0.9, 0.1]]])
    votes = weighed(Votes(np.array([[0, 0, 0, 1]]), shares), np.array([1.0, 9]))
    assert votes.predictions.tolist() == [[1, 0, 0, 1]]  # The last two tie.


def test_test_rows_have_no_part_in_the_decision():
    rows, events, _ = patients(300)
    frame = pd.DataFrame(rows).add_prefix("f").assign(label=events)
    keys = {"engines": "classic-knn", "k": "auto", "metric": "euclidean", "repeats": 1}
    tests = frame[200:], frame[200:].assign(label=1 - events[200:])
    right, flipped = (
        knnlab.run({**keys, "dataset": {"data": frame[:200], "test": {"data": test}}})
        for test in tests
    )
    assert right["correct"][0] + flipped["correct"][0] == 100
