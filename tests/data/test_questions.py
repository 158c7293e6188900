"""What is asked in place of a guess, and how it is answered."""

import gzip
import io
import shlex
import sys
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import IRIS, cli, read, write
from reading import (
    FRAME,
    answered,
    asked,
    decoded,
    fails,
    label_is_asked,
    noise,
    offered,
    rows,
    saved,
)
from scipy.io import savemat

import knnlab
from knnlab.cli import asking
from knnlab.data.questions import typed
from knnlab.data.read.formats import read_table
from knnlab.options.values import Column

RNG = np.random.default_rng
NUMBERS, CODES = FRAME.iloc[:, :4].to_numpy(), np.arange(150) // 50


@pytest.mark.parametrize(
    "header", ["cell type,0,1,2", "a (b),2,1,last", ",1,2,3", "a b,a_b,first,column 1", "é%,4,3,-x"]
)
def test_an_offered_column_is_the_one_meant_and_needs_no_quotes(header):
    path = rows(f"{header}|1.5,2.5,3.5,4.5|2.5,3.5,4.5,1.5")
    error = asked(path, header=True)
    table = read_table(error.source)
    values = [choice.value for choice in error.questions[0].choices]
    assert [table.find(Column(value, "")) for value in values] == [0, 1, 2, 3]
    assert typed(values) == " ".join(values)


def test_a_command_has_the_quotes_that_every_shell_knows():
    words = ["knnlab", "my data.csv", "--missing", "it's <0.1"]
    assert typed(words) == """knnlab "my data.csv" --missing "it's <0.1\""""
    assert shlex.split(typed([*words, "$5"])) == [*words, "$5"]


def test_in_a_terminal_the_questions_are_put_and_the_command_is_printed(monkeypatch):
    frame = FRAME.rename(columns={"class": "kind"}).assign(doors=["2", "3", "5more"] * 50)
    assert "To take" not in cli("inspect", saved(frame), status=2).stderr
    monkeypatch.setattr(asking, "is_terminal", lambda: True)
    monkeypatch.setattr(sys, "stdin", io.StringIO("kind\n9\n3\n"))
    shown = cli("inspect", "d.csv")
    assert "next time: knnlab inspect d.csv --label kind --drop doors" in shown.stderr
    write("s.yaml", "dataset: d.csv\nengines: classic-knn\nk: 1")
    monkeypatch.setattr(sys, "stdin", io.StringIO("kind\n\n"))
    assert '"categorical": ["doors"]' in cli("run", "s.yaml", "--dry-run").stderr
    cli("inspect", "d.csv", status=2)  # The input has ended.


def test_python_tells_what_it_decided(caplog, monkeypatch):
    monkeypatch.setattr("logging.Logger.callHandlers", lambda _, x: caplog.handler.handle(x))
    frame = FRAME.assign(id=range(150))
    knnlab.fit(frame)
    knnlab.run({"dataset": {"data": frame}, "engines": "classic-knn", "k": 1})
    assert caplog.text.count("label: class; dropped: id (an id)") == 2


def test_like_questions_are_one():
    frame = pd.DataFrame(RNG(0).normal(size=(30, 400)).round(2).astype(str)).add_prefix("g")
    frame.iloc[3] = ["low", "absent"] * 200
    frame.iloc[4:, 0] = frame.iloc[4:, 0].where(np.arange(26) != 9, "low")
    path = saved(frame.assign(label=noise(30)["label"]))
    assert offered(path) == [("missing", "low,absent")]
    assert len(str(asked(path))) < 500
    assert answered(path).summary.features == 400


def test_one_option_takes_every_word_among_numbers_as_missing():
    frame = noise(200).astype({"u": object})
    frame.loc[:7, "u"] = [f"{i} - {i + 2}" for i in range(8)]
    assert offered(saved(frame)) == [("numbers_only", "")]
    assert answered("d.csv").summary.missing_values == {"u": 8}
    assert len(knnlab.fit("d.csv", numbers_only=True).predict("d.csv")) == 200


def test_lakhs_are_numbers():
    assert decoded(read(rows('p,label|"1,30,000",a|"95,000",b|"1,02,00,500",a'))) == [
        [130_000, 95_000, 10_200_500]
    ]


@pytest.mark.parametrize(
    ("labels", "task"),
    [
        (np.arange(600) % 26, "classification"),
        (RNG(0).poisson(150, 600), "regression"),
        (RNG(0).integers(90, 900, 600) * 500, "regression"),
        (RNG(0).geometric(0.3, 600).clip(1, 14), None),
    ],
)
def test_whole_numbers_are_classes_only_if_they_look_like_codes(labels, task):
    path = saved(noise(600).assign(label=RNG(1).permutation(labels)))
    if task:
        assert read(path).task == task
    else:
        assert (offered(path), asked(path).options) == ([("task", "regression")], [])


def test_classes_that_differ_in_case_are_asked_about_with_the_likelier_answer_first():
    for names, count in (["hid", "hId", "hod"], 3), (["Yes", "yes", "no"], 2):
        assert len(answered(saved(noise(60).assign(label=names * 20))).classes) == count


