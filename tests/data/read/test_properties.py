"""Random tables survive each text format, and damaged files give an error or a sound table."""

import csv
import io
import random
from pathlib import Path

import numpy as np
import pytest
from helpers import read, write
from hypothesis import given, settings
from hypothesis import strategies as st
from reading import decoded, labels_of, source

from knnlab import InputError
from knnlab.data.infer.cells import Cells
from knnlab.data.numbers import readings
from knnlab.data.questions import Questions, with_options
from knnlab.data.read import delimited as reader
from knnlab.data.read.formats import read_table
from knnlab.data.source import Source
from knnlab.data.table import RawTable, text_column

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


@pytest.mark.parametrize("mark", ",;|")
def test_a_mark_inside_most_words_does_not_outrank_spaces(mark):
    table = [(0.5, f"a{mark}b", i / 4, "yes" if i % 2 else "nay") for i in range(9)]
    data = read(write("d.txt", delimited(table, " ")), keep=NAMES[:3])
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
            data = read(path, label="last")
        except Questions as error:
            data = read(
                path, **with_options({"label": "last"}, [x.choices[0] for x in error.questions])
            )
    except InputError as error:
        assert str(path) in str(error)
        assert not isinstance(error, Questions), f"asked a second time: {error}"
        return
    assert data.rows.shape == (len(data.labels), len(data.features))
    assert not np.isinf(data.rows).any()
    assert not np.isnan(data.rows[:, data.categorical]).any()
    assert len(np.unique(data.labels)) == (len(data.classes) or len(np.unique(data.labels))) > 1
    assert data.summary.rows == len(data.rows)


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


def outcome(path, **options):
    try:
        data = read(path, **options)
    except InputError as error:
        return str(error)
    return data.summary, data.schema


def cells_as_written():
    try:
        table = read_table(Source(Path("d.csv"), "d.csv", "d"))
    except InputError as error:
        return str(error)
    return table.names, table.lines.tolist(), table.notes, [x.to_pylist() for x in table.columns]


def assert_reads_as_a_short_file(text, **options):
    """Whole or in pieces, pyarrow must give the cells that Python's csv module gives."""
    write("d.csv", text.encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reader, "_plain_columns", lambda *arguments: None)
        expected = outcome("d.csv", **options), cells_as_written()
    assert (outcome("d.csv", **options), cells_as_written()) == expected
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reader, "_LARGEST_PIECE", 400)
        assert (outcome("d.csv", **options), cells_as_written()) == expected


ODD_LINES = [
    "",
    ",,,,,",
    "NA,NA,NA,NA,NA,NA",
    "# a note",
    "a note",
    "a note,,,,,",
    "p,q,n,x,word,label",
    '1,2,3,0.5,"two\nlines",a',
    '1,2,3,0.5,red,"two\nlines"',
    '1,2,3,0.5,red,"open',
    '1,2,3,0.5, "red",a',
    " 1, 2,+3,.5 ,red, a",
    '1,2,"3",0.5,5" pipe,a',
    "1,2,?,,red,b",
    "1,2,3.25,7,red,b",
    "1,2,1.200,1.200,red,b",
    '1,2,"3,5",1.200,red,b',
    "1,2,12345678901,1e400,red,b",
    "1,2,0x1F,1e31,red,b",
    "1,2,oops,nan,red,",
    "1,2,3,0.5,red",
    "1,2,3,0.5,red,a\r1,2,3,0.5,red,a\n",
]


@pytest.mark.parametrize("odd", ODD_LINES)
def test_an_odd_line_reads_alike_in_a_long_file(odd):
    rng = random.Random(0)
    lines = [
        f"{rng.randrange(5)},{i % 3},{rng.randrange(99)},{rng.random():.2f},red,{'ab'[i % 2]}"
        for i in range(300)
    ]
    for at in 9, 270, 300:
        parts = ["p,q,n,x,word,label", *lines[:at], odd, *lines[at:], "1,2,3,4,red,?"]
        assert_reads_as_a_short_file("\n".join(parts))
    assert_reads_as_a_short_file("\n".join([*parts[:-1], "", ""]))


CELLS = [
    lambda rng: str(rng.randrange(4)),
    lambda rng: str(rng.randrange(-(10**5), 10**5)),
    lambda rng: f"{rng.randrange(150):03}",
    lambda rng: repr(rng.gauss(0, 1) * 10.0 ** rng.randrange(-20, 20)),
    lambda rng: f"{rng.uniform(1, 99):.3f}",
    lambda rng: f"{rng.randrange(9)}.0",
    lambda rng: rng.choice(["", "1.0"]),
    lambda rng: rng.choice(["red", "Red", "dark blue", "a, b", 'say "so"', "NA"]),
]
ODD_CELLS = [
    "",
    "?",
    "NA",
    " 7",
    "+7",
    "-0",
    "1_0",
    "inf",
    "true",
    "2024-01-01",
    "1,5",
    "x\ny",
    "é",
]


