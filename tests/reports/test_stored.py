"""`knnlab report` on damaged results gives a sound report, or the file and the cause."""

import json
import random
import shutil
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from helpers import blobs, cli, results_of, table_file, write
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.dummy import DummyClassifier, DummyRegressor

import knnlab
from knnlab import api
from knnlab.reports.figures import pictures

pytestmark = pytest.mark.usefixtures("no_figures")
FILES = ["runs.csv", "confusion.csv", "curves.csv", "features.csv", "predictions.csv"]
ODD_VALUES = [None, "x", "", -1, 0, 2.5, 10**30, float("nan"), True, [], {}, [None], {"x": 1}]
ODD_CELLS = [
    b"",
    b"x",
    b"-1",
    b"0",
    b"2.5",
    b"1e999",
    b"1e300",
    b"nan",
    b'"',
    b"\xff",
    b"auto",
    b"[1]",
]


def make_study(folder):
    rows, labels = blobs(60, 3)
    classes = {
        "path": table_file(folder / "classes.csv", rows[:45], labels[:45]),
        "test": table_file(folder / "test.csv", rows[45:], labels[45:]),
    }
    numbers = table_file(folder / "numbers.csv", rows, rows.sum(axis=1))
    claims = write(folder / "c.yaml", "repeats: 5\nfigures: [{metric: euclidean, k: 1, value: 90}]")
    keys = {"engines": ["classic-knn", "gwo-select"], "iterations": 2, "metric": "euclidean"}
    keys |= {"dataset": [classes, numbers], "k": [1, "auto"], "repeats": 2, "claims": claims}
    with patch("knnlab.reports.outputs.pictures", return_value=[]):
        knnlab.run(keys, out=folder / "out")
    return folder / "out"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return make_study(tmp_path_factory.mktemp("study"))


@pytest.mark.parametrize(
    ("name", "old", "new", "words"),
    [
        ("runs.csv", "euclidean,,1,1,", "euclidean,,1,2,", "occur twice"),
        ("runs.csv", "euclidean,,1,1,", "euclidean,,7,1,", "classic-knn"),
        ("confusion.csv", ",count", ",number", "'count' is missing"),
        ("confusion.csv", ",0,0,", ",0,0,x", "'str'"),
        ("manifest.json", '"rows": 45', '"rows": "many"', "datasets[0].rows"),
        ("manifest.json", '"scale"', '"sale"', "missing required field `scale`"),
        ("manifest.json", '"format_version": 3', '"format_version": 7', "format version 7"),
        ("manifest.json", "{", "", "no readable manifest.json"),
        ("manifest.json", '"files"', '"file"', "no readable manifest.json"),
    ],
)
def test_damage_is_named_with_its_cause(study, name, old, new, words):
    path = shutil.copytree(study, Path("copy")) / name
    path.write_text(path.read_text().replace(old, new, 1))
    message = cli("report", "copy", status=2).stderr
    assert name in message
    assert words in message


def test_a_missing_row_is_noticed_but_sorted_rows_are_fine(study):
    path = shutil.copytree(study, Path("copy")) / "runs.csv"
    header, *lines = path.read_text().splitlines(keepends=True)
    path.write_text("".join([header, *lines[:-1]]))
    assert (
        "some rows of gwo-select on numbers are missing" in cli("report", "copy", status=2).stderr
    )
    path.write_text("".join([header, *reversed(lines)]))
    assert "runs.csv has changed" in cli("report", "copy").stderr
    for name in "classes/classic-knn/table-1.csv", "numbers/gwo-select/table-1.csv":
        assert Path("copy", name).read_text() == (study / name).read_text()
    assert "Caution: runs.csv was changed" in Path("copy/report.md").read_text()


def damaged_csv(content, rng):
    lines = content.splitlines()
    row, way = rng.randrange(len(lines)), rng.randrange(6)
    cells = lines[row].split(b",")
    if way == 0:
        return content[: rng.randrange(len(content))]
    if way == 1:
        lines[row : row + 1] = [lines[row]] * rng.choice([0, 2])
    elif way == 2:
        lines[row] += b",1"
    else:
        cells[rng.randrange(len(cells))] = rng.choice(ODD_CELLS)
        lines[row] = b",".join(cells)
    return b"\n".join(lines) + b"\n"


def places_in(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if key != "files" and isinstance(value[key], dict | list):
            yield from places_in(value[key])


def damaged_manifest(content, rng):
    manifest = json.loads(content)
    parent, key = rng.choice(list(places_in(manifest)))
    if rng.random() < 0.25:
        del parent[key]
    else:
        parent[key] = rng.choice(ODD_VALUES)
    return json.dumps(manifest).encode()


def is_refused(study, seed):
    """Damage one file in a copy of the study, and rebuild it."""
    rng, copy = random.Random(seed), Path(f"copy{seed}")
    name = rng.choice(["manifest.json", rng.choice([n for n in FILES if (study / n).exists()])])
    damaged = damaged_manifest if name == "manifest.json" else damaged_csv
    shutil.copytree(study, copy)
    (copy / name).write_bytes(damaged((study / name).read_bytes(), rng))
    try:
        api.rebuild(copy)
    except knnlab.InputError as error:
        assert name in str(error)
        return True
    finally:
        shutil.rmtree(copy)
    return False


def test_random_damage_gives_no_traceback(study):
    assert 0.3 < np.mean([is_refused(study, seed) for seed in range(20)]) < 1


ENGINE = st.fixed_dictionaries(
    {"engine": st.sampled_from(["classic-knn", "gwo-knn", "gwo-select", "anova-select", "mine"])},
    optional={"iterations": st.sampled_from([[2], [4, 1]])},
)
CONFIG = st.fixed_dictionaries(
    {
        "dataset": st.sampled_from(["iris", "diabetes", ["iris", "wine"]]),
        "engines": st.lists(ENGINE, min_size=1, max_size=3, unique_by=lambda own: own["engine"]),
        "iterations": st.sampled_from([[2], [3, 2]]),
        "k": st.sampled_from([3, "auto", [1, 2, 3, "auto"]]),
        "repeats": st.integers(1, 2),
    },
    optional={
        "metric": st.just("hamming"),
        "folds": st.just(2),
        "splits": st.just("per-cell"),
        "claims": st.just("prokop-2022"),
    },
)


def assert_opens_whole(keys, classifiers=None):
    shutil.rmtree("out", ignore_errors=True)
    knnlab.run(keys, classifiers=classifiers, out="out")
    before, manifest = results_of("out"), Path("out/manifest.json").read_bytes()
    cli("report", "out")
    assert (results_of("out"), Path("out/manifest.json").read_bytes()) == (before, manifest)


@settings(max_examples=25)
@given(CONFIG)
def test_the_folder_of_every_valid_config_opens_whole(keys):
    for engine in keys["engines"]:
        if not engine["engine"].startswith("gwo"):
            engine.pop("iterations", None)
    model = DummyRegressor() if keys["dataset"] == "diabetes" else DummyClassifier()
    own = {"mine": model} if {"engine": "mine"} in keys["engines"] else None
    try:
        assert_opens_whole(keys, own)
    except knnlab.InputError as error:
        assert "needs the baseline" in str(error)


@pytest.mark.parametrize("engines", ["classic-knn", {"engine": "gwo-knn", "iterations": [1, 2]}])
def test_iterations_that_no_engine_has_still_give_a_folder_with_figures(monkeypatch, engines):
    monkeypatch.setattr("knnlab.reports.outputs.pictures", pictures)
    assert_opens_whole({"dataset": "iris", "engines": engines, "iterations": [25, 50], "k": "1-3"})
