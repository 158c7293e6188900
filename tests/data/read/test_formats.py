"""Each format gives the table that was saved in it, and what it declares stands."""

import bz2
import gzip
import io
import lzma
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import IRIS, ROOT, read, write
from reading import (
    FRAME,
    answered,
    asked,
    decoded,
    fails,
    label_is_asked,
    labels_of,
    load,
    offered,
    rows,
    saved,
)
from scipy import sparse
from scipy.io import savemat

from knnlab import InputError
from knnlab.data import table
from knnlab.data.summary import one_line

X, NAMES = FRAME.iloc[:, :4].to_numpy(), FRAME["class"].to_numpy(object)
Y = pd.factorize(NAMES)[0] + 1


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def ods(frame):
    def cell(value):
        if isinstance(value, float):
            return f'<table:table-cell office:value-type="float" office:value="{value}"/>'
        text = f"<text:p>{value}</text:p>"
        return f'<table:table-cell office:value-type="string">{text}</table:table-cell>'

    lines = [list(frame.columns), *frame.to_numpy().tolist()]
    body = "".join(f"<table:table-row>{''.join(map(cell, x))}</table:table-row>" for x in lines)
    sheet = f'<table:table table:name="one">{body}</table:table>'
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            "content.xml": f"<office:spreadsheet>{sheet}</office:spreadsheet>",
        }
    )


def workbook(frame):
    content = io.BytesIO()
    frame.to_excel(content, index=False, engine="openpyxl")
    return content.getvalue()


def matlab(**variables):
    content = io.BytesIO()
    savemat(content, variables, do_compression=True)
    return content.getvalue()


def libsvm(first):
    pairs = (" ".join(f"{i}:{x}" for i, x in enumerate(row, first)) for row in X)
    return "".join(f"{y:+} {row} # a note\n" for y, row in zip(Y, pairs, strict=True))


TABS = IRIS.replace(",", "\t").split("\n", 1)
IRIS_AS = {
    "d.ods": lambda: ods(FRAME),
    "d.xlsm": lambda: workbook(FRAME),
    "d.csv.gz": lambda: gzip.compress(IRIS.encode()),
    "d.csv.bz2": lambda: bz2.compress(IRIS.encode()),
    "d.csv.xz": lambda: lzma.compress(IRIS.encode()),
    "d.zip": lambda: zipped({"a/i.data": IRIS, "a/i.names": "", "__MACOSX/._i": "", "README": ""}),
    "workbook.zip": lambda: zipped({"iris.xlsx": workbook(FRAME)}),
    "d.mat": lambda: matlab(X=X, Y=Y[:, None], other=np.eye(3)),
    "sparse.mat": lambda: matlab(fea=sparse.csc_array(X), gnd=Y),
    "turned.mat": lambda: matlab(meas=X.T, species=NAMES),
    "libsvm": lambda: libsvm(1),
    "from-zero.txt": lambda: libsvm(0),
    "d.tab": lambda: f"{TABS[0]}\nc\tcontinuous\tc\tc\td\n\t\t\t\tclass\n{TABS[1]}",
    "no-roles.tab": lambda: f"{TABS[0]}\nc\tc\tc\tc\tsetosa versicolor virginica\n\n{TABS[1]}",
    "prefixed.tab": lambda: f"C#a\tb\tc\td\tcD#kind\n{TABS[1]}",
}


@pytest.mark.parametrize("name", IRIS_AS)
def test_every_format_gives_the_same_arrays(name):
    assert read(write(name, IRIS_AS[name]())).digest == read("iris").digest


def test_an_old_excel_file():
    assert read(ROOT / "tests/files/every-tenth-iris.xls").digest == load(FRAME[::10]).digest


def test_a_packed_file_is_named_after_its_table():
    assert read(write("cells.csv.gz", IRIS_AS["d.csv.gz"]())).name == "cells"


def test_formats_that_cannot_be_read_say_why():
    fails(zipped({"a.csv": IRIS, "b.csv": IRIS}), "one table", "'a.csv', 'b.csv'", name="d.zip")
    fails(gzip.compress(IRIS.encode())[:-30], "cannot be unpacked", name="d.gz")
    fails(matlab(X=X, Y=Y[:7]), "X (150 x 4), Y (1 x 7)", name="d.mat")
    fails(matlab(X=X * 1j, Y=Y), "real numbers", name="d.mat")
    fails(b"MATLAB 7.3".ljust(124) + b"\0\2IM", "-v7", name="d.mat")
    fails("junk" * 50, "not a MATLAB file", name="d.mat")
    fails(libsvm(1).replace("3:1.7", "3:x", 1), "line 6", "LIBSVM", name="d.txt")


