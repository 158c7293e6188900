import json
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest
from helpers import IRIS, cli, read, write
from hypothesis import given
from hypothesis import strategies as st
from reading import FRAME, answered, fails, offered, saved
from sklearn import datasets

from knnlab import InputError
from knnlab.data import table
from knnlab.data.read import formats

HEADER, *LINES = IRIS.splitlines()
BODY = "\n".join(LINES) + "\n"
EUROPEAN = IRIS.replace(",", ";").replace(".", ",")
ATTRIBUTES = "".join(f"@attribute '{name}' real [0, 9]\n" for name in FRAME.columns[:4])
ARFF = f"% a note\n@RELATION iris\n{ATTRIBUTES}@attribute kind {{setosa, versicolor, virginica}}\n"


def with_line(number, text):
    lines = IRIS.splitlines()
    lines[number - 1] = text
    return "\n".join(lines)


@pytest.mark.parametrize("name", ["iris", "wine", "breast-cancer", "digits"])
def test_bundled_data_has_scikit_learns_values(name):
    rows, labels = getattr(datasets, "load_" + name.replace("-", "_"))(return_X_y=True)
    ours = read(name)
    assert np.array_equal(ours.rows, rows)
    assert np.array_equal(ours.labels, pd.factorize(labels)[0])


def test_the_bundled_regression_needs_no_option():
    rows, targets = datasets.load_diabetes(return_X_y=True, scaled=False)
    ours = read("diabetes")
    assert ours.task == "regression"
    assert np.allclose(ours.rows, rows, rtol=1e-15, atol=0)
    assert np.array_equal(ours.labels, targets)


def test_iris_is_fishers():
    assert read("iris").rows[[34, 37]].tolist() == [[4.9, 3.1, 1.5, 0.2], [4.9, 3.6, 1.4, 0.1]]


