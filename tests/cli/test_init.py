from pathlib import Path

import pandas as pd
import pytest
from helpers import IRIS, cli, write

import knnlab
from knnlab.study.load import load_study

pytestmark = pytest.mark.usefixtures("no_figures")


@pytest.mark.parametrize("name", ["iris", "my data: #1.csv", "no.csv"])
def test_a_first_config_runs_from_any_folder(name):
    write(name if name != "iris" else "unused", IRIS)
    assert "CHECK" not in cli("init", name, "--out", "deep/er/c.yaml").stderr
    assert set(knnlab.run("deep/er/c.yaml")["total"]) == {30}


def test_open_questions_are_answered_and_marked():
    header, *lines = IRIS.splitlines()
    rows = [f"{i // 3},{line}" for i, line in enumerate(lines)]
    write("d.csv", "\n".join([f"patient_id,{header}", *rows]))
    assert "1 line marked CHECK" in cli("init", "d.csv").stderr
    text = Path("d.yaml").read_text()
    assert "# CHECK:" in text.split("\n  group: patient_id")[0].splitlines()[-1]
    assert load_study("d.yaml").sources[0].group.text == "patient_id"
    cli("run", "d.yaml", "--out", "out")
    assert set(pd.read_csv("out/runs.csv")["groups"]) == {50}


def test_an_existing_file_is_kept():
    write("iris.yaml", "mine")
    assert "exists already" in cli("init", "iris", status=2).stderr
    assert Path("iris.yaml").read_text() == "mine"
