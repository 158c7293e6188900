"""Users' own scikit-learn models as engines, and what keys their stored results."""

import importlib
import json
import os
import subprocess
import sys
import warnings
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import blobs, cli, table_file, write
from sklearn.calibration import CalibratedClassifierCV
from sklearn.decomposition import PCA
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier, StackingClassifier, VotingClassifier
from sklearn.feature_selection import RFE, RFECV, SelectKBest, SequentialFeatureSelector
from sklearn.linear_model import LinearRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, TunedThresholdClassifierCV
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import knnlab
from knnlab.core.fingerprint import fingerprint
from knnlab.estimators import GWOFeatureSelector

pytestmark = pytest.mark.usefixtures("no_figures")


@pytest.fixture(autouse=True)
def own_modules(tmp_path, monkeypatch):
    """Modules can be imported from the test's folder, and are forgotten afterwards."""
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.syspath_prepend(tmp_path)
    yield
    for name in "own", "helper", "mine", "folder", "folder.helper":
        sys.modules.pop(name, None)


def reused():
    return json.loads(Path("out/manifest.json").read_text())["timings"]["tasks_reused"]


def test_a_scikit_learn_classifier_sees_the_same_splits():
    keys = {
        "dataset": table_file("d.csv", *blobs(120, 3, classes=2)),
        "engines": "classic-knn",
        "k": 5,
        "metric": "euclidean",
    }
    runs = (
        knnlab.run(keys, classifiers={"peer": KNeighborsClassifier(5)})
        .groupby("engine")["correct"]
        .agg(list)
    )
    assert runs["peer"] == runs["classic-knn"]


def test_a_classifier_is_seeded_and_its_parameters_key_its_results():
    keys = {"dataset": "wine", "engines": "mine", "k": 1, "metric": "euclidean", "repeats": 3}
    forests = [knnlab.run(keys, classifiers={"mine": RandomForestClassifier(1)}) for _ in range(2)]
    pd.testing.assert_frame_equal(*forests)
    for wine, share in (1, 12), (2, 14):  # the labels are the file's own, in every split
        constant = {"mine": DummyClassifier(strategy="constant", constant=wine)}
        assert set(knnlab.run(keys, classifiers=constant, out="out")["correct"]) == {share}


@pytest.mark.parametrize(
    ("model", "words"),
    [(PCA(), "not a classifier"), (LinearRegression(), "classification"), (3, "no scikit-learn")],
)
def test_what_cannot_classify_is_refused_before_any_work(model, words):
    with pytest.raises(knnlab.InputError, match=words):
        knnlab.run({"dataset": "iris"}, classifiers={"mine": model})


def test_a_classifier_has_no_k_or_metric_and_its_probabilities_are_its_shares():
    keys = {"dataset": table_file("d.csv", *blobs(120, 3, classes=2)), "engines": "classic-knn"}
    own = {"peer": KNeighborsClassifier(5), "ridge": RidgeClassifier()}
    runs = dict(list(knnlab.run(keys, classifiers=own).groupby("engine")))
    assert len(runs["peer"]) == 5
    assert runs["peer"][["k", "metric"]].isna().all(axis=None)
    ours = runs["classic-knn"].query("k == 5 and metric == 'euclidean'")
    assert runs["peer"]["auc"].tolist() == pytest.approx(ours["auc"].tolist())
    assert runs["ridge"]["auc"].isna().all()


def test_a_regressor_sees_the_same_splits_and_resumes():
    rows = blobs(80, 3)[0]
    keys = {
        "dataset": table_file("d.csv", rows, rows.sum(axis=1) ** 2),
        "engines": "classic-knn",
        "k": 3,
        "metric": "euclidean",
    }
    for _ in range(2):
        runs = knnlab.run(keys, classifiers={"peer": KNeighborsRegressor(3)}, out="out")
    errors = runs.groupby("engine")["rmse"].agg(list)
    assert errors["peer"] == pytest.approx(errors["classic-knn"])
    assert reused() == 10
    with pytest.raises(knnlab.InputError, match="regression"):
        knnlab.run(keys, classifiers={"peer": KNeighborsClassifier()})


KNN, BEST = KNeighborsClassifier(), SelectKBest(k=2)


