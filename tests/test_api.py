from pathlib import Path

import numpy as np
import pandas as pd
from helpers import config

import knnlab


def test_run_returns_runs_csv_and_writes_only_when_asked():
    path = config(k=[1, 3], repeats=2)
    runs = knnlab.run(path)
    assert list(Path().iterdir()) == [path]
    knnlab.run({"dataset": "iris", "k": range(1, 4, 2), "repeats": 2}, out="out")
    pd.testing.assert_frame_equal(runs, pd.read_csv("out/runs.csv", dtype={"iterations": "Int64"}))


def test_columns_of_every_number_type_are_read_as_a_file_gives_them():
    rng = np.random.default_rng(0)
    kinds = ["f8", "i1", "f4", "u2", "f8", "Int64", "f2", "i8", "f4", "Float32"]
    frame = pd.DataFrame({f"x{i}": rng.integers(9, size=40) for i in range(len(kinds))})
    frame = frame.astype(dict(zip(frame, kinds, strict=True)))
    frame["x2"] /= 10
    frame["label"] = rng.choice(["yes", "no"], 40)
    frame.to_csv("d.csv", index=False)
    in_memory, on_disk = (knnlab.fit(data, k=3).neighbours(data) for data in (frame, "d.csv"))
    pd.testing.assert_frame_equal(in_memory, on_disk)
