"""Result folders that earlier releases wrote, less their images, still open and still resume."""

import json
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, cli, results_of

from knnlab.study.manifest import FORMAT
from knnlab.study.migrations import complete_runs


@pytest.fixture(params=sorted(ROOT.glob("tests/released/*.zip")), ids=lambda path: path.stem)
def before(request):
    shutil.unpack_archive(request.param)
    return results_of("out")


def stored_tasks():
    with closing(sqlite3.connect("out/.knnlab/store.sqlite")) as store:
        return set(store.execute("SELECT * FROM outcomes"))


def test_report_rebuilds_the_same_tables_and_methods(before):
    for table in Path("out").rglob("table-*"):
        table.unlink()
    for _ in range(2):  # the second reads what the first wrote
        assert "edited" not in cli("report", "out").stderr
        after = results_of("out")
        kept = [
            name for name in before if re.search(r"table-|runs|confusion|curves|(?<!-)feat", name)
        ]
        assert len(kept) >= 13
        assert [name for name in kept if after[name] != before[name]] == []
        old, new = (files["report.md"].decode() for files in (before, after))
        described = re.findall(r"We ran .*? \(seed|[\w-]+ is (?:exact|the GWO|KNN).*?\. ", old)
        assert len(described) >= 4
        assert [words for words in described if words not in new] == []


def test_a_run_into_the_folder_works_and_loses_nothing(before):
    tasks = stored_tasks()
    cli("run", "study.yaml", "--out", "out")
    cli("run", "study.yaml", "--out", "new")
    assert results_of("out") == results_of("new")
    assert json.loads(Path("out/manifest.json").read_text())["format_version"] == FORMAT
    assert tasks < stored_tasks()


def test_a_score_that_version_2_left_empty_for_a_failed_model_counts_as_zero():
    runs = pd.DataFrame({"accuracy": [50, 90, None], "mcc": [None, 0.8, None], "score": "accuracy"})
    assert complete_runs(runs, None)["mcc"].tolist() == pytest.approx([0, 0.8, np.nan], nan_ok=True)