def test_limits_apply_to_what_a_file_expands_to(monkeypatch):
    fails("1 1:1 60000:1\n2 1:2\n", "60,001 columns", name="d.txt")
    fails(matlab(X=sparse.eye_array(20_000).tocsc(), Y=np.ones(20_000)), "cells", name="d.mat")
    monkeypatch.setattr(table, "MOST_MB", 1)
    fails(gzip.compress(IRIS.encode() * 300), "unpacks to more", name="d.gz")
    fails(zipped({"a.csv": IRIS * 300}), "unpacks to more", name="d.zip")
    long_text = pd.DataFrame({"note": ["x" * 10_000] * 200, "label": [0, 1] * 100}).to_parquet()
    assert len(long_text) < 50_000
    fails(long_text, "unpacks to more", name="d.parquet")
    monkeypatch.setattr(table, "MOST_ROWS", 100)
    fails(FRAME.to_parquet(), "150 rows", name="d.parquet")


def test_parquet_types_stand():
    columns = {"code": ["07", "7", "7"], "x": [1.5, None, 2.5], "label": [b"NA", b"EU", b"NA"]}
    pq.write_table(pa.table({**columns, "tags": [[1], [2, 3], []]}), "d.parquet")
    assert "'tags' holds lists" in str(asked("d.parquet"))
    data = answered("d.parquet")
    assert decoded(data) == [["07", "7", "7"], [1.5, None, 2.5]]
    assert data.classes == ["NA", "EU"]


def test_workbooks_as_people_leave_them():
    book = openpyxl.load_workbook(io.BytesIO(workbook(FRAME)))
    book.active["XFD10000"].fill = openpyxl.styles.PatternFill("solid", fgColor="FFFF00")
    hidden = book.copy_worksheet(book.active)
    hidden.sheet_state = "hidden"
    book.save("d.xlsx")
    assert read("d.xlsx").digest == read("iris").digest
    book.active["B4"] = "#DIV/0!"
    book.save("d.xlsx")
    assert "row 4, column 'sepal_width': '#DIV/0!'" in str(asked("d.xlsx"))


def test_orange_roles_and_types_stand():
    text = "kind,zone,who,x|d,d,s,c|class,,meta,|a,1,p,0.5|b,01,q,?|a,?,r,1.5"
    data = read(rows(text.replace(",", "\t"), "d.tab"))
    assert decoded(data) == [["1", "01", ""], [0.5, None, 1.5]]
    assert (labels_of(data), list(data.summary.dropped)) == (["a", "b", "a"], ["who"])


def test_one_letter_categories_are_no_orange_header():
    assert len(read(rows("a,label|c,d|m,c|c,c|m,d")).rows) == 4


def arff(attributes, data):
    declared = "".join(f"@attribute {attribute}\n" for attribute in attributes.split("|"))
    return write("d.arff", f"@relation r\n{declared}@data\n" + data.replace("|", "\n"))


@pytest.mark.parametrize(
    ("declared", "written", "meant"),
    [
        ("{Rose,rose}", "Rose rose", ["Rose", "rose"]),
        ("{null,NA}", "null NA", ["null", "NA"]),
        ("{'?','Y'}", "'?' Y", ["?", "Y"]),
        ("{1,01}", "1 01", ["1", "01"]),
        ("{1 2}", "1.0 2", ["1", "2"]),
        (r"{'a\tb','atb'}", r"'a\tb' atb", ["a\tb", "atb"]),
        (r"""{'5\%',"it's"} % {c}""", r"""'5%' 'it\'s'""", ["5%", "it's"]),
        ("{'{',' x'}", "'{' '\\040x'", ["{", " x"]),
        ("string", "100 '101'", ["100", "101"]),
    ],
)
def test_arff_values_are_exactly_as_declared(declared, written, meant):
    lines = "|".join(f"{value},{value}" for value in written.split())
    data = read(arff(f"f {declared}|class {declared}", lines))
    assert decoded(data) == [meant]
    assert data.classes == meant