@pytest.mark.parametrize("seed", range(40))
def test_a_random_long_file_reads_as_a_short_one(seed):
    rng = random.Random(seed)
    makers = rng.choices(CELLS, k=rng.randrange(2, 7))
    table = [[make(rng) for make in makers] for _ in range(260)]
    for _ in range(rng.choice([0, 0, 1, 3])):
        rng.choice(table[rng.choice([0, 200]) :])[rng.randrange(len(makers))] = rng.choice(
            ODD_CELLS
        )
    if rng.random() < 0.25:
        table = [[cell.replace(".", ",") for cell in row] for row in table]
    names = rng.sample(["u", "v", "w", "size", "mass", "age", "label"], len(makers))
    text = io.StringIO()
    csv.writer(
        text,
        delimiter=rng.choice(",,;\t "),
        lineterminator=rng.choice(["\n", "\r\n", "\r"]),
        quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    ).writerows([names, *table])
    options = rng.choice([{}, {"label": rng.choice(names)}, {"label": 1, "keep": names}])
    assert_reads_as_a_short_file(text.getvalue(), **options)


@pytest.mark.parametrize("remarks", [("1,5", "good"), ("0.5", "good"), ("1.0", "")])
def test_a_remark_sets_no_decimal_mark_for_a_long_file(remarks):
    lines = [f"{i % 3};{i % 7};{i * 7 % 90 + 1},200;{remarks[i % 2]};{i % 2}" for i in range(300)]
    text = "\n".join(["p;q;price;remark;label", *lines, "1;2;3;late;0"])
    assert_reads_as_a_short_file(text)
    assert_reads_as_a_short_file(text.replace(",200", ".200"), drop="remark")


def test_a_late_comma_puts_a_long_files_points_in_doubt():
    lines = [
        f"{i * 7 % 300 + 1}.{i:03},{i % 7}.5,{i % 9 + 1}.125,{i % 4},{i % 2}" for i in range(300)
    ]
    assert_reads_as_a_short_file("\n".join(["p,q,r,s,label", *lines, '1,2,3,"4,5",0', "x,2,3,4,0"]))


def test_a_long_test_file_is_read_in_the_training_files_terms():
    lines = [f"{i / 8},{i % 5},0{i % 3},{'01' if i % 2 else '001'},{i % 7}" for i in range(300)]
    text = "\n".join(["u,v,code,kind,w", *lines])
    write("t.csv", text)
    assert_reads_as_a_short_file(
        text, label="kind", categorical="code", keep="u", test="t.csv", leak_check=False
    )
    assert read("d.csv", label="kind", keep="u", test="t.csv", leak_check=False).classes == [
        "001",
        "01",
    ]


def test_one_early_comma_makes_no_thousands_in_a_long_file():
    lines = [f"{i % 3},{i % 5},{i % 7},{i * 7 % 90 + 1}.125,{i % 2}" for i in range(300)]
    assert_reads_as_a_short_file("\n".join(["p,q,r,s,label", '1,2,"3,5",4.125,0', *lines]))


def test_a_reader_keeps_each_cell_as_it_is_written():
    text = "a,x,gaps,label\n" + "01,0.50,7,x\n+4,1e3,,y\n" * 15_000
    columns = read_table(source(write("d.csv", text))).columns
    expected = [["01", "+4"], ["0.50", "1e3"], ["7", ""], ["x", "y"]]
    assert [column[-2:].to_pylist() for column in columns] == expected


@settings(max_examples=200)
@given(st.lists(st.text("0123456789.,-+eE xnNaAif_", max_size=5), min_size=1, max_size=3))
def test_plain_numbers_are_what_the_slow_reading_of_each_cell_gives(texts):
    table = RawTable(Path("d"), None, [text_column(texts)], np.arange(len(texts)))
    cells = Cells(table, 0)
    if cells.plain is not None:
        slow = [getattr(readings(text.strip()), cells.plain_mark) for text in texts]
        assert [None if x != x else x for x in cells.plain.tolist()] == slow


def test_a_byte_order_mark_stays_in_each_cell_of_a_long_file():
    rows = "".join(f"\ufeff{i:03},{i % 7}.5,{'ab'[i % 2]}\n" for i in range(300))
    assert_reads_as_a_short_file("id,x,label\n" + rows)


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("words", [("Lee, K", "Roe, A"), ("a;b", "c;d"), ("x|y|z", "u|v|w")])
def test_a_sign_inside_every_word_is_not_the_separator(separator, words):
    table = [(i / 8, words[i % 2], i / 4, "yes" if i % 3 else "nay") for i in range(30)]
    data = read(write("d.txt", delimited(table, separator)), keep=NAMES[:3])
    assert list(zip(*decoded(data), labels_of(data), strict=True)) == table
