"""`knnlab report` on damaged results gives a sound report, or the file and the cause."""

import json
import random
import shutil
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from helpers import blobs, cli, table_file, write

import knnlab
from knnlab import api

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
        ("runs.csv", "euclidean,,1,1,", "euclidean,,1,2,", "line 2 occur twice"),
        ("runs.csv", "euclidean,,1,1,", "euclidean,,7,1,", "line 2: 'k' is '7'"),
        ("runs.csv", ",accuracy,", ",right,", "the column 'accuracy' is missing"),
        ("confusion.csv", ",count", ",number", "the column 'count' is missing"),
        ("confusion.csv", ",0,0,", ",0,0,x", "'count' is 'x"),
        ("confusion.csv", ",0,0,", ",0,0,1", "not the totals of runs.csv"),
        ("features.csv", "gwo-select", "other", "line 2: 'engine' is 'other'"),
        ("manifest.json", '"rows": 45', '"rows": "many"', "datasets[0].rows cannot be"),
        ("manifest.json", '"scale"', '"sale"', "'scale' is missing"),
        ("manifest.json", '"format_version": 2', '"format_version": 7', "format version 7"),
        ("manifest.json", "{", "", "not sound JSON (Extra data: line 2"),
        ("manifest.json", '"files"', '"file"', "lacks a format version or a list of files"),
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
    assert "lacks some rows of gwo-select on numbers" in cli("report", "copy", status=2).stderr
    path.write_text("".join([header, *reversed(lines)]))
    assert "runs.csv has changed" in cli("report", "copy").stderr
    for name in "tables/summary-score.csv", "comparisons.csv":
        assert Path("copy", name).read_text() == (study / name).read_text()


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
