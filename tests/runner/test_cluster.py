"""A real scheduler and worker processes, all on loopback."""

import os
import pickle
import platform
import re
import signal
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import psutil
import pytest
from distributed import Client
from helpers import IRIS, ROOT, cli, config, results_of, start, wait_for, write
from sklearn.dummy import DummyClassifier

import knnlab
from knnlab import api
from knnlab.runner.plan import make_plan
from knnlab.study.load import load_study

STUDY = {
    "engines": ["classic-knn", "gwo-knn", "gwo-knn-reconstructed"],
    "metric": "euclidean",
    "iterations": 400,
}
MANUAL = (ROOT / "docs/long-studies.md").read_text()
RECIPE, SLURM = re.findall(r"^```bash\n(.*?)^```", MANUAL, re.M | re.S)
pytestmark = pytest.mark.usefixtures("no_figures")


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


class Cluster(ExitStack):
    """The manual's cluster on a free port, in a folder where none of the tests' files are."""

    def __init__(self, folder, workers=2):
        super().__init__()
        self.address, self.folder, self.workers = free_address(), folder, workers
        recipe = RECIPE.replace("8786", self.address.rsplit(":", 1)[1])
        if workers == 1:
            recipe = recipe.replace("--nworkers 2", "--no-nanny")
        *starting, self.command = recipe.splitlines()
        self.shell = self.started(["bash", "-c", "\n".join([*starting, "wait"])])
        self.client = self.enter_context(Client(self.address, timeout=60, set_as_default=False))
        self.client.wait_for_workers(workers, timeout=60)

    def started(self, command, **variables):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        process = psutil.Popen(
            command,
            cwd=self.folder,
            env={**os.environ, "PATH": path, **variables},
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self.callback(kill, process)
        return process

    @contextmanager
    def another_worker(self, **variables):
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = ["dask", "worker", self.address, "--nthreads", "1", "--no-nanny", *local]
        process = self.started(command, **variables)
        self.client.wait_for_workers(self.workers + 1, timeout=60)
        try:
            yield process
        finally:
            kill(process)
            wait_for(lambda: len(self.client.nthreads()) == self.workers)

    def executing(self):
        """How many tasks each worker is running."""
        return list(self.client.run(lambda dask_worker: len(dask_worker.active_keys)).values())


def kill(process):
    """With all that it started."""
    if process.poll() is None:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as started:
        yield started


def test_the_manuals_cluster_listens_on_loopback_only_and_runs_a_study(cluster):
    listening = [
        connection.laddr.ip
        for process in cluster.shell.children(recursive=True)
        for connection in process.net_connections()
        if connection.status == psutil.CONN_LISTEN
    ]
    assert len(listening) >= 6  # the scheduler and the workers, each with its HTTP server
    assert set(listening) == {"127.0.0.1"}
    knnlab.run(config(**STUDY, repeats=2), out="local")
    cli(*cluster.command.split()[1:])
    assert results_of("results/study") == results_of("local")


def test_the_slurm_script_runs_and_keeps_http_on_loopback():
    """With stand-ins that print their arguments, as the real ones would listen on the network."""
    assert SLURM.startswith("#!/bin/bash\n#SBATCH ")
    for name in "dask", "srun", "knnlab", "sleep":
        write(f"bin/{name}", f'#!/bin/sh\necho {name} "$@"\n').chmod(0o700)
    write("job", SLURM).chmod(0o700)
    path = f"{Path('bin').resolve()}{os.pathsep}{os.defpath}"
    lines = subprocess.check_output("./job", env={"PATH": path}, text=True).splitlines()
    scheduler, run, _, worker = sorted(lines)
    assert "--dashboard-address 127.0.0.1:0" in scheduler
    assert "--dashboard-address 127.0.0.1:0" in worker
    assert run.split()[-1] == worker.split()[3] == f"tcp://{socket.gethostname()}:8786"


def test_a_cluster_gives_the_same_bytes_even_when_a_worker_is_killed(cluster):
    def kill_if_busy(done, total, seconds):
        if doomed.poll() is None and all(cluster.executing()):
            kill(doomed)

    path = config(**STUDY, repeats=8, dataset=str(write("d.csv", IRIS)))
    knnlab.run(path, out="local")
    plan = make_plan(load_study(str(path)), 1)
    with cluster.another_worker() as doomed:
        api.run_plan(plan, Path("killed"), 1, scheduler=cluster.address, progress=kill_if_busy)
        assert doomed.poll() == -signal.SIGKILL
    assert results_of("killed") == results_of("local")


class Own(DummyClassifier):
    """Workers cannot import this file."""


def batch(problem):
    return problem.rng.random((problem.population, problem.features))


def search(problem):
    problem.fitness(batch(problem))


def test_own_code_and_a_dataframe_reach_the_workers(cluster):
    keys = {"dataset": pd.read_csv(ROOT / "data/iris.csv"), "engines": "own", "k": 3, "repeats": 2}
    own = {"classifiers": {"own": Own()}, "optimisers": {"search": search}}
    there = knnlab.run(keys, **own, scheduler=cluster.address)
    assert set(there["engine"]) == {"own", "search"}
    assert there.equals(knnlab.run(keys, **own))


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
    wait_for(lambda: not any(cluster.executing()), 20)
    wait_for(lambda: not any(cluster.client.run(is_working).values()), 20)


def test_workers_with_another_version_are_refused(cluster):
    write("old/knnlab/__init__.py", "__version__ = '0.0.1'\n")
    with cluster.another_worker(PYTHONPATH=str(Path("old").resolve())):
        done = cli("run", "paper", "--scheduler", cluster.address, status=2)
    assert "Install the same versions everywhere" in done.stderr


class Unpacked:
    def __reduce__(self):
        return os._exit, (1,)


def test_no_code_is_unpacked_by_another_python(cluster, monkeypatch):
    ours = ".".join(platform.python_version_tuple()[:2])
    monkeypatch.setattr("platform.python_version_tuple", lambda: ("3", "99", "0"))
    monkeypatch.setattr(
        "knnlab.runner.cluster.cloudpickle",
        SimpleNamespace(dumps=lambda _: pickle.dumps(Unpacked())),
    )
    done = cli("run", "paper", "--scheduler", cluster.address, status=2)
    assert re.search(f"on Python 3.99: it has knnlab .* on Python {ours}", done.stderr)


def test_losing_the_scheduler_is_a_clear_error(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster"), workers=1) as cluster:
        process = start("run", config(**STUDY, repeats=5000), "--scheduler", cluster.address)
        wait_for(lambda: cluster.executing() == [1])
        cluster.client.close()
        next(c for c in cluster.shell.children() if "scheduler" in c.cmdline()).kill()
        assert process.wait(30) == 1
    message = process.stderr.read()
    assert "Lost the scheduler" in message
    assert "Traceback" not in message


def test_an_unreachable_scheduler_is_a_clear_error_after_our_own_wait(monkeypatch):
    monkeypatch.setattr("knnlab.runner.cluster._CONNECT_SECONDS", 0.2)
    message = cli("run", "paper", "--scheduler", free_address(), status=2).stderr
    assert "cannot reach" in message
    assert "after 0.2 s" in message  # Dask's default is 30 s
