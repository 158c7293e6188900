"""What several test files need."""

import io
import logging
import os
import signal
import subprocess
import sys
import time
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import yaml

from knnlab.cli.app import exit_status
from knnlab.data.dataset import load_dataset
from knnlab.options.nodes import from_python
from knnlab.study.sources import parse_source

ROOT = Path(__file__).parent.parent
KNNLAB = [sys.executable, "-m", "knnlab"]
IRIS = (ROOT / "data/iris.csv").read_text()


def cli(*arguments, status=0, cwd=".", env=None):
    """Run a command in this process, and check its exit status. `env` adds variables."""
    log, out, err = logging.getLogger("knnlab"), io.StringIO(), io.StringIO()
    with (
        chdir(cwd),
        patch.dict(os.environ, env or {}),
        patch.multiple(log, handlers=[], propagate=True, level=log.level),
        redirect_stdout(out),
        redirect_stderr(err),
    ):
        ended = exit_status([str(argument) for argument in arguments])
    assert ended == status, err.getvalue()
    return subprocess.CompletedProcess(arguments, ended, out.getvalue(), err.getvalue())


def cli_process(*arguments, status=0, **options):
    """Run a command as a process of its own, which takes seconds. It must show no traceback."""
    done = subprocess.run(
        [*KNNLAB, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stderr
    return done


def start(*arguments):
    return subprocess.Popen(
        [*KNNLAB, *map(str, arguments)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        # A shell makes its background jobs ignore Ctrl-C, and they would pass that on.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def write(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def config(file="study.yaml", **keys):
    return write(file, yaml.safe_dump({"dataset": "iris", **keys}, sort_keys=False))


def read(path, **options):
    return load_dataset(parse_source(from_python({"path": path, **options}, "test"), Path()))


def table_file(name, rows, labels):
    pd.DataFrame(rows).add_prefix("f").assign(label=labels).to_csv(name, index=False)
    return name


def blobs(count, width, classes=3, seed=0):
    """Overlapping classes with no tied distances."""
    rng = np.random.default_rng(seed)
    labels = rng.integers(classes, size=count)
    return rng.normal(size=(count, width)) + rng.normal(size=(classes, width))[labels], labels


def results_of(folder):
    """The bytes of every file that must not depend on how a study was run."""
    paths = [p for p in Path(folder).rglob("*") if p.suffix in (".csv", ".md", ".tex")]
    paths = [path for path in paths if path.stem != "summary-time"]
    assert paths
    return {os.path.relpath(path, folder): path.read_bytes() for path in paths}


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.02)


def training_mask(study, dataset, repeat, fold=None):
    tested = study.protocol.tested_rows(dataset, repeat)[(fold or 1) - 1]
    return ~np.isin(np.arange(len(dataset.rows)), tested)
