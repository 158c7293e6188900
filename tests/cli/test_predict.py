import csv
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import IRIS, blobs, cli, table_file, write
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier

from knnlab.core.metrics import METRICS
from knnlab.study.engines import ENGINES


def predicted(train, new, **options):
    options = {"k": 1, **options}
    flags = [word for key, value in options.items() for word in (f"--{key}", value)]
    cli("predict", train, new, "--out", "out.csv", *flags)
    return pd.read_csv("out.csv", keep_default_na=False)


@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize("metric", METRICS)
def test_predictions_equal_scikit_learns(metric, weights):
    rows, labels = blobs(260, 400 if metric == "hamming" else 5, classes=2)
    rows = (rows / 3).round() if metric == "hamming" else rows
    peer = KNeighborsClassifier(5, metric=metric, p=3, weights=weights).fit(
        rows[:200], labels[:200]
    )
    distances = peer.kneighbors(rows[200:], 6)[0]
    clear = distances[:, 4] < distances[:, 5]
    train, new = (
        table_file("t.csv", rows[:200], labels[:200]),
        table_file("n.csv", rows[200:], labels[200:]),
    )
    ours = predicted(train, new, k=5, metric=metric, weights=weights, scale="none")[clear]
    assert clear.sum() > 15
    assert np.array_equal(ours["prediction"], peer.predict(rows[200:][clear]))
    assert ours["vote_share"].to_numpy() == pytest.approx(
        peer.predict_proba(rows[200:][clear]).max(axis=1), abs=1e-5
    )


@pytest.mark.parametrize("engine", [name for name in ENGINES if name != "gwo-knn-printed"])
def test_columns_match_by_name_with_any_engine(engine):
    write(
        "n.csv",
        "Petal "
        "Width;note;sepal_length;sepal_width;petal_length\n0,2;007;5,0;3,4;1,5\n2,3;;?;3,0;6,0\n",
    )
    out = predicted("iris", "n.csv", engine=engine, k="auto")
    assert out["prediction"].tolist() == ["setosa", "virginica"]
    assert Path("out.csv").read_text().splitlines()[1].startswith('"0,2",007,')


def test_headerless_rows_match_by_place():
    write("t.csv", IRIS.split("\n", 1)[1])
    for new in "5.0,3.4,1.5,0.2\n", "5.0 3.4 1.5 0.2 ?\n":
        assert predicted("t.csv", write("n.csv", new))["prediction"].tolist() == ["setosa"]


def test_text_features_and_unseen_categories():
    write("t.csv", "colour,size,class\nred,1,a\nblue,1,b\nblue,9,c\n")
    out = predicted("t.csv", write("n.csv", "size,colour\n1,Blue\n9,green\n1,red\n"))
    assert out["prediction"].tolist() == ["b", "c", "a"]


@pytest.mark.parametrize(
    ("train", "new", "options", "expected"),
    [
        ("w;h;class|1.500;2,5;a|8.500;2,5;b", "w;h|8.500;3", {}, ["b"]),
        (
            "zone,v,class|1,3,a|2,3,b|3,3,c",
            "zone,v|1.0,3|3.0,3",
            {"categorical": "zone"},
            ["a", "c"],
        ),
        ("city,class|New York,a|Los Angeles,b", "city|Los Angeles|New York", {}, ["b", "a"]),
        ("w,class|1.5,a|8.5,b", "w|8,2|1,9", {}, ["b", "a"]),
        ("1.5,1,1,a|8.5,9,9,b", "1.4,,|,9,", {"label": "last"}, ["a", "b"]),
        ("c,s,t,class|red,s,o,a|blue,s,o,b", "red,,|blue,s,o", {}, ["a", "b"]),
    ],
)
def test_new_rows_are_read_in_the_training_files_terms(train, new, options, expected):
    files = write("t.csv", train.replace("|", "\n")), write("n.csv", new.replace("|", "\n"))
    assert predicted(*files, **options)["prediction"].tolist() == expected


def test_large_values_through_the_command():
    write("t.csv", "x,class\n1000000002,far\n1000000001,near\n")
    cli(
        "predict",
        "t.csv",
        write("n.csv", "x\n1e9\n"),
        "--out",
        "o.csv",
        "--k",
        1,
        "--scale",
        "none",
    )
    assert (
        Path("o.csv").read_text()
        == "x,prediction,vote_share,share_far,share_near\n1e9,near,1,0,1\n"
    )


