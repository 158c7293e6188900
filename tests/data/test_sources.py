"""Second files, DataFrames and patterns of paths."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import IRIS, read, write
from reading import FRAME, decoded, load, noise, rows, saved, source
from scipy import sparse

from knnlab import InputError
from knnlab.data.dataset import load_datasets
from knnlab.data.new_rows import read_new
from knnlab.options.nodes import from_python
from knnlab.study.sources import parse_sources


def second(train, new, **options):
    schema = pickle.loads(pickle.dumps(read(rows(train, "t.csv"), **options).schema))
    return read_new(source(rows(new, "n.csv") if isinstance(new, str) else new), schema)


def test_a_test_file_is_read_in_the_training_files_terms():
    train = rows("site,colour,size,label|p,red,1.5,a|p,blue,2.5,b|q,,3.5,a", "t.csv")
    test = rows("Label;Size;Colour;site|B;1,5;Blue;r|c;?;green;q|?;1;red;r|a;2;NA;r", "n.csv")
    data = read(train, test=test, group="site")
    assert np.array_equal(data.test.rows, [[1, 1.5], [-1, np.nan], [0, 2]], equal_nan=True)
    assert data.test.labels.tolist() == [1, 2, 0]
    assert data.test.groups.tolist() == [0, 1, 0]
    assert data.summary.class_counts == {"a": 2, "b": 1, "c": 0}
    notes = "; ".join(data.summary.notes)
    assert all(words in notes for words in ["'green'", "lacks: 'c'", "line 4", "shares 1 group"])
    other = read(train, test=rows("label,size,colour|a,1,red", "n.csv"), group="site")
    assert len({data.digest, other.digest, read(train, group="site").digest}) == 3


def test_test_files_that_cannot_be_used():
    with pytest.raises(InputError, match="needs labels"):
        read("iris", test=saved(FRAME.drop(columns="class")))
    with pytest.raises(InputError, match="training file itself"):
        read(saved(FRAME), test="./d.csv")


def test_a_second_file_does_not_decide_the_decimal_mark_again():
    train = "a,b,label|1.120,0.5,x|500.1,0.4,y"
    assert second(train, "a,b|1.125,3").rows.tolist() == [[1.125, 3]]
    assert second(train, "a;b|1,125;0,5|2,5;1").rows.tolist() == [[1.125, 0.5], [2.5, 1]]
    for new in 'a,b|1.125,"0,5"', 'a,b|1.125,1|"0,5",1':
        with pytest.raises(InputError, match=r"line 2, column 'a': '1\.125' could be"):
            second(train, new)


def test_a_bare_number_is_not_taken_for_a_percentage():
    train = "share,label|18%,lo|80%,hi"
    assert second(train, "share|79 %").rows.tolist() == [[79]]
    with pytest.raises(InputError, match=r"row 1, column 'share': '0\.8' has no unit"):
        second(train, pd.DataFrame({"share": [0.8]}))


def test_a_misnamed_header_is_not_classified():
    train = "colour,size,label|red,big,p|blue,small,q"
    with pytest.raises(InputError, match="'colour', 'size' cannot be found"):
        second(train, "sz,color|big,red|small,blue")
    assert second(train, "blue,big|red,small").rows.tolist() == [[0, 0], [1, 1]]


def test_reading_options_hold_for_the_second_file():
    write("t.csv", "town,a,label\nТверь,1,x\nОмск,2,y\n".encode("cp1251"))
    schema = read("t.csv", encoding="cp1251", missing="none").schema
    for encoding in "cp1251", "utf-8":
        new = read_new(source(write("n.csv", "town,a\nОмск,none\n".encode(encoding))), schema)
        assert np.array_equal(new.rows, [[0, np.nan]], equal_nan=True)


def test_a_libsvm_test_file_may_lack_the_last_features():
    data = read(rows("+1 1:1 3:5|-1 2:2 3:1|-1 1:4", "t"), test=rows("-1 2:7|1 1:2", "n"))
    assert data.test.rows.tolist() == [[0, 7, 0], [2, 0, 0]]
    assert data.test.labels.tolist() == [1, 0]


def test_new_rows_keep_their_own_cells_however_many_they_are():
    new = second("a,b,c,d,label|1,2,3,4,x|5,6,7,8,y", "a,b,c,d" + "|1,2,1.50,4" * 500)
    assert set(new.table.columns[2].to_pylist()) == {"1.50"}
    assert new.labels is None


def mixed(count=60):
    rng = np.random.default_rng(0)
    gaps = rng.random(count) < 0.2
    return pd.DataFrame(
        {
            "Id": range(count),
            "weight": np.where(gaps, np.nan, rng.normal(size=count)),
            "short": (rng.normal(size=count) * 10.0 ** rng.integers(-9, 6, count)).astype("f4"),
            "count": pd.array(np.where(gaps, None, rng.integers(9, size=count)), "Int64"),
            "flag": rng.random(count) < 0.5,
            "town": np.where(gaps, None, rng.choice(["Oslo", "oslo ", "Lima"], count)),
            "size": pd.Categorical(rng.choice(["S", "L"], count), ["XL", "L", "S"]),
            "tick": np.where(gaps, 1.0, np.nan),
            "label": rng.choice([3, 7], count),
        }
    )


def test_a_frame_gives_the_arrays_of_its_file_and_stays_as_it_was():
    frame = mixed().sample(frac=1, random_state=0)
    before = frame.copy(deep=True)
    data = load(frame)
    frame.to_parquet("d.parquet")
    assert data.digest == read(saved(frame)).digest == read("d.parquet").digest
    assert data.summary.dropped == {"Id": "an id"}
    assert np.array_equal(read_new(source(frame), data.schema).rows, data.rows, equal_nan=True)
    data.rows[:] = 0
    pd.testing.assert_frame_equal(frame, before)


def test_dtypes_are_respected():
    frame = pd.DataFrame(
        {"zip": ["01", "1", "01"], "zone": pd.Categorical([1, 2, 1]), "label": [True, False, True]}
    )
    data = load(frame)
    assert decoded(data) == [["01", "1", "01"], ["1", "2", "1"]]
    assert [repr(value) for value in data.schema.class_values] == ["True", "False"]
    assert read(rows("a,label|1,7|2,-1")).schema.class_values == [7, -1]
    with pytest.raises(InputError, match="'u' holds numbers that are stored as text"):
        load(noise(40).astype(str))


def test_labels_beside_the_features():
    features, labels = FRAME.drop(columns="class"), FRAME["class"]
    forms = [
        (features, labels),
        (features, labels.tolist()),
        (features.to_numpy(), labels.to_numpy()),
        (sparse.csr_array(features.to_numpy()), labels.to_frame()),
    ]
    assert {load(x, label=y).digest for x, y in forms} == {read("iris").digest}
    data = load(
        features,
        label=labels,
        test={"data": features.to_numpy(), "label": labels},
        leak_check=False,
    )
    assert np.array_equal(data.test.labels, data.labels)
    with pytest.raises(InputError, match="150 rows"):
        load(features, label=labels[:10])
    with pytest.raises(InputError, match="holds lists"):
        load(features, label=[[1], [1, 2]] * 75)
    with pytest.raises(InputError, match="not valid Unicode"):
        load(features.assign(note=pd.Series(["a\ud800"] * 150, dtype=object)))
    with pytest.raises(InputError, match="index differs"):
        load(features, label=labels[::-1])


def test_a_named_index_is_a_column():
    frame = noise(40).set_axis(pd.Index(np.arange(40) // 2, name="patient"))
    with pytest.raises(InputError, match=r'"data": \.\.\., "name": "data", "group": "patient"'):
        load(frame)
    assert load(frame, group="patient").summary.groups == 20


def sources(given):
    return parse_sources(from_python(given, "test"), Path())


def test_a_pattern_names_its_files_in_order_with_the_same_keys():
    for name in "sets/b.csv", "sets/a.csv", "sets/c.txt", "sets/more/a.csv", "[x].csv":
        write(name, IRIS)
    found = sources({"path": "sets/*.csv", "label": "last", "drop": 1})
    assert [(one.name, one.given()["path"]) for one in found] == [
        ("a", "sets/a.csv"),
        ("b", "sets/b.csv"),
    ]
    assert [data.summary.features for data in load_datasets(found)] == [3, 3]
    assert [one.name for one in sources("sets/**/*.csv")] == ["sets-a.csv", "b", "more-a.csv"]
    assert [one.name for one in sources(["[x].csv", FRAME, FRAME])] == ["[x]", "data-2", "data-3"]
    with pytest.raises(InputError, match="matches no file"):
        sources("sets/*.arff")


def test_one_answer_serves_every_file_of_a_pattern():
    write("a.csv", IRIS)
    rows("0,1,0|1,0,1|1,1,0", "b.csv")

    with pytest.raises(InputError, match=r"not clear in b\.csv\. Add --label .* first, last"):
        load_datasets(sources("*.csv"))
    datasets = load_datasets(sources({"path": "*.csv", "label": "last"}))
    assert [data.summary.label for data in datasets] == ["class", "column 3"]


def test_the_problems_of_several_files_come_in_one_message():
    write("a.csv", IRIS.replace("4.9", "oops", 1))
    write("b.csv", IRIS)
    write("c.csv", "")
    with pytest.raises(InputError, match=r"(?s)2 of the 3.*a\.csv.*'oops'.*c\.csv.*no rows"):
        load_datasets(sources("*.csv"))
