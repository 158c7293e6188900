"""`knnlab.fit`, DataFrames as datasets, and regression from end to end."""

import pickle

import numpy as np
import pandas as pd
import pytest
from helpers import blobs, cli, table_file, training_mask
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.preprocessing import minmax_scale

import knnlab
from knnlab.core.metrics import METRICS
from knnlab.data.dataset import load_dataset
from knnlab.study.engines import ENGINES
from knnlab.study.load import load_study

pytestmark = pytest.mark.usefixtures("no_figures")
QUICK = {"metric": "euclidean", "iterations": 5}


def plants(count=90):
    rows, labels = blobs(count, 3)
    frame = pd.DataFrame(rows, columns=["height", "width", "depth"], index=np.arange(count)[::-1])
    frame.loc[::11, "width"] = np.nan
    soils = np.array(["clay", "sand"])[(rows[:, 0] > 0) * 1]
    return frame.assign(soil=soils, species=np.array(["oak", "ash", "elm"])[labels])


def houses(count=120, width=4):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(count, width))
    return rows, 100 + 30 * rows[:, 0] + 10 * rows[:, 1] + rng.normal(size=count)


def test_a_frame_and_its_file_give_the_same_runs_and_the_frame_is_not_changed():
    frame, keys = plants(), {"engines": ["classic-knn", "gwo-select"], "k": 3, **QUICK}
    frame.to_csv("d.csv", index=False)
    from_frame = knnlab.run({**keys, "dataset": {"data": frame, "name": "d"}})
    pd.testing.assert_frame_equal(from_frame, knnlab.run({**keys, "dataset": "d.csv"}))
    pd.testing.assert_frame_equal(frame, plants())


@pytest.mark.parametrize("engine", ENGINES)
def test_a_pickled_model_predicts_as_the_command_does(engine):
    train, new = plants()[:70], plants()[70:].drop(columns="species")
    train.to_csv("train.csv", index=False)
    new.to_csv("new.csv", index=False)
    options = {"iterations": 5} if "iterations" in ENGINES[engine].options else {}
    model = pickle.loads(pickle.dumps(knnlab.fit(train, "species", engine=engine, **options)))
    done = cli(
        "predict", "train.csv", "new.csv", "--out", "o.csv", "--engine", engine, "--iterations", 5
    )
    written, shuffled = pd.read_csv("o.csv"), new[new.columns[::-1]]
    assert model.predict(shuffled).tolist() == written["prediction"].tolist()
    shares = model.predict_proba(shuffled)
    assert (list(shares), list(shares.index)) == (["ash", "elm", "oak"], list(new.index))
    assert shares.to_numpy() == pytest.approx(written.filter(like="share_").to_numpy(), abs=1e-6)
    assert ", ".join(model.features) in done.stderr
    assert model.k is None or f"k = {model.k}," in done.stderr
    assert set(model.neighbours(new)["row"]) == set(range(len(new)))


def test_rows_may_come_in_any_usual_form():
    frame = plants().drop(columns="soil").dropna()
    model, new = knnlab.fit(frame, "species"), frame[:2].drop(columns="species")
    for form in new.to_dict("records"), new.to_dict("list"), new.to_numpy().tolist():
        assert model.predict_proba(form).equals(model.predict_proba(new.to_numpy()))
    for form in new.iloc[0], dict(new.iloc[0]), new.to_numpy()[0]:
        assert model.predict_proba(form).equals(model.predict_proba(new.to_numpy()[:1]))


def test_a_question_ends_with_the_argument_to_add():
    rows, prices = houses()
    with pytest.raises(knnlab.InputError, match=r"add:\ndrop=\['take'\]$"):
        knnlab.fit(pd.DataFrame(rows).assign(take=np.arange(len(rows)) * 3), prices)


def test_arrays_in_and_the_neighbours_behind_a_prediction():
    rows, labels = blobs(80, 3)
    model = knnlab.fit(rows[:60], labels[:60], k=4, scale="none")
    peer = KNeighborsClassifier(4).fit(rows[:60], labels[:60])
    distances, found = peer.kneighbors(rows[60:])
    shown = model.neighbours(rows[60:])
    assert shown["neighbour"].tolist() == found.ravel().tolist()
    assert shown["distance"].to_numpy() == pytest.approx(distances.ravel())
    assert shown["label"].tolist() == labels[found].ravel().tolist()
    assert model.predict_proba(rows[60:]).to_numpy() == pytest.approx(peer.predict_proba(rows[60:]))


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"k": [1, 3]}, "takes one"),
        ({"n_neighbors": 3}, "unknown argument 'n_neighbors'"),
        ({"wolves": 5}, "unknown option of classic-knn"),
        ({"k": 500}, "90 training rows"),
    ],
)
def test_bad_arguments_are_named(keys, words):
    with pytest.raises(knnlab.InputError, match=words):
        knnlab.fit(plants(), "species", **keys)


@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize("metric", METRICS)
def test_regression_equals_scikit_learns(metric, weights):
    rows, prices = houses(width=900 if metric == "hamming" else 4)
    rows = (rows / 3).round() if metric == "hamming" else rows
    peer = KNeighborsRegressor(5, metric=metric, p=3, weights=weights).fit(rows[:70], prices[:70])
    distances = peer.kneighbors(rows[70:], 6)[0]
    clear = rows[70:][distances[:, 4] < distances[:, 5]]
    model = knnlab.fit(rows[:70], prices[:70], k=5, metric=metric, weights=weights, scale="none")
    assert len(clear) > 10
    assert model.predict(clear) == pytest.approx(peer.predict(clear))


def test_a_regression_study_scores_as_scikit_learn_does():
    rows, prices = houses()
    rows = minmax_scale(rows)
    keys = {"dataset": table_file("d.csv", rows, prices), "engines": "classic-knn", "k": [2, 7]}
    study = load_study({**keys, "scale": "none"})
    for row in knnlab.run({**keys, "scale": "none"}, out="out").itertuples():
        train = training_mask(study, load_dataset(study.sources[0]), row.repeat)
        peer = KNeighborsRegressor(row.k, metric=row.metric).fit(rows[train], prices[train])
        errors = peer.predict(rows[~train]) - prices[~train]
        assert (row.r2, row.mae, row.rmse) == pytest.approx(
            (
                peer.score(rows[~train], prices[~train]),
                abs(errors).mean(),
                (errors**2).mean() ** 0.5,
            )
        )
    assert "RMSE" in cli("report", "out").stdout


def test_the_targets_unit_changes_no_choice_and_shuffled_targets_teach_nothing():
    rows, prices = houses()
    keys = {"engines": list(ENGINES), "k": "auto", "repeats": 4, **QUICK}
    euros, scaled, shuffled = (
        knnlab.run({**keys, "dataset": {"data": rows, "label": target}})
        for target in (prices, prices * 1024, np.random.default_rng(0).permutation(prices))
    )
    chosen = ["chosen_k", "features", "fitness", "r2"]
    pd.testing.assert_frame_equal(euros[chosen], scaled[chosen])
    assert euros.query("engine == 'gwo-select'")["r2"].mean() > 0.8
    assert shuffled.groupby("engine")["r2"].mean().max() < 0.05
