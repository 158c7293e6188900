"""The time and memory of whole commands, and what a second core and storing cost or gain."""

import json
import random
import shutil
from contextlib import suppress
from functools import partial
from pathlib import Path
from subprocess import TimeoutExpired

import numpy as np
import pandas as pd
from harness import KNNLAB, best_of, command, heading, row
from helpers import blobs, config, results_of, start, table_file

from knnlab.runner.execute import execute, local_threads, pending_tasks
from knnlab.runner.plan import make_plan
from knnlab.runner.store import open_store
from knnlab.study.load import load_study


def compute(plan, store, jobs):
    with open_store(store) as opened, local_threads(plan, jobs) as executor:
        execute(pending_tasks(plan, opened, True), executor, opened, lambda *_: None)


def paper_at(repeats):
    return config(**{**load_study("paper").resolved(), "repeats": repeats})


def paper():
    run = KNNLAB, "run", "paper"
    row("`run paper`, first run", command(*run, NUMBA_CACHE_DIR="cold", MPLCONFIGDIR="cold"))
    row("`run paper`, warm", command(*run, "--fresh", count=2))
    row("`sweep-k`, first run", command(KNNLAB, "sweep-k", NUMBA_CACHE_DIR="cold-sweep"))
    row("`sweep-k`, warm", command(KNNLAB, "sweep-k", count=3))


def storing():
    plan, memory, disk = make_plan(load_study(str(paper_at(1))), 2), [], []
    for turn in range(4):
        memory.append(best_of(1, partial(compute, plan, None, 2))[0])
        disk.append(best_of(1, partial(compute, plan, Path(f"{turn}.sqlite"), 2))[0])
    row("Storing on disk, on the paper's tasks alone", f"{min(disk) / min(memory) - 1:+.1%}")


def cores():
    wholes, tasks, path = [], [], paper_at(5)
    for jobs in 1, 2:
        wholes.append(command(KNNLAB, "run", path, "--jobs", jobs, "--out", jobs).seconds)
        tasks.append(json.loads(Path(f"{jobs}/manifest.json").read_text())["timings"]["seconds"])
    for part, (one, two) in ("its tasks", tasks), ("the whole command", wholes):
        row(f"Two cores against one, `run paper`, {part}", f"{one / two:.2f}x")


def large():
    for count, width in (200_000, 8), (20_000, 100):
        cost = command(KNNLAB, "sweep-k", table_file("large.csv", *blobs(count, width)))
        row(f"`sweep-k`, {count:,} x {width}", cost)
    for repeats in 2500, 25_000:
        path = config(engines="classic-knn", k="1-20", repeats=repeats)
        row(f"{40 * repeats:,} rows of results", command(KNNLAB, "run", path, "--out", repeats))
    row("`report` on those", command(KNNLAB, "report", 25_000))


def text_column():
    rows, labels = blobs(30_000, 8)
    for count in 10, 11_000:
        towns = [f"town {n}" for n in np.random.default_rng(0).permutation(30_000) % count]
        frame = pd.DataFrame(rows).add_prefix("f").assign(town=towns, label=labels)
        frame.to_csv("towns.csv", index=False)
        cost = command(KNNLAB, "sweep-k", "towns.csv", "--keep", "town", count=2)
        row(f"`sweep-k`, 30,000 x 8 and a text column of {count:,} values", cost)


def kills():
    """Kills land anywhere from start-up to the writing of the report."""
    path, rng, killed = paper_at(2), random.Random(0), 0
    seconds, same = command(KNNLAB, "run", path, "--out", "unbroken").seconds, True
    while killed < 10:
        shutil.rmtree("killed", ignore_errors=True)
        while True:
            process = start("run", path, "--out", "killed")
            with suppress(TimeoutExpired):
                process.wait(rng.uniform(0, seconds))
            process.kill()
            if process.wait() >= 0:
                break
            killed += 1
        same &= process.returncode == 0 and results_of("killed") == results_of("unbroken")
    outcome = "the same bytes" if same else "other bytes"
    row(f"SIGKILL at {killed} random moments, and resumed", outcome)


def leak_check():
    for count, width in (150, 4), (200_000, 24), (200, 20_000):
        rows, labels = blobs(count, width)
        source = KNNLAB, "inspect", table_file("leaks.csv", (rows * 9).round(), labels)
        on, off = (
            command(*source, x, count=3).seconds for x in ("--leak-check", "--no-leak-check")
        )
        row(f"The leak check, {count:,} x {width:,}", f"{on - off:+.2f} s")


def main():
    heading("What", "Measured")
    paper()
    storing()
    cores()
    large()
    text_column()
    leak_check()
    kills()
