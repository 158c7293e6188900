"""Large inputs through the commands and the Python model, beside pandas and scikit-learn."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.csv
from harness import KNNLAB, best_of, command, heading, race, row
from helpers import write
from sklearn.neighbors import KNeighborsClassifier

import knnlab

PREDICT = """
import pandas as pd
from sklearn.neighbors import KNeighborsClassifier
known, new = pd.read_csv("known.csv"), pd.read_csv("new.csv")
features = known.columns[:-1]
model = KNeighborsClassifier(5).fit(known[features].fillna(0), known["label"])
shares = pd.DataFrame(model.predict_proba(new[features].fillna(0))).add_prefix("share_")
pd.concat([new, shares], axis=1).to_csv("theirs.csv", index=False)
"""


def large_tables():
    rng = np.random.default_rng(0)
    pixels = rng.integers(256, size=(784, 70_000), dtype="u1")
    pixels[rng.integers(100, size=pixels.shape, dtype="u1") >= 44] = 0
    floats = rng.normal(size=(20, 400_000)).round(6)
    words = np.array(["north", "south", "east", "west", "centre"])
    for what, columns in {
        "pixels": list(pixels),
        "floats with gaps": [pyarrow.array(x, mask=rng.random(len(x)) < 0.05) for x in floats],
        "words": list(words[rng.integers(5, size=(20, 400_000))]),
    }.items():
        named = {f"x{i}": column for i, column in enumerate(columns)}
        yield what, pyarrow.table({**named, "label": rng.integers(10, size=len(columns[0]))})


def against(work, peer, script, *arguments):
    theirs = command(sys.executable, write("peer.py", script), count=2)
    ours = command(KNNLAB, *arguments, count=2)
    row(work, peer, theirs, ours, f"{theirs.seconds / ours.seconds:.1f}x")


def reading():
    for what, table in large_tables():
        pyarrow.csv.write_csv(table, "d.csv")
        size = Path("d.csv").stat().st_size / 1e6
        work = f"`inspect`, {size:.0f} MB of {len(table):,} x {table.num_columns - 1} {what}"
        script = "import pandas; pandas.read_csv('d.csv')"
        against(work, "pandas' `read_csv`", script, "inspect", "d.csv")


def transposed():
    rng = np.random.default_rng(0)
    genes = pd.DataFrame(rng.normal(8, 2, (400, 20_000)).round(4)).add_prefix("gene")
    genes.insert(0, "class", rng.choice(["tumour", "normal"], 400))
    genes.T.add_prefix("sample").to_csv("genes.csv")
    script = "import pandas; pandas.read_csv('genes.csv', skiprows=[1], index_col=0).T"
    work = "`inspect --transpose`, 20,000 genes of 400 samples"
    against(work, "pandas' `read_csv`", script, "inspect", "genes.csv", "--transpose")


def predicting():
    for (what, table), count in zip(large_tables(), [20_000, 400_000], strict=False):
        pyarrow.csv.write_csv(table[:5000], "known.csv")
        pyarrow.csv.write_csv(table[:count], "new.csv")
        work = f"`predict`, {count:,} x {table.num_columns - 1} {what}, from 5,000 rows"
        options = "known.csv", "new.csv", "--k", 5, "--out", "ours.csv"
        against(work, "a pandas and scikit-learn script", PREDICT, "predict", *options)
        assert len(pd.read_csv("ours.csv", usecols=[0])) == count


def model(count, width):
    rows = np.random.default_rng(0).normal(size=(count, width))
    frame, labels = pd.DataFrame(rows).add_prefix("f"), rows[:, 0] > 0
    their_time, theirs = best_of(3, lambda: KNeighborsClassifier(5).fit(frame, labels))
    our_time, ours = best_of(3, lambda: knnlab.fit(frame, labels, k=5, scale="none"))
    race(f"`knnlab.fit` on a frame of {count:,} x {width:,}", "scikit-learn", their_time, our_time)
    for new in frame[:1] + 0.5, frame[:2000] + 0.5:
        their_time, expected = best_of(5, lambda new=new: theirs.predict(new))
        our_time, found = best_of(5, lambda new=new: ours.predict(new))
        assert np.array_equal(found, expected)
        race(f"Its `predict`, rows: {len(new):,}", "scikit-learn", their_time, our_time)


def models():
    for shape in (5000, 12), (100_000, 30), (2000, 2000):
        model(*shape)


def main():
    heading("Work", "Peer", "Peer's time", "knnlab", "Ratio")
    reading()
    transposed()
    predicting()
    models()
