"""The same tasks on an existing Dask cluster. knnlab only connects; it listens on no port."""

import logging
import pickle
import pkgutil
import platform
import time
import warnings
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from typing import Any

import cloudpickle

from knnlab import __version__
from knnlab.core.fingerprint import fingerprint
from knnlab.core.parallel import threads
from knnlab.errors import InputError, KnnlabError
from knnlab.runner.execute import Executor
from knnlab.runner.plan import Plan, Task, engine_code
from knnlab.runner.work import Finished, run_batch

_CONNECT_SECONDS = 5
log = logging.getLogger("knnlab")

_unpacked = lru_cache(1)(pickle.loads)


def _versions() -> str:
    python = ".".join(platform.python_version_tuple()[:2])
    return f"knnlab {__version__} (engine code {engine_code()}) on Python {python}"


def run_packed(versions: str, tasks: bytes, dataset: bytes) -> list[Finished]:
    """A batch on a worker. Dask cannot stop a running task, so this watches for that itself.

    Another Python's bytecode can crash a worker, and workers can join at any time. So each batch
    stays packed until the versions are known to agree.
    """
    from distributed import Reschedule, get_worker

    if versions != _versions():
        raise ImportError(f"it has {_versions()}")
    worker = get_worker()
    state = worker.state.tasks[worker.get_current_task()]
    with threads(1) as pool:
        work = pool.start(run_batch, pickle.loads(tasks), _unpacked(dataset))
        while not wait([work], timeout=0.2).done:
            if state.state == "cancelled":
                raise Reschedule  # The batch may be wanted again after all.
        return work.result()


@contextmanager
def _own_code_travels(plan: Plan) -> Iterator[None]:
    """Send the code of the user's own classifiers, as workers may lack it or hold an old copy."""
    own = [engine.own_code for engine in plan.study.engines if engine.own_code is not None]
    with ExitStack() as stack:
        for module in {module for code in own for module in fingerprint(code)[1]}:
            if module.__name__ not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        yield


def _lost(address: str) -> KnnlabError:
    return KnnlabError(
        f"Lost the scheduler at {address}. Finished tasks are stored; "
        "run the same command to go on."
    )


class _Remote(Future):
    """Dask's future of a batch, as one of Python's. The thread that asks fetches its result."""

    def __init__(self, remote: Any, tasks: int, address: str) -> None:
        super().__init__()
        self.remote, self.tasks, self.address = remote, tasks, address
        remote.add_done_callback(lambda _: self.set_result(None))

    def result(self, timeout: float | None = None) -> list[Finished]:
        from distributed import KilledWorker

        try:
            return self.remote.result(timeout)
        except KilledWorker as error:
            return [Finished(None, 0, f"KilledWorker: {error}")] * self.tasks
        except Exception as error:
            if self.remote.status != "error":
                raise _lost(self.address) from error
            raise InputError(
                f"--scheduler: a worker cannot run the tasks of {_versions()}: {error}. "
                "Install the same versions everywhere."
            ) from error


class _Cluster:
    def __init__(self, client: Any, plan: Plan, address: str) -> None:
        self.client, self.plan, self.address = client, plan, address
        self.datasets: dict[int, Any] = {}
        self.threads, self.asked = -1, -1e9

    def slots(self) -> int:
        if self.client.status != "running":
            raise _lost(self.address)
        if time.monotonic() - self.asked > 2:
            count = sum(self.client.nthreads().values())
            if count == 0 and self.threads != 0:
                log.warning(f"The scheduler at {self.address} has no workers. Waiting for one.")
            self.threads, self.asked = count, time.monotonic()
        return 2 * max(self.threads, 1)  # enough in flight to hide the network's delay

    def submit(self, batch: list[Task]) -> Future:
        place = batch[0].setting.dataset
        if place not in self.datasets:
            # It is sent once, as a task: unlike scattered data, that outlives its worker.
            packed = cloudpickle.dumps(self.plan.datasets[place])
            self.datasets[place] = self.client.submit(bytes, packed, pure=False)
        arguments = _versions(), cloudpickle.dumps(batch), self.datasets[place]
        # The worker looks the function up by its name, so that the scheduler needs no knnlab.
        names = {"find": pkgutil.resolve_name, "arguments": arguments}
        call = f"find('{__name__}:run_packed')(*arguments)"
        return _Remote(self.client.submit(eval, call, names, pure=False), len(batch), self.address)


@contextmanager
def dask_cluster(plan: Plan, address: str) -> Iterator[Executor]:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError(
            '--scheduler needs Dask. In a clone of knnlab: pip install ".[dask]"'
        ) from error
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # its own reports are tracebacks
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    with warnings.catch_warnings(), _own_code_travels(plan):
        warnings.filterwarnings("ignore", message="Sending large graph")
        warnings.filterwarnings("ignore", message="Mismatched versions")  # we check what matters
        try:
            client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"--scheduler: cannot reach a Dask scheduler at '{address}': {error}. "
                "Check that it is running, and give its address as tcp://HOST:PORT."
            ) from error
        try:
            cluster = _Cluster(client, plan, address)
            yield Executor(cluster.submit, cluster.slots)
        except Exception as error:
            if not isinstance(error, KnnlabError) and (
                isinstance(error, OSError) or client.status != "running"
            ):
                raise _lost(address) from error
            raise
        finally:
            with suppress(Exception):
                client.close(timeout=1)