@pytest.mark.parametrize(
    ("model", "is_recorded"),
    [
        (make_pipeline(BEST, KNN), True),
        (make_pipeline(StandardScaler(), "passthrough", SelectKBest(k=4), BEST, PCA(), KNN), True),
        (GridSearchCV(make_pipeline(BEST, KNN), {"selectkbest__k": [2]}, cv=2), True),
        (RFE(RidgeClassifier(), n_features_to_select=2), True),
        (make_pipeline(PCA(), BEST, KNN), False),
        (make_pipeline(StandardScaler(), KNN), False),
    ],
)
def test_a_selector_inside_a_classifier_has_its_features_recorded(model, is_recorded):
    rng, labels = np.random.default_rng(0), np.arange(90) % 2
    frame = pd.DataFrame({"colour": rng.choice(["red", "green", "blue"], 90)})
    for name, gap in ("noise", 0), ("good", 3), ("hum", 0), ("fine", 3):
        frame[name] = rng.normal(gap * labels)
    frame.assign(label=labels).to_csv("d.csv", index=False)
    runs = knnlab.run({"dataset": "d.csv", "engines": "mine"}, classifiers={"mine": model})
    if is_recorded:
        assert set(runs["features"]) == {'["good", "fine"]'}
    else:
        assert "features" not in runs


class NeedsGroups(DummyClassifier):
    def fit(self, X, y, groups):
        assert (pd.Series(X[:, 0]).groupby(groups).nunique() == 1).all()
        return super().fit(X, y)


def in_a_pipeline(selector):
    is_old = version("scikit-learn").startswith("1.6")
    skip = pytest.mark.skipif(
        is_old, reason="Its pipelines route nothing to a selector's splitter."
    )
    return pytest.param(make_pipeline(selector, KNN), marks=skip)


@pytest.mark.parametrize(
    "model",
    [
        KNN,
        NeedsGroups(),
        make_pipeline(StandardScaler(), NeedsGroups()),
        GridSearchCV(KNN, {}, cv=GroupKFold(2)),
        GridSearchCV(make_pipeline(NeedsGroups()), {}, cv=GroupKFold(2), error_score="raise"),
        in_a_pipeline(RFECV(RidgeClassifier(), cv=GroupKFold(2))),
        in_a_pipeline(SequentialFeatureSelector(KNN, n_features_to_select=1, cv=GroupKFold(2))),
        make_pipeline(StandardScaler(), CalibratedClassifierCV(KNN, cv=GroupKFold(2))),
        GridSearchCV(
            RFECV(RidgeClassifier(), cv=GroupKFold(2)), {}, cv=GroupKFold(2), error_score="raise"
        ),
        VotingClassifier(
            [("grid", GridSearchCV(KNN, {}, cv=GroupKFold(2))), ("own", NeedsGroups())]
        ),
        TunedThresholdClassifierCV(KNN, cv=GroupKFold(2)),
        make_pipeline(StandardScaler(), StackingClassifier([("knn", KNN)], cv=GroupKFold(2))),
        make_pipeline(GWOFeatureSelector(iterations=2), KNN),
    ],
)
def test_groups_reach_a_classifier_that_can_take_them(model):
    rows, labels = blobs(12, 2, classes=2)
    frame = pd.DataFrame({"own": rows[:, 0], "subject": range(12), "label": labels})
    frame = frame.loc[np.tile(range(12), 4)].assign(noise=np.random.default_rng(0).random(48))
    frame.to_csv("d.csv", index=False)
    dataset = {"path": "d.csv", "group": "subject", "label": "label"}
    assert len(knnlab.run({"dataset": dataset, "engines": "m"}, classifiers={"m": model})) == 5


OPTIMISER = """
def mine(problem):
    for _ in range(problem.iterations):
        problem.fitness(problem.rng.random((problem.population, problem.features)) + SHIFT)
SHIFT = 0
"""


def test_an_optimiser_resumes_until_its_code_changes():
    keys = {"dataset": "iris", "engines": "mine", "k": 3, "metric": "euclidean", "iterations": 2}
    keys["aids"] = "none"
    counts = []
    for shift in "0", "0", "1":
        mine = defined(OPTIMISER.replace("= 0", f"= {shift}"))
        runs = knnlab.run(keys, optimisers={"mine": mine}, out="out")
        counts.append(reused())
    assert counts == [0, 5, 0]
    knnlab.run(keys, optimisers={"mine": defined(OPTIMISER)}, out="out")  # which is stored
    assert (reused(), pd.read_csv("out/runs.csv")["features_kept"].min() < 4) == (5, True)
    assert set(runs["features_kept"]) == {4}


