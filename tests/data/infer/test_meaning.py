"""Labels, subjects, copies and the questions that are asked about them."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import yaml
from helpers import IRIS, read, write
from reading import (
    FRAME,
    answered,
    asked,
    decoded,
    fails,
    label_is_asked,
    labels_of,
    load,
    noise,
    offered,
    rows,
    saved,
)

from knnlab import InputError
from knnlab.cli.asking import as_arguments
from knnlab.data.infer.roles import stem
from knnlab.data.summary import in_full, one_line

SUBJECT = np.arange(120) // 4
PATIENTS = noise(120).assign(label=np.random.default_rng(1).choice(["ill", "well"], 30)[SUBJECT])


def passengers():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "PassengerId": range(1, 101),
            "Survived": rng.integers(2, size=100),
            "Name": [f"Traveller {i * 7919 % 1000} of the line" for i in range(100)],
            "Rooms": rng.choice(["1", "2", "3plus"], 100),
            "Ticket": [f"{'PC ' if i % 4 == 0 else ''}{i // 3 * 2 + i % 2}" for i in range(100)],
            "Fare": [f"{fare:.2f}" if fare > 9 else "free" for fare in rng.uniform(5, 80, 100)],
            "Port": rng.choice(["S", "C", "Q"], 100),
        }
    )


def test_every_question_comes_at_once_with_the_answers_to_paste():
    error = asked(saved(passengers(), "my data.csv"), drop="Name", label="Survived")
    wanted = "--categorical Rooms --drop Ticket --missing free"
    assert as_arguments(error.options) == wanted.split()
    keys = yaml.safe_load(str(error).splitlines()[-1])["dataset"]
    assert keys["drop"] == ["Name", "Ticket"]
    assert read(**keys).summary.feature_names == ["Rooms", "Fare", "Port"]
    assert str(pickle.loads(pickle.dumps(error))) == str(error)


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("size,y,tree|1.5,1,oak|2.5,2,elm|3.5,1,elm|4.5,2,oak", None),
        ("Class,age,Passed|1st,1.5,yes|2nd,2.5,no|1st,3.5,no|2nd,4.5,yes", None),
        ("survived,class,age|1,first,1.5|0,third,2.5|0,first,3.5|1,third,4.5", None),
        ("u,v,train|1.5,2.5,T|2.5,1.5,F|3.5,0.5,T|4.5,3.5,F", None),
        ("u,v,male|1.5,2.5,1|2.5,1.5,0|3.5,0.5,1|4.5,3.5,0", None),
        ("u,days,strength|1.5,7,2.5|2.5,14,1.5|3.5,7,0.5|4.5,14,3.5", None),
        ("u,v,tree|1.5,2.5,oak|2.5,1.5,elm|3.5,0.5,oak|4.5,3.5,elm", "tree"),
        ("size,illness,group|1.5,flu,A|2.5,cold,A|3.5,flu,B|4.5,cold,B", None),
        ("job,age,y|a,1.5,yes|b,2.5,no|b,3.5,yes|a,4.5,no", "y"),
        ("class,p1,p2|a,0,1|b,1,0|a,1,1|b,0,0", None),
        ("species,mass,sex|a,1.5,m|b,2.5,f|a,3.5,f|b,4.5,m", "species"),
        ("x,y,label|1,1,a|2,1,b|1,2,a|2,2,b", "label"),
    ],
)
def test_the_label_is_taken_only_if_it_is_plainly_named_or_the_sole_candidate(text, label):
    if label:
        assert read(rows(text)).summary.label == label
    else:
        assert label_is_asked(rows(text))


@pytest.mark.parametrize(
    ("cells", "label"),
    [
        (lambda i: f"{i * 7 % 31},{i}.5,{'ab'[i % 2]}", "column 3"),
        (lambda i: f"{'ab'[i % 2]},{i}.5,{i % 5}.25", "column 1"),
        (lambda i: f"{i * 7 % 31},{i % 7}.5,{i % 2}", "column 3"),
    ],
)
def test_labels_that_stand_out_without_a_header(cells, label):
    assert read(rows("|".join(map(cells, range(80)))), leak_check=False).summary.label == label


def test_a_few_labels_of_na_are_missing():
    data = read(rows("u,label|" + "1.5,a|2.5,b|" * 5 + "3.5,NA"))
    assert (data.classes, len(data.rows)) == (["a", "b"], 10)


def test_a_column_of_train_and_test_is_neither_label_nor_feature():
    frame = FRAME.rename(columns={"class": "plant"}).assign(part=["train", "test"] * 75)
    assert label_is_asked(saved(frame))
    assert answered("d.csv", label="plant").digest == read("iris").digest


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        ("1 2.5 1.0 2.5 1 1 1", ["1", "2.5"]),
        ("01 001 01 001", ["01", "001"]),
        ("+1 -1 1 -1", ["+1", "-1"]),
        ("1 2 U 2", ["1", "2", "U"]),
    ],
)
def test_spellings_of_a_class(labels, classes):
    text = "a,label|" + "|".join(f"{i}.5,{label}" for i, label in enumerate(labels.split()))
    assert read(rows(text)).classes == classes


def classes_file(*names):
    return saved(noise(60).assign(label=np.resize(names, 60)))


@pytest.mark.parametrize(
    "names", ["C C++ C#", "A+ A- A AB+", "<=50K >50K", ".NET NET", "+ -", "3a 3b 3", "5mg 10mg"]
)
def test_classes_that_only_look_alike_stay_apart(names):
    assert read(classes_file(*names.split())).classes == names.split()


@pytest.mark.parametrize("names", ["AaBb AABB aabb", "Bbb BBB wt", "A/a a/a", "c C", "b. B"])
def test_codes_that_differ_in_case_are_never_merged_unasked(names):
    assert answered(classes_file(*names.split())).classes == names.split()


def test_a_final_full_stop_makes_no_class():
    assert read(classes_file("<=50K", ">50K", "<=50K.", ">50K.")).classes == ["<=50K", ">50K"]
    assert read(classes_file("A", "B", "A.")).classes == ["A", "B"]


def test_very_large_floats_are_neither_ids_nor_gaps():
    frame = noise(50)
    large = frame[["u", "v"]] * 1e25
    frame.assign(**large).to_csv("d.csv", header=False, index=False)
    assert np.array_equal(read("d.csv").rows, large)
    assert load(frame.assign(label=large["u"] + 1e23), leak_check=False).task == "regression"
    with pytest.raises(InputError, match=r"row 1, column 'u'.* is too large"):
        load(frame.assign(**large * 1e125))


@pytest.mark.parametrize("name", ["X", "...1", "Unnamed: 0.1"])
def test_the_row_numbers_of_a_sample_are_no_feature(name):
    FRAME.sample(90, random_state=0).rename_axis(name).to_csv("d.csv")
    try:
        data = read("d.csv")
    except InputError:
        data = answered("d.csv")
    assert list(data.summary.dropped) == [name]


def test_units_and_questions_below_the_header_are_no_rows():
    header, body = IRIS.split("\n", 1)
    for lines in ["cm,cm,cm,cm,"], ["How long?,How wide?,Petal?,And?,Kind", "{a},{b},{c},{d},{e}"]:
        data = read(write("d.csv", "\n".join([header, *lines, body])))
        assert data.digest == read("iris").digest
        assert "line 2" in data.summary.notes[0]
    fails("\n".join([header, "<0.1,<0.1,<0.1,<0.1,setosa", body]), "line 2", "'<0.1'")


def test_every_column_is_listed_for_the_label_and_prices_are_no_classes():
    rng = np.random.default_rng(0)
    columns = {"style": rng.choice([20, 30, 60, 120], 900), "zone": rng.choice(["a", "b"], 900)}
    frame = pd.DataFrame(columns).assign(price=rng.normal(300, 30, 900).round() * 500)
    assert str(asked(saved(frame))).endswith("Add --label and a column: style, zone, price.")
    assert read("d.csv", label="price").task == "regression"


def test_shared_stems_are_found_among_many_ids():
    ids = [f"s{i // 3}_{i % 3}" for i in range(21_000)]
    thrice = noise(7_000).loc[np.arange(21_000) // 3].assign(w=noise(21_000, 1)["u"].to_numpy())
    with pytest.raises(InputError, match="--group-stem take"):
        load(thrice.assign(take=ids))
    names = [f"s{i}" for i in range(21_000)]
    assert list(load(noise(21_000).assign(take=names), label="label").summary.dropped) == ["take"]


def test_milli_and_mega_are_two_units():
    text = "power,label|" + "|".join(f"{i}.5 mW,{'ab'[i % 2]}" for i in range(9))
    assert "'2 MW' is not a number" in str(asked(rows(text + "|2 MW,a")))


def test_absence_is_a_value():
    data = read(rows("tick,flag,region,size,label|x,,NA,1,a|,1,EU,,b|x,1,,3,a|?,,NA,4,b"))
    assert decoded(data) == [
        ["x", "", "x", ""],
        ["", "1", "1", ""],
        ["NA", "EU", "", "NA"],
        [1, None, 3, 4],
    ]
    assert data.summary.missing_values == {"tick": 2, "flag": 2, "region": 1, "size": 1}


def test_a_measurement_that_is_mostly_a_word_is_asked_about():
    path = rows("lead,label|" + "n.d.,a|" * 9 + "0.5,b|1.5,b|-999.0,b")
    assert offered(path) == [("missing", "n.d.")]
    assert decoded(read(path, missing=["N.D.", "-999"])) == [[None] * 9 + [0.5, 1.5, None]]


def test_a_point_before_three_digits_needs_evidence():
    path = rows("price;label|450;lo|999;lo|1.200;hi|2.400;hi")
    assert "line 4, column 'price': '1.200' could be 1.2 or 1200" in str(asked(path))
    assert decoded(read(path, decimal="comma")) == [[450, 999, 1200, 2400]]
    assert decoded(read(rows("price;label|4;lo|0.125;lo|1.200;hi"))) == [[4, 0.125, 1.2]]
    assert offered(rows('a,b,label|1.250,3,x|2.125,"4,5",y|1,3,x|2,3,y'))[0][0] == "decimal"


@pytest.mark.parametrize("name", ["Total", "Summe", ""])
@pytest.mark.parametrize("mark", [".", ","])
def test_a_row_of_sums_is_left_out(name, mark):
    sums = ",".join(f"{total:.1f}" for total in FRAME.iloc[:, :4].sum())
    text = f"{IRIS}{sums},{name}\n5.8,3.1,3.8,1.2,Mean\n".replace(",", ";").replace(".", mark)
    data = read(write("d.csv", text))
    assert data.digest == read("iris").digest
    assert data.summary.notes == ["left out as totals: line 152, 153"]


def test_a_class_named_like_a_total_keeps_its_rows():
    assert len(read(write("d.csv", IRIS.replace("virginica", "max"))).rows) == 150


@pytest.mark.parametrize(
    ("name", "cells", "key"),
    [
        ("userid", SUBJECT, "group"),
        ("Patient #", SUBJECT + 100, "group"),
        ("id", SUBJECT, "group"),
        ("owner", SUBJECT * 37 % 101, "group"),
        ("who", [f"person {chr(65 + i)}." for i in SUBJECT], "group"),
        ("name", [f"phon_R01_S{i // 4:02}_{i % 4 + 1}" for i in range(120)], "group_stem"),
        ("file", [f"p{i // 4}-take{i % 4}.wav" for i in range(120)], "group_stem"),
        ("slide", [f"T{i // 4}{'abcd'[i % 4]}" for i in range(120)], "group_stem"),
    ],
)
def test_subjects_are_offered_as_groups_first(name, cells, key):
    path = saved(PATIENTS.assign(**{name: cells}).sample(frac=1, random_state=0))
    assert [option[0] for option in offered(path)] == [key]
    data = answered(path)
    assert np.array_equal(
        data.groups, pd.factorize(pd.Series(SUBJECT).sample(frac=1, random_state=0))[0]
    )
    assert data.summary.feature_names == ["u", "v"]
    assert f"30 groups by {name}" in one_line(data.summary)
    assert data.digest != read(path, drop=name).digest
    assert np.array_equal(read(path, group=name).groups, data.groups)


def test_copies_that_are_kept_together_are_not_called_groups():
    data = load(pd.concat([noise(30)] * 2))
    summary = replace(data, groups=data.copies).summary
    assert "group" not in one_line(summary)
    assert "Groups" not in in_full(summary)


def test_stems():
    names = ["phon_R01_S01_3", "S1 (2).png", "a12b", "plain", "17"]
    assert list(map(stem, names)) == ["phon_R01_S01", "S1", "a12", "plain", "17"]


def test_ordinary_columns_raise_no_question():
    rng = np.random.default_rng(0)
    frame = noise(400).assign(
        age=rng.integers(20, 70, 400), town=rng.choice(list("abcdefghijkl"), 400)
    )
    frame.insert(0, "income", rng.choice(np.arange(20_000, 90_000), 400, replace=False))
    features = ["income", "u", "v", "age", "town"]
    by_age = frame.assign(label=frame["age"] + 5 * frame["u"] > 45)
    rare = frame.assign(label=np.arange(400) % 100 == 7)
    for table in frame, by_age, rare, pd.concat([frame, frame]), frame.sort_values("u"):
        assert read(saved(table)).summary.feature_names == features


def test_repeated_rows_do_not_make_subjects_of_a_measurement():
    frame = noise(600).assign(weight=np.random.default_rng(1).integers(10_000, size=600))
    assert read(saved(pd.concat([frame] * 5))).summary.features == 3


def test_groups_that_cannot_be_used():
    text = PATIENTS.assign(site="one").to_csv(index=False)
    fails(text, "one group", group="site")
    with pytest.raises(InputError, match="both the label and the group"):
        read("d.csv", group="label", label="label")
    data = read(rows("site,a,label|p,1,x|,2,y|P,3,x|,4,y"), group="site")
    assert data.groups.tolist() == [0, 1, 0, 2]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("timestamp", 1.7e9 + np.random.default_rng(0).uniform(0, 1e5, 150)),
        ("elapsed", np.arange(150) * 0.37),
        ("countdown", -(np.arange(150) // 3) / 2),
    ],
)
def test_clocks_are_asked_about(name, cells):
    assert offered(saved(FRAME.assign(**{name: cells}))) == [("drop", name)]


def test_copies_and_whether_they_can_be_chance():
    rng = np.random.default_rng(0)

    def chance(features):
        data = load(features, label=np.arange(len(features)) % 2)
        distinct = np.unique(features, axis=0, return_inverse=True)[1]
        assert np.array_equal(data.copies, pd.factorize(distinct)[0])
        assert data.summary.duplicate_rows == len(features) - distinct.max() - 1 > 0
        return data.summary.copies_are_chance

    measured = rng.normal(size=(200, 4)).round(2)
    assert not chance(np.vstack([measured, measured]))
    assert not chance(np.vstack([measured, measured[:1]]))
    assert not chance(np.tile(rng.integers(2, size=(100, 40)), (2, 1)))
    assert chance(rng.integers(3, size=(900, 3)))
    assert chance(np.eye(6)[rng.integers(6, size=500)])
    votes = (rng.random((400, 20)) < 0.1) ^ (rng.random((400, 1)) < 0.5)  # columns that go together
    assert chance(votes.astype(int))


def test_the_positive_class():
    def positive(labels, **keys):
        return load(np.arange(len(labels))[:, None] / 3, label=labels, **keys).summary.positive

    assert positive(["ill", "well", "well"]) == positive(["well", "well", "ill"]) == "ill"
    assert positive(["no", "yes"]) == positive(["yes", "no"]) == "yes"
    assert positive(["-1", "+1"]) == "+1"
    assert positive(["a", "b", "c"]) is None
    assert positive(["a", "B", "c"], positive="b") == "B"
    with pytest.raises(InputError, match="Did you mean 'setosa'"):
        read("iris", positive="setoza")
    assert read("wine", positive=read("wine").classes[1]).digest != read("wine").digest


AMOUNTS = np.random.default_rng(0).normal(50, 9, 120).round(2)


def test_a_continuous_target_means_regression():
    data = read(saved(noise(120).assign(label=AMOUNTS)))
    assert (data.task, data.classes, data.positive) == ("regression", [], None)
    assert np.array_equal(data.labels, AMOUNTS)
    assert "regression on label" in one_line(data.summary)
    assert "regression" in in_full(data.summary)["Task"]
    assert read("iris", label="sepal_length").task == "regression"


def test_a_target_that_could_be_either_is_asked_about():
    for values in AMOUNTS.round().clip(42, 58), (AMOUNTS / 2).round().clip(18, 32) / 2:
        path = saved(noise(120).assign(label=values))
        assert offered(path) == [("task", "regression")]
        assert np.array_equal(read(path, task="regression").labels, values)
        assert list(map(float, labels_of(read(path, task="classification")))) == values.tolist()
    grades = saved(noise(120).assign(label=AMOUNTS // 10))
    assert read(grades).task == "classification"
    assert read(grades, task="regression").labels.tolist() == (AMOUNTS // 10).tolist()


def test_spoiled_targets():
    def spoiled(cell):
        return noise(120).assign(label=[*AMOUNTS[:5], cell, *AMOUNTS[6:]])

    for cell in "oops", np.inf:
        fails(spoiled(cell).to_csv(index=False), f"line 7, column 'label': '{cell}'")
        assert len(answered("d.csv").rows) == 119
        with pytest.raises(InputError, match=f"row 6, column 'label': '{cell}'"):
            load(spoiled(cell))
    with pytest.raises(InputError, match="row 6, column 'label': 'oops'"):
        load(pd.read_csv(saved(spoiled("oops"))))
    data = read(saved(spoiled(np.nan)))
    assert data.summary.notes == ["left out 1 row whose label is missing (line 7)"]
    assert np.array_equal(data.labels, np.delete(AMOUNTS, 5))
    fails(noise(30).assign(label=2.5).to_csv(index=False), "constant", task="regression")
    fails(noise(30).assign(label=np.nan).to_csv(index=False), "missing", label="label")
    fails(IRIS, "line 2", "'setosa' is no number", task="regression")
