"""How often the test between two engines errs, and how often it finds a real gap."""

from itertools import product

import numpy as np
from harness import heading, row
from simulation import (
    KS,
    STRONG,
    WEAK,
    Design,
    forward_rate,
    knn_gaps,
    per_cell_rates,
    pooled_rates,
    rate_on_a_test_file,
    rates,
    search_gaps,
)

STUDIES, SEARCH_STUDIES = 2000, 300
SIGNALS = {"weak": (WEAK, WEAK), "strong": (STRONG, STRONG)}
DATA = {"100 rows": (100, 1), "20 groups of 5": (100, 5), "10 groups of 5": (50, 5)}


def _split_name(folds):
    return f"{folds}-fold" if folds else "hold-out"


def _range(values):
    low, high = (f"{100 * value:.1f}" for value in (min(values), max(values)))
    return f"{low}%" if low == high else f"{low}–{high}%"


def _row(names, design, gaps, counts):
    """`gaps` holds an array (studies, splits) for each setting that a cell's range covers."""
    found = np.array([[rates(own[:, :count], design) for own in gaps] for count in counts])
    row(*names, *(_range(own[:, 0]) for own in found), _range(found[..., 1].ravel()))


def false_positives():
    columns = "5 or 10 splits", "20 splits", "100 splits", "Published test"
    heading(f"False positives, k in {KS}, weak and strong signal", "Splits", *columns)
    for seed, (name, folds) in enumerate(product(DATA, (None, 5, 10))):
        rows, size = DATA[name]
        if rows // size >= 2 * (folds or 5):
            designs = [Design(signals, folds, size, rows) for signals in SIGNALS.values()]
            gaps = np.concatenate([knn_gaps(design, STUDIES, 100, seed) for design in designs])
            _row([name, _split_name(folds)], designs[0], gaps, (folds or 5, 20, 100))


def pooled():
    names = "accuracy", "mcc", "auc", "average_precision", "brier", "log_loss", "rmse", "r2"
    heading("False positives on pooled folds, weak and strong signal", *names)
    for data, folds, repeats in (
        ("100 rows", 5, 4),
        ("100 rows", 10, 1),
        ("100 rows", 50, 1),
        ("20 groups of 5", 10, 2),
    ):
        rows, size = DATA[data]
        designs = [Design(signals, folds, size, rows) for signals in SIGNALS.values()]
        found = [pooled_rates(design, STUDIES // 2, repeats, names) for design in designs]
        row(
            f"{data}, {repeats} x {folds} folds",
            *(_range([own[name] for own in found]) for name in names),
        )


def searches():
    heading("False positives, two feature searches", "5 splits", "20 splits", "Published test")
    for name, same in ("each on its own features", False), ("on the same features", True):
        design = Design((1.0, 1.0), noise=6)
        _row([name], design, [search_gaps(design, SEARCH_STUDIES, 20, same)], (5, 20))


def per_cell():
    heading(
        "False positives overall, with splits per cell", "3 cells", "30 cells", "Spread of means"
    )
    for name, signals in SIGNALS.items():
        found = [per_cell_rates(Design(signals), STUDIES, 5, cells) for cells in (3, 30)]
        ours, naive = zip(*found, strict=True)
        row(f"{name} signal, 5 repeats", *(_range([rate]) for rate in ours), _range(naive))


def test_file():
    heading("False positives on a test file, 2% to 40% wrong", "Even classes", "A class of 10%")
    for rows in 30, 100, 1000:
        found = [
            [rate_on_a_test_file(rows, (error, error), rare, STUDIES) for error in (0.02, 0.1, 0.4)]
            for rare in (0.5, 0.1)
        ]
        row(f"{rows:,} rows", *map(_range, found))


def forward():
    heading("False positives on forward splits, with and without signal", "Hold-out", "5 folds")
    for memory, horizon in (0, 1), (0.9, 5), (0.99, 20):
        found = [
            [forward_rate(memory, horizon, signal, folds, STUDIES // 2) for signal in (0, 1)]
            for folds in (None, 5)
        ]
        row(f"memory {memory}, {horizon} rows ahead", *map(_range, found))


def power():
    heading("A real gap is found, k = 3", "5 splits", "20 splits", "100 splits", "Published test")
    for rows in 100, 300:
        design = Design((1.3, WEAK), rows=rows)
        gaps = knn_gaps(design, STUDIES // 4, 100)[KS.index(3)]
        _row([f"{gaps.mean():.0f} points, {rows} rows"], design, [gaps], (5, 20, 100))


def main():
    false_positives()
    pooled()
    searches()
    per_cell()
    test_file()
    forward()
    power()