SAVED = {
    "no header": BODY,
    "no final newline": IRIS.rstrip(),
    "byte-order mark": BODY.encode("utf-8-sig"),
    "utf-16 tabs": IRIS.replace(",", "\t").encode("utf-16"),
    "windows accents": IRIS.replace("setosa", "sétosa").encode("cp1252"),
    "crlf": IRIS.replace("\n", "\r\n"),
    "cr": IRIS.replace("\n", "\r"),
    "decimal commas": EUROPEAN,
    "decimal commas, no header": EUROPEAN.split("\n", 1)[1],
    "quoted decimal commas": re.sub(r"(\d)\.(\d)", r'"\1,\2"', IRIS),
    "sep line": "sep=;\n" + EUROPEAN,
    "bars": IRIS.replace(",", " | "),
    "title": "Iris flowers, after Fisher\n\n" + IRIS,
    "padded titles": "Iris,,,,\nExported,2024-01-01,,,\n,,,,\n" + IRIS,
    "title, no header": "Iris flowers\n" + BODY,
    "comments": "# one, two\n# " + IRIS,
    "footnote": IRIS + "\nSource: Fisher,,,,\n",
    "blank rows": IRIS.replace("\n", "\n\n,,,,\n \n"),
    "stray spaces": IRIS.replace(",", " , ").replace("\n", "\xa0\n"),
    "trailing separator": IRIS.replace("\n", ",\n"),
    "trailing separator below the header": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "margin": "".join(f",{line}\n" for line in IRIS.splitlines()),
    "all quoted": FRAME.to_csv(index=False, quoting=1),
    "aligned": FRAME.to_string(index=False),
    "doubled tabs": with_line(9, LINES[7].replace(",", ",,", 2)).replace(",", "\t"),
    "pandas index": FRAME.to_csv(),
    "numbered header": FRAME.set_axis(range(5), axis=1).to_csv(index=False),
    "r row names": FRAME.to_csv(index_label=False, sep=" "),
    "id": FRAME.rename_axis("Id").to_csv(),
    "unnamed row numbers": FRAME.to_csv(header=False),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_reads_alike_however_it_was_saved(form):
    assert read(write("d.txt", SAVED[form])).digest == read("iris").digest


def test_spreadsheets_and_parquet():
    with pd.ExcelWriter("d.xlsx", engine="openpyxl") as book:
        pd.DataFrame({"Read me": []}).to_excel(book, sheet_name="notes", index=False)
        FRAME.to_excel(book, sheet_name="data", startrow=2, startcol=1, index=False)
        book.sheets["data"]["B1"] = "Iris flowers"
    FRAME.to_parquet("d.parquet")
    assert read("d.xlsx").digest == read("d.parquet").digest == read("iris").digest
    with pd.ExcelWriter("two.xlsx") as book:
        FRAME[::2].to_excel(book, sheet_name="a", index=False)
        FRAME.to_excel(book, sheet_name="b", index=False)
    with pytest.raises(InputError, match="--sheet b or --sheet a"):
        read("two.xlsx")
    assert len(read("two.xlsx", sheet="a").rows) == 75


@given(
    st.lists(st.tuples(*[st.floats(-1e12, 1e12)] * 2), min_size=2, max_size=9),
    st.sampled_from([(",", "."), (";", ","), ("\t", "."), (" ", "."), ("\t", ",")]),
)
def test_numbers_survive_any_dialect_to_the_bit(rows, dialect):
    rows = [(0.5, 0.25), *rows]
    frame = pd.DataFrame(rows, columns=["a", "b"]).assign(
        label=["u", "v"] * (len(rows) // 2) + ["u"] * (len(rows) % 2)
    )
    frame.to_csv("d.csv", sep=dialect[0], decimal=dialect[1], index=False)
    assert np.array_equal(read("d.csv", keep=["a", "b"]).rows, rows)


@given(
    st.text('ab1.,;\t "\n?@%{}-', max_size=60),
    st.sampled_from(["", "@relation r\n@attribute a real\n@attribute b {a,b}\n@data\n"]),
)
def test_any_text_gives_a_dataset_or_an_input_error(text, head):
    try:
        assert len(read(write("d.csv", head + text)).classes) >= 2
    except InputError as error:
        assert "d.csv" in str(error)


@pytest.mark.parametrize("gap", ["?", "NA", "<null>", "", " n/a "])
def test_missing_values(gap):
    data = read(write("d.csv", with_line(3, f"4.9,{gap},1.4,0.2,setosa")))
    assert np.argwhere(np.isnan(data.rows)).tolist() == [[1, 1]]
    assert data.summary.missing_values == {"sepal_width": 1}


def test_thousands_separators():
    def column(*cells, **options):
        text = "size;label\n" + "".join(f"{cell};{'uv'[i % 2]}\n" for i, cell in enumerate(cells))
        return read(write("d.csv", text), **options).rows.ravel().tolist()

    assert column("1.065", "735", "2,5") == [1065, 735, 2.5]
    assert column("1,065", "735", "2.5") == [1065, 735, 2.5]
    assert column("1 065,5", "−3") == [1065.5, -3]
    assert column("1,065", "735", decimal="comma") == [1.065, 735]
    with pytest.raises(InputError, match=r"line 2.*'1,065' could be 1065 or 1\.065.*--decimal"):
        column("1,065", "735")


def test_faults_in_a_file_are_named():
    fails(
        with_line(7, "5.4,oops,1.7,0.4,setosa"),
        "line 7",
        "'sepal_width'",
        "'oops'",
        "--categorical sepal_width",
    )
    fails("1,oops,3,4,setosa\n" + BODY, "line 1", "column 2", "'oops'")
    fails(with_line(7, "5.4,1_0,1.7,0.4,setosa"), "line 7", "'1_0'")
    fails(with_line(7, "5.4,inf,1.7,0.4,setosa"), "line 7", "'inf'")
    fails(with_line(7, "5.4,1.7,0.4,setosa"), "line 7", "4 cells", "has 5")
    fails(with_line(7, "5,4,3.9,1.7,0.4,setosa"), "line 7", "6 cells")
    fails(with_line(7, '5.4,3.9,1.7,0.4,"setosa'), "line 7", "quote")
    fails('a,b,note,class\n1,2,ok,x\n2,2,",z\n3,4,"a,x\n5,6,ok,x\n', "line 3", "quote")
    fails("a,class\n1.5,x\n-,z\n-,x\n2.5,z\n", "line 3", "'-'")
    fails(ARFF + "@data\n1,2,3,4,setoza\n", "line 9", "Did you mean 'setosa'")
    fails("", "no rows")
    fails(HEADER, "no rows")
    fails(bytes(range(256)), "not a text file")
    fails("junk", "spreadsheet", name="d.xlsx")
    fails("junk", "Parquet", name="d.parquet")
    fails(ARFF, "@data")
    fails(ARFF + "@data\n1,2,x,4,setosa\n1,2,3,4,virginica\n", "line 9", "'x'")


def test_labels_that_cannot_be_used():
    fails(FRAME.drop(columns="class").to_csv(index=False), "not clear", "petal_width")
    fails(FRAME[:50].to_csv(index=False), "1 class")
    fails(IRIS.replace("setosa", "NA"), "'NA'", "--categorical class")
    fails(
        IRIS.replace("setosa", "AA").replace("virginica", "Aa"),
        "letter case",
        "--categorical class",
    )
    assert read("d.csv", categorical="class").classes == ["AA", "versicolor", "Aa"]


def test_an_unclear_label_lists_the_candidates():
    frame = FRAME.rename(columns={"class": "kind"}).assign(site=["north", "south"] * 75)
    fails(frame.to_csv(index=False), "--label", "petal_width, kind, site")
    data = read("d.csv", label=5)
    assert (data.summary.label, data.summary.categorical) == ("kind", ["site"])


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("serial_code", np.arange(150) * 7 + 100),
        ("subject", np.arange(150) // 5),
        ("NO", np.arange(150) * 37 % 401),
        ("site_id", np.arange(150) // 10),
        ("day", [f"2024-01-{i % 28 + 1:02}" for i in range(150)]),
    ],
)
def test_doubtful_ids_are_asked_about(name, cells):
    fails(FRAME.assign(**{name: cells}).to_csv(index=False), f"column '{name}'", label="class")
    assert read("d.csv", drop=name).digest == read("iris").digest
    assert read("d.csv", keep=name, label="class").summary.features == 5


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("x,y,color 1,1.5,red 3,2,red 2,1,red 5,5,blue 6,5,blue 5,5,blue", "color"),
        ("survived,age,port 0,22.5,S 1,38,C 1,26,S 0,35,Q 0,54,S 1,4,C", None),
        ("sex,bmi,charges m,2.5,1.5 f,3.5,2.5 m,4.5,3.5 f,5.5,4.5", None),
    ],
)
def test_a_label_is_taken_only_where_it_is_clear(text, label):
    if label:
        assert read(write("d.csv", text.replace(" ", "\n"))).summary.label == label
    else:
        fails(text.replace(" ", "\n"), "not clear")


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("smoker,other,risk yes,cat,hi no,other,lo yes,dog,hi no,cat,lo", 4),
        ("big,5more,good big,2,bad low,3,good low,4,bad low,5more,bad big,2,bad", 6),
        ('a,note,class 1,"red,green,blue,pink,grey second",x 2,ok,z', 2),
    ],
)
def test_rows_of_text_are_neither_lost_nor_gained(text, rows):
    assert len(read(write("d.csv", text.replace(" ", "\n")), label=3, categorical=2).rows) == rows