def test_a_number_that_marks_a_gap_is_asked_about():
    frame = noise(200)
    frame.loc[::20, ["u", "v"]] = -200
    assert offered(saved(frame)) == [("missing", "-200")]
    assert answered("d.csv").summary.missing_values == {"u": 10, "v": 10}
    assert read("d.csv", keep="u,v").rows.min() == -200


def test_a_counter_is_kept_first_only_if_nothing_else_tells_anything():
    frame = noise(100).assign(day=range(1, 101))
    trend = (frame["day"] / 3 + RNG(1).normal(size=100)).round(2)
    assert offered(saved(frame.assign(label=trend))) == [("keep", "day")]
    assert offered(saved(frame)) == [("drop", "day")]


def test_names_and_long_numbers_are_asked_about():
    rng = RNG(0)
    surnames = [f"name{chr(97 + i % 26)}{chr(97 + i // 26)}" for i in rng.integers(600, size=2000)]
    assert offered(saved(noise(2000).assign(family=surnames))) == [("drop", "family")]
    numbers = 2204072000 + rng.choice(9000, 60, replace=False)
    assert offered(saved(noise(60).assign(npm=numbers))) == [("drop", "npm")]


def test_a_last_row_is_a_summary_only_if_its_numbers_say_so():
    frame = noise(30).assign(state=["CA", "OH"] * 14 + ["CA", "SD"])
    assert len(read(saved(frame)).rows) == 30
    frame.loc[29, ["u", "v"]] = frame.loc[:28, ["u", "v"]].std().round(2)
    assert len(read(saved(frame)).rows) == 29


def test_a_surveys_second_header_is_no_row():
    answers = pd.DataFrame(RNG(0).choice(["Yes", "No"], (40, 4)), columns=list("abcd"))
    head, body = answers.to_csv(index=False).split("\n", 1)
    data = read(write("d.csv", f"{head}\n{','.join(['Response'] * 4)}\n{body}"), label="last")
    assert (len(data.rows), len(data.classes)) == (40, 2)


def test_a_header_of_numbers_and_words_above_flags():
    body = "|".join(f"{i}.5,{'AP'[i % 2]},{i}.25,{'PA'[i % 2]},{i}.75,A" for i in range(30))
    assert len(read(rows(f"1,call,2,call,3,call|{body}"), label=2, leak_check=False).rows) == 30


def test_valid_csv_is_read_and_wrapped_lines_are_unwrapped():
    data = read(rows('note,age,label|ok,3,a|"x, y, z|x, y, z|end",4,b|ok,5,a'))
    assert len(data.rows) == 3
    wrapped = "".join(
        '"' + line.replace(",s", ',""s').replace("osa", 'osa""') + '"\n'
        for line in IRIS.splitlines()[1:]
    )
    data = read(write("d.csv", wrapped))
    assert data.digest == read("iris").digest
    assert "every line is in quotes" in data.summary.notes[0]
    tailed = IRIS.replace(",", ";").replace("\n", ";;,,,\n")
    assert read(write("d.csv", tailed)).digest == read("iris").digest


def test_formats_say_what_their_columns_are():
    body = IRIS.split("\n", 1)[1].replace(",", "\t")
    assert read(write("d.tab", f"a\tb\ti#c\tm#d\tc#kind\n{body}")).summary.feature_names == [
        "a",
        "b",
    ]
    roles = "a\tb\tc\td\tkind\nc\tc\tc\tc\td\n\tnote=two\\ words\t\t\tclass\n"
    assert read(write("d.tab", roles + body)).digest == read("iris").digest
    fails("1,4 1:5.1 2:3.5\n2 1:4.9 2:3.0\n", "line 1", "multi-label", name="d.svm")
    with zipfile.ZipFile("d.zip", "w") as archive:
        archive.writestr("license-plates.csv", IRIS)
        archive.writestr("LICENSE", "Free.")
    assert read("d.zip").digest == read("iris").digest
    savemat("d.mat", {"X": NUMBERS, "Y": np.eye(3)[CODES], "fold": np.arange(150) % 5})
    assert read("d.mat").digest == read("iris").digest
    savemat("d.mat", {"data": NUMBERS, "colnames": np.array(list("abcd"), object)})
    assert label_is_asked("d.mat")


def test_files_past_a_limit_are_refused_before_they_are_unpacked(monkeypatch):
    fails(gzip.compress(b"1 1:1\n" * 10_200_000, 1), "rows, and the limit", name="d.svm.gz")
    fails(gzip.compress(b"1," * 13_000_000, 1), "a line is longer", name="d.csv.gz")
    attributes = "".join(f"@attribute a{i} numeric\n" for i in range(11_000))
    fails(f"@relation r\n{attributes}@data\n" + "{0 1}\n" * 11_000, "cells, and the limit")
    encoding = {"use_dictionary": False, "column_encoding": {"text": "DELTA_BYTE_ARRAY"}}
    pq.write_table(pa.table({"text": ["x" * 100_000] * 100}), "d.parquet", **encoding)
    monkeypatch.setattr("knnlab.data.table.MOST_MB", 2)
    with pytest.raises(knnlab.InputError, match="unpacks to more"):
        read("d.parquet")