def test_an_installed_package_can_offer_an_optimiser(monkeypatch):
    write("site/mine.py", OPTIMISER)
    write("site/mine-1.dist-info/METADATA", "Name: mine\nVersion: 1\n")
    points = "[knnlab.optimisers]\nmy-select = mine:mine\nlost = mine:gone\n"
    write("site/mine-1.dist-info/entry_points.txt", points)
    monkeypatch.syspath_prepend("site")
    assert "my-select" in cli("sweep-k", "--engine", "my-select", "--k", 1).stdout
    assert "cannot be imported" in cli("sweep-k", "--engine", "lost", status=2).stderr


OWN = """
import helper
from sklearn.dummy import DummyClassifier

class Own(DummyClassifier):
    def predict(self, X):
        return [helper.answer() for _ in X]
"""


def test_results_follow_the_code_that_is_loaded():
    def run():
        keys = {"dataset": "wine", "engines": "own", "k": 1, "metric": "euclidean", "repeats": 1}
        runs = knnlab.run(keys, classifiers={"own": make_pipeline(own.Own())}, out="out")
        return runs["correct"].item(), reused()

    write("own.py", OWN)
    write("helper.py", "def answer(): return 1")
    own = importlib.import_module("own")
    assert run() == (12, 0)
    write("helper.py", "def answer(): return 2")
    assert run() == (12, 1)
    importlib.reload(own.helper)
    assert run() == (14, 0)
    write("helper.py", "def answer(): return -1")
    importlib.reload(own.helper)
    with pytest.raises(knnlab.KnnlabError, match="predicted '-1', which is no class"):
        run()


def test_a_shuffling_splitter_inside_a_classifier_is_seeded():
    grid = GridSearchCV(
        KNeighborsClassifier(), {"n_neighbors": [1, 3, 5, 9]}, cv=KFold(2, shuffle=True)
    )
    keys = {"dataset": table_file("d.csv", *blobs(90, 2)), "engines": "grid", "k": 1, "repeats": 8}
    pd.testing.assert_frame_equal(*(knnlab.run(keys, classifiers={"grid": grid}) for _ in range(2)))


def test_an_entry_point_is_loaded_only_when_named(monkeypatch):
    write(
        "site/mine.py",
        "open('imported', 'w').close()\nfrom sklearn import naive_bayes\n"
        "class GaussianNB(naive_bayes.GaussianNB):\n    def fit(self, X, y): "
        "return super().fit(X, y)\n",
    )
    write("site/mine-1.dist-info/METADATA", "Name: mine\nVersion: 1\n")
    write("site/mine-1.dist-info/entry_points.txt", "[knnlab.engines]\nbayes = mine:GaussianNB\n")
    monkeypatch.syspath_prepend("site")
    assert "Did you mean 'bayes'" in cli("sweep-k", "--engine", "bays", status=2).stderr
    cli("sweep-k", "--engine", "mine:GaussianNB", status=2)
    assert not Path("imported").exists()
    sweep = "sweep-k", "--engine", "bayes", "--k", 1, "--out", "out"
    assert "bayes" in cli(*sweep).stdout
    assert "computed 0" in cli(*sweep).stderr
    assert Path("imported").exists()


def defined(code):
    """The `mine` that `code` defines, as if in a notebook's cell."""
    names = {"__name__": "__main__"}
    exec(code, names)
    return names["mine"]


@pytest.mark.parametrize(
    "code",
    [
        "def mine(): return VALUE",
        "def mine(step=VALUE): return step",
        "def mine(*, step=VALUE): return step",
        "STEP = VALUE\ndef mine(): return [lambda: STEP for _ in 'ab']",
        "def step(): return VALUE\ndef mine(): return step() + mine()",
        "def make(step): return lambda: step\nmine = make(VALUE)",
        "def mine(): return mine.step\nmine.step = VALUE",
        "import functools\nmine = functools.partial(pow, exp=VALUE)",
        "import functools\n@functools.cache\ndef step(): return VALUE\nmine = lambda: step()",
        "import numba\n@numba.njit\ndef step(): return VALUE\nmine = lambda: step()",
        "import numpy\nSTEPS = numpy.arange(5000)\nSTEPS[2500] = VALUE\nmine = lambda: STEPS",
        "class Base:\n step = VALUE\nclass Own(Base): pass\nmine = Own()",
        "class Own:\n def __call__(self): return VALUE\nmine = Own()",
        "class Own:\n @property\n def step(self): return VALUE\nmine = Own()",
        "class Own:\n @staticmethod\n def step(): return VALUE\nmine = Own()",
        "class Own:\n def go(self): pass\nown = Own()\nown.step = VALUE\nmine = own.go",
        "import dataclasses\n@dataclasses.dataclass\nclass Own: step: int = VALUE\nmine = Own()",
        "STEP = VALUE\ndef mine():\n class Own: step = STEP\n return Own",
        "def mine():\n import math\n return math.pi * VALUE",
    ],
)
def test_any_edit_changes_the_digest_and_running_a_cell_again_does_not(code):
    def digest(value, before=""):
        return fingerprint(defined(before + code.replace("VALUE", value)))[0]

    assert digest("1") == digest("1", before="unrelated = 1\n\n") != digest("2")


