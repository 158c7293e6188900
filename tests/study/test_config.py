import subprocess
import sys
from pathlib import Path

import pytest
from helpers import cli, config, write
from hypothesis import given
from hypothesis import strategies as st

from knnlab import InputError
from knnlab.gwo_knn.reading import SWITCHES
from knnlab.options.keys import STUDY_KEYS
from knnlab.runner.plan import make_plan
from knnlab.study.load import load_study


def study(text):
    return load_study(write("c.yaml", "dataset: iris\n" + text))


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ("k: 1–15", "k: 1-15"),
        ("k: 1..15", "k: 1-15"),
        ("K: 1 to 15", "k: 1-15"),
        ("k: 010", "k: 10"),
        ("k: 5, 1, 3", "k: [1, 3, 5]"),
        ("k: [1-3, 5]", "k: [1, 2, 3, 5]"),
        ("test_size: 30%", "test_size: 0.3"),
        ("test-size: 3e-1", "test_size: 0.3"),
        ("test_size: 0,3", "test_size: 0.3"),
        ("metric: Euclidean", "metric: [euclidean]"),
        ("engines: GWO_KNN", "engines: [{engine: gwo-knn}]"),
        ("stratify: No", "stratify: false"),
        ("scale: None", "scale: none"),
        ("scale: Min-Max", "scale: minmax"),
        ("a_range: [2, 0]", "a_range: [0, 2]"),
        ("iterations: 1e3", "iterations: [1000]"),
        ("engines:\n\t- gwo-knn", "engines: gwo-knn"),
        ("repeats: &n 7\nseed: *n", "repeats: 7\nseed: 7"),
    ],
)
def test_values_are_understood_as_people_type_them(typed, clean):
    assert study(typed).resolved() == study(clean).resolved()


def test_values_mean_what_they_say():
    read = study("k: [auto, 2-4]\ntest_size: 20%\nname: no\niterations: [100, 25]")
    assert (read.resolved()["k"], read.protocol.test_size, read.name, read.varied) == (
        [2, 3, 4, "auto"],
        0.2,
        "no",
        {"iterations": [100, 25]},
    )


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("repeets: 5", ["line 2", "'repeets'", "Did you mean 'repeats'"]),
        ("seed: 1\nseed: 2", ["line 3", "repeated", "line 2"]),
        ("k: 1:15", ["line 2", "'1:15'", "Did you mean '1-15'"]),
        ("k: 15-1", ["line 2", "backwards"]),
        ("k: 0", ["line 2", "'0'", "from 1"]),
        ("k: []", ["line 2", "at least one"]),
        ("k:", ["line 2", "empty"]),
        ("repeats: 0", ["line 2", "'0'", "from 1"]),
        ("repeats: [1, 2]", ["line 2", "a list", "whole number"]),
        ("repeats: 2.5", ["'2.5'", "whole number"]),
        ("repeats: 1,000", ["'1,000'", "whole number"]),
        ("test_size: 20", ["Did you mean '20%'"]),
        ("test_size: 0.2\nfolds: 5", ["line 3", "cannot go with"]),
        ("metric: [euclidean,\n  manhatan]", ["line 3", "Did you mean 'manhattan'"]),
        ("metric: [cosine, Cosine]", ["twice"]),
        ("stratify: maybe", ["'maybe'", "true, false"]),
        ("engines: os.system", ["'os.system'", "classic-knn"]),
        ("engines: [gwo-knn, gwo-knn]", ["second engine"]),
        (
            "engines: {engine: classic-knn, prey: moves}",
            ["unknown option of classic-knn", "weights"],
        ),
        ("engines: {engine: gwo-knn, prey: move}", ["Did you mean 'moves'"]),
        ("prey: moves", ["line 2", "engine: NAME"]),
        ("baseline: svm", ["'svm'", "classic-knn"]),
        ("claims: gone.yaml", ["line 2", "gone.yaml"]),
        ("seed: !!python/object/apply:os.getpid []", ["line 2", "tag"]),
        ("k: [1, 2", ["line 2", "not valid YAML"]),
        ("k: 5\n---\nk: 6", ["second YAML document"]),
        ("k: " + "[" * 500 + "]" * 500, ["deeper than"]),
        ("k: &a [*a]", ["nested deeper"]),
        (
            "a0: &a0 [1, 1]\n"
            + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(60)),
            ["aliases"],
        ),
        ("k: 1-10000\nrepeats: 100000", ["rows of results", "limit"]),
        ("k: 121", ["line 2", "'121'", "120 training rows", "k from 1 to 120"]),
        ("k: 119\nengines: gwo-knn", ["line 2", "gwo-knn needs 121", "k from 1 to 118"]),
        ("folds: 151", ["line 2", "150 rows"]),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_bad_configs_name_the_place_and_cause(text, words):
    with pytest.raises(InputError) as caught:
        make_plan(study(text), 1)
    assert all(word in str(caught.value) for word in ["c.yaml", *words]), caught.value


@given(st.sampled_from(list(STUDY_KEYS)), st.text("0123456789-.,:%[]{}&*!e ak\n'", max_size=12))
def test_any_value_gives_a_study_or_an_input_error(key, value):
    try:
        assert study(f"{key}: {value}").protocol.repeats >= 1
    except InputError as error:
        assert "c.yaml" in str(error)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_config_reads_alike_however_it_was_saved(encoding):
    read = load_study(
        write("c.yaml", "name: étude\r\ndataset: iris\r\nk: 1–3\r\n".encode(encoding))
    )
    assert (read.name, read.ks) == ("étude", (1, 2, 3))


@pytest.mark.parametrize(
    ("switch", "value"), [(s, v) for s, values in SWITCHES.items() for v in values]
)
def test_every_switch_can_be_set(switch, value):
    (engine,) = study(f"engines: {{engine: gwo-knn, name: mine, {switch}: {value}}}").engines
    assert getattr(engine.reading, switch) == value


def test_paths_are_relative_to_the_config():
    write("sub/rows.csv", "")
    assert load_study(config("sub/c.yaml", dataset="rows.csv")).sources[0].path == Path(
        "sub/rows.csv"
    )


def test_a_resolved_config_is_a_config_for_the_same_study():
    resolved = load_study("paper").resolved()
    assert load_study(resolved).resolved() == resolved


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["run", "gone.yaml"], "gone.yaml"),
        (["run", "papr"], "Did you mean 'paper'"),
        (["run", "paper", "--out", "file/inside"], "is a file where a folder is needed"),
        (["sweep-k", "--k", "1:15"], "--k: '1:15'"),
        (["sweep-k", "--metric", "euclid"], "Did you mean 'euclidean'"),
        (["sweep-k", "--jobs", "0"], "--jobs"),
        (["inspect", "iris", "--label", "klass"], "Did you mean 'class'"),
        (["report", "nowhere"], "manifest.json"),
    ],
)
def test_bad_input_exits_2_and_writes_nothing(arguments, words):
    write("file", "")
    assert words in cli(*arguments, status=2).stderr
    assert [path.name for path in Path().iterdir()] == ["file"]


def test_a_config_is_checked_without_the_heavy_libraries():
    code = (
        "import sys, knnlab.cli.app, knnlab.study.load as c; c.load_study('paper'); "
        "print(*sys.modules)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {"pandas", "numba", "matplotlib"} & set(loaded)
