from pathlib import Path

import pandas as pd
from helpers import config

import knnlab


def test_run_returns_runs_csv_and_writes_only_when_asked():
    path = config(k=[1, 3], repeats=2)
    runs = knnlab.run(path)
    assert list(Path().iterdir()) == [path]
    knnlab.run({"dataset": "iris", "k": range(1, 4, 2), "repeats": 2}, out="out")
    pd.testing.assert_frame_equal(runs, pd.read_csv("out/runs.csv", dtype={"iterations": "Int64"}))
