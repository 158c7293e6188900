"""A real scheduler and worker processes, all on loopback."""

import os
import signal
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from distributed import Client
from helpers import IRIS, cli, config, results_of, start, wait_for, write
from sklearn.dummy import DummyClassifier

import knnlab
from knnlab import api
from knnlab.config.load import load_study
from knnlab.runner.plan import make_plan

STUDY = {
    "engines": ["classic-knn", "gwo-knn", "gwo-knn-reconstructed"],
    "metric": "euclidean",
    "iterations": 400,
}
pytestmark = pytest.mark.usefixtures("no_figures")


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


class Cluster(ExitStack):
    """A scheduler and one worker, in a folder where none of the tests' files are."""

    def __init__(self, folder):
        super().__init__()
        self.address, self.folder = free_address(), folder
        self.scheduler = self.dask("scheduler", "--port", self.address.rsplit(":", 1)[1])
        self.worker()
        self.client = self.enter_context(Client(self.address, timeout=60, set_as_default=False))
        self.client.wait_for_workers(1, timeout=60)

    def dask(self, *arguments, **variables):
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        process = subprocess.Popen(
            [sys.executable, "-m", "dask", *arguments, *local],
            cwd=self.folder,
            env={**os.environ, **variables},
            stderr=subprocess.DEVNULL,
        )
        self.callback(process.wait)
        self.callback(process.kill)
        return process

    def worker(self, *arguments, **variables):
        return self.dask(
            "worker", self.address, "--nthreads", "1", "--no-nanny", *arguments, **variables
        )

    @contextmanager
    def second_worker(self, **variables):
        process = self.worker(**variables)
        self.client.wait_for_workers(2, timeout=60)
        try:
            yield process
        finally:
            process.kill()
            wait_for(lambda: len(self.client.nthreads()) == 1)

    def executing(self):
        """How many tasks each worker is running."""
        return list(self.client.run(lambda dask_worker: len(dask_worker.active_keys)).values())


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as started:
        yield started


def test_a_cluster_gives_the_same_bytes_even_when_a_worker_is_killed(cluster):
    def kill_if_busy(done, total, seconds):
        if done > 6 and doomed.poll() is None and cluster.executing() == [1, 1]:
            doomed.kill()
            doomed.wait()

    path = config(**STUDY, repeats=12, dataset=str(write("d.csv", IRIS)))
    knnlab.run(path, out="local")
    plan = make_plan(load_study(str(path)), 1)
    with cluster.second_worker() as doomed:
        api.run_plan(plan, Path("killed"), 1, scheduler=cluster.address, progress=kill_if_busy)
        assert doomed.poll() == -signal.SIGKILL
    cli("run", path, "--out", "whole", "--scheduler", cluster.address)
    assert results_of("killed") == results_of("whole") == results_of("local")


class Own(DummyClassifier):
    """Workers cannot import this file."""


def test_own_code_reaches_the_workers(cluster):
    keys, own = {"dataset": "iris", "engines": "own"}, {"own": Own()}
    there = knnlab.run(keys, classifiers=own, scheduler=cluster.address)
    assert there.equals(knnlab.run(keys, classifiers=own))


def test_ctrl_c_frees_the_workers(cluster):
    def interrupt(done, total, seconds):
        if any(cluster.client.run(is_working).values()):
            raise KeyboardInterrupt

    def is_working():
        return any(thread.name.startswith("knnlab") for thread in threading.enumerate())

    keys = {"dataset": "digits", "engines": "gwo-knn", "iterations": 20_000}
    with pytest.raises(KeyboardInterrupt):
        api.run_plan(
            make_plan(load_study(keys), 1), None, 1, scheduler=cluster.address, progress=interrupt
        )
    wait_for(lambda: cluster.executing() == [0], 20)
    wait_for(lambda: not any(cluster.client.run(is_working).values()), 20)


def test_workers_with_another_version_are_refused(cluster):
    write("old/knnlab/__init__.py", "__version__ = '0.0.1'\n")
    with cluster.second_worker(PYTHONPATH=str(Path("old").resolve())):
        done = cli("run", "paper", "--scheduler", cluster.address, status=2)
    assert "has knnlab 0.0.1" in done.stderr


def test_losing_the_scheduler_is_a_clear_error(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        process = start("run", config(**STUDY, repeats=5000), "--scheduler", cluster.address)
        wait_for(lambda: cluster.executing() == [1])
        cluster.client.close()
        cluster.scheduler.kill()
        assert process.wait(30) == 1
    message = process.stderr.read()
    assert "Lost the scheduler" in message
    assert "Traceback" not in message


def test_an_unreachable_scheduler_is_a_clear_error_after_our_own_wait(monkeypatch):
    monkeypatch.setattr("knnlab.runner.cluster._CONNECT_SECONDS", 0.2)
    message = cli("run", "paper", "--scheduler", free_address(), status=2).stderr
    assert "cannot reach" in message
    assert "after 0.2 s" in message  # Dask's default is 30 s
