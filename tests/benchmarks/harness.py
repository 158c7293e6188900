"""Timing and printing for the benchmarks."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from knnlab.core.parallel import threads

KNNLAB = str(Path(sys.executable).with_name("knnlab"))
CORES = 2


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self):
        return f"{self.seconds:.1f} s, {self.megabytes:.0f} MB"


def best_of(count, work):
    """The shortest time of `count` calls, and the last result."""
    times = []
    for _ in range(count):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def on_threads(work, items):
    with threads(CORES) as pool:
        return [future.result() for future in [pool.start(work, item) for item in items]]


# A child's peak memory starts from its parent's, so a small Python stands between.
_WAITER = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(os.waitstatus_to_exitcode(status), time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6)
"""


def command(*arguments, status=0, count=1, **variables):
    """The wall time and peak memory of a whole command, at its fastest of `count` runs."""
    costs = []
    for _ in range(count):
        line = [sys.executable, "-c", _WAITER, *map(str, arguments)]
        done = subprocess.run(line, capture_output=True, text=True, env={**os.environ, **variables})
        code, *cost = map(float, done.stdout.split())
        assert code == status, done.stderr
        costs.append(Cost(*cost))
    return min(costs)


def heading(*columns):
    print(f"\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}", flush=True)


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def race(work, peer, theirs, ours):
    row(work, peer, f"{theirs:.3g} s", f"{ours:.3g} s", f"{theirs / ours:.1f}x")
