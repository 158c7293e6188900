"""A real scheduler and worker processes, all on loopback."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
from distributed import Client
from helpers import IRIS, cli, config, results_of, start, wait_for, write
from sklearn.dummy import DummyClassifier

import knnlab

STUDY = {
    "engines": ["classic-knn", "gwo-knn", "gwo-knn-reconstructed"],
    "metric": "euclidean",
    "iterations": 400,
}


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


class Cluster(ExitStack):
    def __init__(self):
        super().__init__()
        self.address, self.workers = free_address(), []
        Path("elsewhere").mkdir()
        port = self.address.rsplit(":", 1)[1]
        self.scheduler = self.dask("scheduler", "--port", port)
        self.client = self.enter_context(Client(self.address, timeout=60, set_as_default=False))

    def dask(self, *arguments, **variables):
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        process = subprocess.Popen(
            [sys.executable, "-m", "dask", *arguments, *local],
            cwd="elsewhere",
            env={**os.environ, **variables},
            stderr=subprocess.DEVNULL,
        )
        self.callback(process.wait)
        self.callback(process.kill)
        return process

    def add_workers(self, count, **variables):
        self.workers += [
            self.dask("worker", self.address, "--nthreads", "1", "--no-nanny", **variables)
            for _ in range(count)
        ]
        self.client.wait_for_workers(len(self.workers), timeout=60)

    def busy(self):
        return all(
            self.client.run(lambda dask_worker: dask_worker.state.executed_count > 2).values()
        )


@pytest.fixture
def cluster():
    with Cluster() as started:
        yield started


def test_a_cluster_gives_the_same_bytes_even_when_a_worker_is_killed(cluster):
    cluster.add_workers(2)
    path = config(**STUDY, repeats=100, dataset=str(write("d.csv", IRIS)))
    knnlab.run(path, out="local")
    process = start("run", path, "--out", "killed", "--scheduler", cluster.address)
    wait_for(cluster.busy)
    assert process.poll() is None
    cluster.workers[0].kill()
    assert process.wait(120) == 0, process.stderr.read()
    assert results_of("killed") == results_of("local")

    cluster.workers.pop(0)
    cluster.add_workers(1)
    cli("run", path, "--out", "whole", "--scheduler", cluster.address)
    assert results_of("whole") == results_of("local")


class Own(DummyClassifier):
    """Workers cannot import this file."""


def test_ctrl_c_frees_the_workers_and_own_code_reaches_them(cluster):
    def executing():
        states = cluster.client.run(lambda dask_worker: len(dask_worker.active_keys))
        return sum(states.values())

    cluster.add_workers(1)
    path = config(dataset="digits", engines="gwo-knn", iterations=20_000)
    process = start("run", path, "--scheduler", cluster.address)
    wait_for(executing)
    time.sleep(2)
    process.send_signal(signal.SIGINT)
    assert process.wait(2) == 130
    wait_for(lambda: not executing(), 10)
    keys, own = {"dataset": "iris", "engines": "own"}, {"own": Own()}
    assert knnlab.run(keys, classifiers=own, scheduler=cluster.address).equals(
        knnlab.run(keys, classifiers=own)
    )


def test_workers_with_another_version_are_refused(cluster):
    write("old/knnlab/__init__.py", "__version__ = '0.0.1'\n")
    cluster.add_workers(1, PYTHONPATH=str(Path("old").resolve()))
    assert (
        "has knnlab 0.0.1" in cli("run", "paper", "--scheduler", cluster.address, status=2).stderr
    )


def test_losing_the_scheduler_is_a_clear_error(cluster):
    cluster.add_workers(1)
    process = start("run", config(**STUDY, repeats=5000), "--scheduler", cluster.address)
    wait_for(cluster.busy)
    cluster.client.close()
    cluster.scheduler.kill()
    assert process.wait(30) == 1
    message = process.stderr.read()
    assert "Lost the scheduler" in message
    assert "Traceback" not in message


def test_an_unreachable_scheduler_is_a_quick_clear_error():
    begun = time.monotonic()
    assert "cannot reach" in cli("run", "paper", "--scheduler", free_address(), status=2).stderr
    assert time.monotonic() - begun < 25  # Dask's own default would wait 30 s