@pytest.mark.parametrize("name", ["helper", "folder.helper"])
def test_a_helper_module_counts_as_it_is_loaded(name):
    path = write(name.replace(".", "/") + ".py", "STEP = 1")
    mine = defined(f"import {name}\ndef mine(): return {name}.STEP")
    first, modules = fingerprint(mine)
    assert sys.modules[name] in modules
    write(path, "STEP = 2")
    assert fingerprint(mine)[0] == first
    importlib.reload(sys.modules[name])
    assert fingerprint(mine)[0] != first


def test_an_installed_library_counts_by_its_version(monkeypatch):
    path = write("site-packages/helper.py", "__version__ = '1'\nclass Model: pass")
    monkeypatch.syspath_prepend(path.parent.resolve())
    helper = importlib.import_module("helper")
    first, own = fingerprint(helper.Model())
    assert not own
    helper.__version__ = "2"
    assert fingerprint(helper.Model())[0] != first


@pytest.mark.parametrize(
    "shift", ["float(os.getenv('SHIFT'))", "float(sys.argv[-1])", "float(open('shift').read())"]
)
def test_what_no_fingerprint_shows_is_found_by_running_stored_tasks_again(
    shift, monkeypatch, caplog
):
    mine = defined("import os, sys\n" + OPTIMISER.replace("+ SHIFT", f"+ {shift}"))

    def run(value, **keys):
        monkeypatch.setenv("SHIFT", value)
        monkeypatch.setattr(sys, "argv", ["study.py", value])
        write("shift", value)
        caplog.clear()
        keys |= {"engines": ["classic-knn", "mine"], "k": 3, "metric": "euclidean", "iterations": 2}
        runs = knnlab.run(
            {"dataset": "iris", "aids": "none"} | keys, optimisers={"mine": mine}, out="out"
        )
        return runs["features_kept"].min()

    assert run("0", dataset=["iris", "wine"]) < 4
    assert run("0") < 4
    assert "5 of classic-knn and 5 of mine. To check your code's, 3 ran again" in caplog.text
    assert (run("1", repeats=2), reused()) == (4, 2)
    assert "mine: a stored task now gives another result" in caplog.text
    assert run("1", dataset=["iris", "wine"]) == 4  # Neither later repeats nor wine are stale.


def test_renamed_labels_are_computed_again_for_a_classifier():
    own = {"mine": DummyClassifier(strategy="constant", constant="a")}
    for labels, correct in ("aaab", 3), ("bbba", 1):
        dataset = table_file("d.csv", blobs(20, 2)[0], list(labels * 5))
        runs = knnlab.run({"dataset": dataset, "engines": "mine"}, classifiers=own, out="out")
        assert set(runs["correct"]) == {correct}


def test_a_new_process_finds_the_same_digest():
    write("helper.py", "class Own:\n def go(self, x): return x in {'a', 'b', 'c', 'go'}")
    code = "import helper; from knnlab.core.fingerprint import *; print(fingerprint(helper)[0])"
    digests = {
        subprocess.check_output(
            [sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    }
    assert len(digests) == 1


class Noisy(DummyClassifier):
    def fit(self, X, y):
        warnings.resetwarnings()  # as scikit-learn does, for a moment, on every thread
        warnings.simplefilter("always")
        warnings.warn("did not converge", stacklevel=1)
        return super().fit(X, y)


def test_a_models_warning_is_shown_once_and_the_filters_survive(monkeypatch):
    shown, filters = [], list(warnings.filters)
    monkeypatch.setattr(warnings, "showwarning", lambda message, *_: shown.append(str(message)))
    knnlab.run({"dataset": "iris", "engines": "noisy"}, classifiers={"noisy": Noisy()}, jobs=1)
    assert shown == ["did not converge"]
    assert all(entry in warnings.filters for entry in filters)
