"""Time and memory against fixed limits."""

import json
import random
import shutil
import time
from pathlib import Path

from harness import KNNLAB, best_of, command, heading, row
from helpers import blobs, config, results_of, start, table_file

from knnlab.config.load import load_study
from knnlab.runner.execute import backlogs, execute, local_threads
from knnlab.runner.plan import make_plan
from knnlab.runner.store import open_store


def limit(what, figure, target, met):
    row(what, figure, f"{target}, {'met' if met else '**missed**'}")


def shown(cost):
    return f"{cost.seconds:.1f} s, {cost.megabytes:.0f} MB"


def compute(plan, store, jobs):
    with open_store(store) as opened, local_threads(plan, jobs) as executor:
        execute(plan, backlogs(plan, opened, True), executor, opened, lambda *_: None)


def paper():
    run = KNNLAB, "run", "paper", "--fresh"
    cold = command(*run, NUMBA_CACHE_DIR="cold", MPLCONFIGDIR="cold")
    limit(
        "`run paper`, first run",
        shown(cold),
        "15 s and 400 MB",
        cold.seconds < 15 and cold.megabytes < 400,
    )
    warm = command(*run, count=5)
    limit("`run paper`, warm", shown(warm), "400 MB", warm.megabytes < 400)
    cold = command(KNNLAB, "sweep-k", NUMBA_CACHE_DIR="cold-sweep")
    limit("`sweep-k`, first run", shown(cold), "15 s", cold.seconds < 15)

    plan = make_plan(load_study("paper"), 2)
    turns = [
        [
            best_of(1, lambda store=store: compute(plan, store, 2))[0]
            for store in (None, Path(f"{i}.sqlite"))
        ]
        for i in range(15)
    ]
    memory, disk = map(min, zip(*turns, strict=True))
    limit(
        "Storing on disk, on the paper's tasks alone",
        f"{disk / memory - 1:+.1%}",
        "5%",
        disk < 1.05 * memory,
    )


def cores():
    study = config(**{**load_study("paper").resolved(), "repeats": 300})
    for what, path in (
        ("the paper's study at 300 repeats", study),
        ("`feature-selection`", "feature-selection"),
    ):
        wholes, tasks = [], []
        for jobs in 1, 2:
            wholes.append(
                command(KNNLAB, "run", path, "--fresh", "--jobs", jobs, "--out", "cores").seconds
            )
            tasks.append(json.loads(Path("cores/manifest.json").read_text())["timings"]["seconds"])
        for part, (one, two) in ("its tasks", tasks), ("the whole command", wholes):
            figure = f"{one / two:.2f}x ({two:.0f} s)"
            limit(f"Two cores against one, {what}, {part}", figure, "1.8x", one > 1.8 * two)


def large():
    for count, width in (200_000, 8), (20_000, 100):
        cost = command(KNNLAB, "sweep-k", table_file("large.csv", *blobs(count, width)))
        limit(f"`sweep-k`, {count:,} x {width}", shown(cost), "1 GB", cost.megabytes < 1000)
    tenth, whole = (
        command(
            KNNLAB,
            "run",
            config(engines="classic-knn", k="1-20", repeats=repeats),
            "--out",
            repeats,
        )
        for repeats in (2500, 25_000)
    )
    growth = whole.seconds / tenth.seconds
    limit(
        "A million rows of results",
        f"{shown(whole)}; {growth:.1f}x a tenth of them",
        "1 GB and about 10x",
        whole.megabytes < 1000 and growth < 12,
    )
    again = command(KNNLAB, "report", 25_000)
    limit("`report` on those", shown(again), "1 GB", again.megabytes < 1000)


def kills():
    """Kills land anywhere from start-up to the writing of the report."""
    path, rng, killed = (
        config(**{**load_study("paper").resolved(), "repeats": 30}),
        random.Random(0),
        0,
    )
    seconds, same = command(KNNLAB, "run", path, "--out", "unbroken").seconds, True
    while killed < 20:
        shutil.rmtree("killed", ignore_errors=True)
        while True:
            process = start("run", path, "--out", "killed")
            time.sleep(rng.uniform(0, 0.75 * seconds))
            process.kill()
            if process.wait() >= 0:
                break
            killed += 1
        same &= process.returncode == 0 and results_of("killed") == results_of("unbroken")
    limit(
        f"SIGKILL at {killed} random moments, and resumed",
        "same bytes" if same else "other bytes",
        "same bytes",
        same,
    )


def main():
    heading("What", "Measured", "Limit")
    paper()
    cores()
    large()
    kills()