def test_values_that_only_look_alike_stay_apart():
    text = 'a,b,region,class\n1.250,3,NA,1.1\n2.125,"4,5",EU,1.10\n' + "1.5,3,EU,1.1\n" * 3
    fails(text, "'1.10' is the same number as '1.1'", "--categorical class")
    data = read("d.csv", categorical="class")
    assert data.rows[:2].tolist() == [[1.25, 3, 1], [2.125, 4.5, 0]]
    assert data.classes == ["1.1", "1.10"]


def test_merged_cells_and_parquet_types():
    FRAME.set_index(["class", FRAME.index]).to_excel("d.xlsx")
    assert answered("d.xlsx").digest == read("iris").digest
    FRAME.astype(dict.fromkeys(FRAME.columns[:4], "float32")).to_parquet("d.parquet")
    assert read("d.parquet").digest == read("iris").digest
    FRAME.assign(zone=pd.Categorical(np.arange(150) % 4)).to_parquet("d.parquet")
    assert read("d.parquet", label="class").summary.categorical == ["zone"]


def test_a_copy_of_the_label_is_not_silently_a_feature():
    codes = np.arange(150) // 50
    assert offered(saved(FRAME.assign(bed=codes)), label="class") == [("drop", "bed")]


def test_limits(monkeypatch):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save("vast.xlsx")
    with pytest.raises(InputError, match="cells, and the limit"):
        read("vast.xlsx")
    fails("1," * 50_000 + "1\n", "50,001 columns", "limit")
    monkeypatch.setattr(table, "MOST_CELLS", 500)
    fails(IRIS, "cells", "limit")
    with write("big.csv", "").open("wb") as file:
        file.truncate(501_000_000)
    with pytest.raises(InputError, match="limit is 500 MB"):
        read("big.csv")


def test_inspect():
    write("d.csv", SAVED["id"].replace("4.7,", "?,", 1))
    summary = json.loads(cli("inspect", "d.csv", "--json").stdout)
    assert [summary[key] for key in ("rows", "features", "classes", "duplicate_rows")] == [
        150,
        4,
        3,
        1,
    ]
    shown = cli("inspect", "d.csv", "--drop", "sepal_width,4").stdout
    assert all(
        words in shown
        for words in [
            "Id (an id)",
            "setosa (50)",
            "sepal_length (1)",
            "2: sepal_length, petal_width",
        ]
    )


def test_a_new_format_is_one_function_and_one_row(monkeypatch):
    def read_json(content, source, known):
        columns = json.loads(content)
        cells = [table.text_column(column) for column in columns.values()]
        return table.RawTable(source.path, list(columns), cells, np.arange(1, len(cells[0]) + 1))

    write("d.json", json.dumps(FRAME.astype(str).to_dict("list")))
    monkeypatch.setitem(formats.FORMATS, read_json, (".json",))
    assert read("d.json").digest == read("iris").digest