@pytest.mark.parametrize(
    ("new", "options", "words"),
    [
        ("sepal_length,sepal_width,petal_length\n1,2,3\n", [], "'petal_width'"),
        (IRIS.replace("4.9", "x", 1), [], "line 3, column 'sepal_length'"),
        ("1,2\n", [], "matched by place"),
        ("3,5.9,3.0,4.2,1.5\n", [], "is no class"),
        ("5 mm,3 mm,4 mm,1 mm\n" * 2, [], "has a unit"),
        (IRIS, ["--k", "1-3"], "takes one"),
        (IRIS, ["--out", "n.csv"], "an input"),
    ],
    ids=range(7),
)
def test_refusals_lose_nothing(new, options, words):
    write("o.csv", "earlier")
    assert (
        words
        in cli("predict", "iris", write("n.csv", new), "--out", "o.csv", *options, status=2).stderr
    )
    assert (Path("o.csv").read_text(), Path("n.csv").read_text()) == ("earlier", new)


def test_labelled_rows_are_scored_and_each_class_has_its_share():
    rows, labels = blobs(150, 2, classes=2)
    train = table_file("t.csv", rows[:100], labels[:100])
    shown = cli("predict", train, table_file("n.csv", rows[100:], labels[100:]), "--out", "o.csv")
    out, text = pd.read_csv("o.csv"), " ".join(shown.stdout.split())
    assert f"accuracy {100 * (out['prediction'] == out['label']).mean():.2f}%" in text
    assert f"AUC {roc_auc_score(out['label'], out['share_1']):.4g}" in text
    assert "Guessing the majority" in text


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_text_stays_text_and_only_csv_needs_an_apostrophe(suffix):
    write("t.csv", "size,class\n1.5,-ve\n8.5,=1+1\n")
    write("n.csv", "code,size\n007,1.25\n010,9\n")
    notes = cli("predict", "t.csv", "n.csv", "--k", 1, "--out", f"o.{suffix}").stderr
    read = {
        "csv": partial(pd.read_csv, dtype={"code": str}),
        "xlsx": partial(pd.read_excel, dtype={"code": str}, engine="openpyxl"),
        "parquet": pd.read_parquet,
    }[suffix]
    out = read(f"o.{suffix}")
    mark = "'" if suffix == "csv" else ""
    assert out["prediction"].tolist() == [f"{mark}-ve", f"{mark}=1+1"]
    assert (out["code"].tolist(), out["size"].tolist()) == (["007", "010"], [1.25, 9])
    assert ("apostrophe" in notes) == (suffix == "csv")


@pytest.mark.parametrize("repeats", [1, 40_000])
def test_every_row_comes_back_with_its_cells_as_given(repeats):
    write("t.csv", "a,b,class\n1,1,p\n9,9,n\n")
    rows = [
        ["", "", ""],
        ["x\r=1+1", "1.50", "01"],
        ["  lead ", " 9", ""],
        ["", "", ""],
        ['a "b", c', "", "2"],
    ]
    with Path("n.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["note", "a", "b"], *rows * repeats])
    cli("predict", "t.csv", "n.csv", "--k", 1, "--out", "o.csv")
    with Path("o.csv").open(newline="") as file:
        assert [row[:3] for row in csv.reader(file)][1:] == rows * repeats


@pytest.mark.parametrize(("new", "count"), [("a\n1\n\n9\n\n\n", 3), ('a\n""\n1\n""\n', 3)])
def test_an_empty_line_among_the_rows_of_one_column_is_a_row(new, count):
    assert len(predicted(write("t.csv", "a,class\n1,p\n9,n\n"), write("n.csv", new))) == count


def test_no_two_columns_get_one_name():
    write("t.csv", "a,class\n1,p\n9,n\n")
    write("n.csv", "a,prediction,prediction (given),x,x\n1,2,3,4,5\n")
    for new, out in ("n.csv", "o.csv"), ("o.csv", "again.csv"):
        cli("predict", "t.csv", new, "--k", 1, "--out", out)
        names = Path(out).read_text().splitlines()[0].split(",")
        assert len(set(names)) == len(names)
    assert pd.read_csv("again.csv")[["prediction (given)", "prediction"]].to_numpy().tolist() == [
        [3, "p"]
    ]


def test_a_replaced_file_keeps_its_permissions_and_its_link():
    write("private.csv", "earlier").chmod(0o600)
    Path("out.csv").symlink_to("private.csv")
    predicted("iris", "iris")
    assert Path("private.csv").stat().st_mode & 0o777 == 0o600
    assert "prediction" in Path("private.csv").read_text()