@pytest.mark.parametrize(
    "first",
    [
        "1.5 ? 'x'",
        "1.5\t?\tx",
        "1.5,?,x,",
        " '1.5' , ? , x % 7, 8",
        "1.5,?,x,{1}",
        "{0 1.5, 1 ?} % on 1 7",
        "{0 1.5,1 ?,2 'x'}, {1.0}",
    ],
)
def test_arff_rows_in_every_form_that_weka_reads(first):
    data = read(arff("a real|b numeric|class {x,y}", first + "|{1 2,2 y}|3,4,y"))
    assert decoded(data) == [[1.5, 0, 3], [None, 2, 4]]
    assert labels_of(data) == ["x", "y", "y"]


@pytest.mark.parametrize(
    ("last", "words"),
    [
        ("{0 1.5,1 2.", "line 8.*cut"),
        ("{0 1,0 2}", "line 8.*twice"),
        ("{3 1}", "line 8.*no attribute number '3'"),
        ("1,2,x,{3}", "line 8.*instance weight"),
        ("1,2,'x", "line 8.*quote"),
        ("1,2", "line 8.*2 cells"),
        ("1,2,X", "line 8.*'X' is not among"),
    ],
)
def test_faulty_arff_rows_are_named(last, words):
    with pytest.raises(InputError, match=words):
        read(arff("a real|b numeric|class {x,y}", "1,2,x|3,4,y|" + last))


def test_the_last_arff_attribute_is_a_guess_and_not_declared():
    assert label_is_asked(arff("party {p,q}|tax {0,1}|aid {n,y}", "p,0,y|q,1,n"))
    summary = read(arff("age numeric|aid {n,y}", "1.5,y|2.5,n")).summary
    assert summary.label == "aid"
    assert "declared" not in summary.label_reason


def test_encodings():
    russian = IRIS.replace("setosa", "щетинистый")
    write("d.csv", russian.encode("cp1251"))
    assert "encoding: cp1252" in one_line(read("d.csv").summary)
    data = read("d.csv", encoding="windows-1251")
    assert data.classes[0] == "щетинистый"
    assert "encoding: cp1251" in one_line(data.summary)
    assert "encoding" not in one_line(read("iris").summary)
    assert read(write("d.csv", russian.encode("utf-16-le")), encoding="utf-16-le").classes == (
        data.classes
    )
    assert (
        read(write("d.csv", IRIS.replace("setosa", "sétosa€").encode("cp1252"))).classes[0]
        == "sétosa€"
    )
    fails(IRIS.encode() + b"1,2,3,4,\0\n", "line 152", "--encoding")
    with pytest.raises(InputError, match="is no encoding"):
        read("iris", encoding="hex")


@pytest.mark.parametrize("form", ["named", "classes as names", "numbered classes", "workbook"])
def test_samples_in_columns(form):
    frame = FRAME.iloc[:, [4, 0, 1, 2, 3]].set_axis([f"s{i}" for i in range(150)])
    if form == "numbered classes":
        frame["class"] = Y
    turned = frame.astype(object).T.rename_axis("gene").reset_index()
    name = "d.xlsx" if form == "workbook" else "d.csv"
    if form == "workbook":
        write(name, workbook(turned))
    else:
        turned.to_csv(name, index=False, header=form != "classes as names")
    assert offered(name) == [("transpose", "")]
    assert read(name, transpose=True).digest == read("iris").digest


def test_a_row_of_classes_below_the_header_is_not_taken_for_units():
    genes = [f"g{i}," + ",".join(f"{i}.{j}5" for j in range(6)) for i in range(20)]
    write("d.csv", "\n".join(["gene,s1,s2,s3,s4,s5,s6", "state,ill,ill,ill,ok,ok,ok", *genes]))
    assert offered("d.csv")[0] == ("transpose", "")
    assert read("d.csv", transpose=True, label="state").classes == ["ill", "ok"]


def test_a_header_that_is_one_name_short():
    text = FRAME.set_index("class").to_csv(index_label=False)
    assert text.startswith("sepal_length,")
    assert read(write("d.csv", text)).digest == read(saved(FRAME, "e.csv")).digest
