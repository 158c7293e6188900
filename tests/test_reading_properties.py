"""Random tables survive each text format, and damaged files give an error or a sound table."""

import csv
import io
import random

import numpy as np
import pytest
from helpers import read, write
from hypothesis import given, settings
from hypothesis import strategies as st
from reading import answered, decoded, labels_of, source

from knnlab import InputError
from knnlab.datasets.questions import Questions
from knnlab.datasets.read import blocks
from knnlab.datasets.read.formats import read_table

NUMBERS = st.floats(-1e9, 1e9).map(lambda x: x + 0.0) | st.integers(-999, 999).map(float)
WORDS = st.text("ab ,;%'\"{}\\é@#", max_size=5).map(lambda text: f"wo{' '.join(text.split())}rd")
TABLES = st.lists(st.tuples(st.none() | NUMBERS, WORDS, NUMBERS, WORDS), max_size=12).map(
    lambda rows: [(0.5, "one", 1.25, "yes"), (-2.5, "two", 0.75, "nay"), *rows]
)
NAMES = ["u", "word", "v", "label"]


def delimited(table, separator=",", mark=".", head=(NAMES,)):
    def cell(value):
        return repr(value).replace(".", mark) if isinstance(value, float) else value or "?"

    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([*head, *(map(cell, row) for row in table)])
    return text.getvalue()


def orange(table):
    return delimited(table, "\t", head=[NAMES, list("cdcd"), ["", "", "", "class"]])


def arff(table, sparse=False, keel=False):
    def cell(value):
        if isinstance(value, str):
            return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"
        return repr(value) if value is not None else "<null>" if keel else "?"

    classes = ", ".join(dict.fromkeys(cell(row[3]) for row in table))
    types = ["real [-1e9, 1e9]" if keel else "numeric", "string", "REAL", f"{{{classes}}}"]
    lines = ["@relation r", *(f"@attribute {n} {t}" for n, t in zip(NAMES, types, strict=True))]
    lines += ["@inputs u, word, v", "@outputs label", "@data"] if keel else ["@data"]
    for row in table:
        if sparse:
            pairs = [f"{i} {cell(value)}" for i, value in enumerate(row) if value != 0]
            lines.append("{" + ",".join(pairs) + "} % {0 7}")
        else:
            lines.append(", ".join(map(cell, row)))
    return "\n".join(lines)


def libsvm(table):
    return "".join(f"{len(row[3]) % 2} 1:{row[0] or 0} 3:{row[2]}\n" for row in table)


WRITERS = {
    "commas": delimited,
    "semicolons": lambda table: delimited(table, ";", ","),
    "tabs": lambda table: delimited(table, "\t"),
    "bars": lambda table: delimited(table, "|"),
    "spaces": lambda table: delimited(table, " "),
    "orange": orange,
    "arff": arff,
    "sparse arff": lambda table: arff(table, sparse=True),
    "keel": lambda table: arff(table, keel=True),
}


@pytest.mark.parametrize("form", WRITERS)
@settings(max_examples=30)
@given(TABLES)
def test_a_random_table_reads_back_equal(form, table):
    data = read(write("d.txt", WRITERS[form](table)), keep=NAMES[:3])
    assert list(zip(*decoded(data), labels_of(data), strict=True)) == table


@settings(max_examples=30)
@given(st.lists(st.tuples(NUMBERS, NUMBERS), min_size=2, max_size=9))
def test_a_random_libsvm_table_reads_back_equal(rows):
    text = "".join(f"{i % 2} 1:{u} 3:{v}\n" for i, (u, v) in enumerate(rows))
    assert read(write("d.txt", text)).rows.tolist() == [[u, 0, v] for u, v in rows]


def damaged(content, rng):
    content = bytearray(content)
    for _ in range(rng.choice([1, 1, 2, 5])):
        at = rng.randrange(len(content) + 1)
        kind = rng.random()
        if kind < 0.15:
            del content[at:]
        elif kind < 0.4:
            del content[at : at + rng.choice([1, 3, 30])]
        else:
            piece = rng.choice([*"\"',;\t\n\r {}%?#@:.-e09\\\0é", "inf", "1e999", "NA", "\n\n"])
            content[at : at + rng.randrange(2)] = piece.encode(rng.choice(["utf-8", "cp1252"]))
    return bytes(content)


def assert_sound_or_refused(path):
    try:
        try:
            data = read(path)
        except Questions:
            data = answered(path)
    except InputError as error:
        assert str(path) in str(error)
        assert not isinstance(error, Questions), f"asked a second time: {error}"
        return
    assert data.rows.shape == (len(data.labels), len(data.features))
    assert not np.isinf(data.rows).any()
    assert not np.isnan(data.rows[:, data.categorical]).any()
    assert len(np.unique(data.labels)) == (len(data.classes) or len(np.unique(data.labels))) > 1
    assert data.summary["rows"] == len(data.rows)


@pytest.mark.parametrize("form", [*WRITERS, "libsvm"])
def test_a_damaged_file_gives_an_error_or_a_sound_table(form, rounds=100):
    rng = random.Random(form)
    words = ["red", "dark blue", "it's"]
    table = [
        (round(rng.random(), 2), rng.choice(words), float(rng.randrange(9)), rng.choice(words[:2]))
        for _ in range(12)
    ]
    content = WRITERS.get(form, libsvm)(table).encode()
    for _ in range(rounds):
        assert_sound_or_refused(write("d.txt", damaged(content, rng)))


def outcome(path):
    try:
        data = read(path)
    except Questions as error:
        return error.options
    except InputError as error:
        return str(error)
    return data.digest, data.classes, data.summary["notes"]


ODD_LINES = [
    "",
    "# a note",
    "a note",
    "p,q,n,x,word,label",
    '1,2,3,0.5,"two\nlines",a',
    '1,2,3,0.5, "red",a',
    '1,2,"3",0.5,5" pipe,a',
    "1,2,?,,red,b",
    "1,2,3.25,7,red,b",
    "1,2,1.200,1.200,red,b",
    "1,2,12345678901,1e400,red,b",
    "1,2,oops,nan,red,",
    "1,2,3,0.5,red",
]


@pytest.mark.parametrize("odd", ODD_LINES)
def test_parsing_by_blocks_changes_nothing(odd, monkeypatch):
    rng = random.Random(0)
    lines = [
        f"{rng.randrange(5)},{i % 3},{rng.randrange(99)},{rng.random():.2f},red,{'ab'[i % 2]}"
        for i in range(400)
    ]
    monkeypatch.setattr(blocks, "BLOCK_CELLS", 1)
    for at in 248, 270, 400:
        text = "\n".join(["p,q,n,x,word,label", *lines[:at], odd, *lines[at:], "1,2,3,4,red,?"])
        in_blocks = outcome(write("d.csv", text))
        with monkeypatch.context() as patch:
            patch.setattr("knnlab.datasets.read.layout._MOST_SAMPLED", 1000)
            assert outcome("d.csv") == in_blocks


def test_clean_columns_of_a_long_file_never_become_text():
    text = "a,b,n,x,code,label\n" + "1,2,3,0.5,007,x\n4,5,6,1.25,8,y\n" * 300
    columns = read_table(source(write("d.csv", text))).columns
    assert [column.dtype.kind for column in columns[2:5]] == ["i", "f", "T"]
