"""The same tasks on an existing Dask cluster. knnlab only connects; it listens on no port."""

import logging
import pickle
import platform
import time
import warnings
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from typing import Any

from knnlab import __version__
from knnlab.core.parallel import threads
from knnlab.errors import InputError, KnnlabError
from knnlab.runner.execute import Executor
from knnlab.runner.plan import Plan, Task, engine_code

_CONNECT_SECONDS = 5
# Another Python's bytecode can crash a worker, and workers can join at any time. So code travels
# as bytes, and this text unpacks it only where the version is right.
_GUARDED = "loads(code)(*arguments) if python()[:2] == ours else 'has Python ' + '.'.join(python())"
log = logging.getLogger("knnlab")

_unpacked = lru_cache(1)(pickle.loads)


def run_packed(tasks: bytes, dataset: bytes) -> Any:
    """A batch on a worker. Dask cannot stop a running task, so this watches for that itself."""
    from distributed import Reschedule, get_worker

    from knnlab.runner.work import run_batch

    worker = get_worker()
    state = worker.state.tasks[worker.get_current_task()]
    with threads(1) as pool:
        work = pool.start(run_batch, pickle.loads(tasks), _unpacked(dataset))
        while not wait([work], timeout=0.2).done:
            if state.state == "cancelled":
                raise Reschedule  # in case it is wanted again after all
        return work.result()


@contextmanager
def _own_code_travels(plan: Plan) -> Iterator[None]:
    """Send the code of the user's own classifiers, as workers may lack it or hold an old copy."""
    import cloudpickle

    with ExitStack() as stack:
        for engine in plan.study.engines:
            if engine.own_code is not None:
                from knnlab.core.fingerprint import fingerprint

                for module in fingerprint(engine.own_code)[1]:
                    if module.__name__ not in cloudpickle.list_registry_pickle_by_value():
                        cloudpickle.register_pickle_by_value(module)
                        stack.callback(cloudpickle.unregister_pickle_by_value, module)
        yield


def _remote_functions() -> tuple[Any, Any]:
    """Nested, so that they travel as code and work on a worker with any knnlab, or none."""
    ours = _ours()

    def mismatch() -> str:
        try:
            import knnlab
        except ImportError:
            theirs = "no knnlab"
        else:
            theirs = f"knnlab {getattr(knnlab, '__version__', 'of an unknown version')}"
            with suppress(ImportError):
                from knnlab.runner.plan import engine_code

                theirs += f" (engine code {engine_code()})"
        return "" if theirs == ours else f"has {theirs}"

    def run(tasks: bytes, dataset: bytes) -> Any:
        # Workers can join at any time, so each batch checks before it unpacks anything.
        if problem := mismatch():
            return problem
        pass  # IMPORT

        return run_packed(tasks, dataset)

    return mismatch, run


def _guarded(function: Any, *arguments: Any) -> tuple[Any, ...]:
    """What to hand Dask in place of `function` and its `arguments`."""
    import cloudpickle

    python = platform.python_version_tuple
    names = {"loads": pickle.loads, "python": python, "ours": python()[:2]}
    return eval, _GUARDED, names | {"code": cloudpickle.dumps(function), "arguments": arguments}


def _ours() -> str:
    return f"knnlab {__version__} (engine code {engine_code()})"


def _wrong_version(where: str, problem: str) -> InputError:
    return InputError(
        f"--scheduler: {where} {problem}, but this is {_ours()} on Python "
        f"{platform.python_version()}. Install the same versions everywhere."
    )


def _check_versions(client: Any, mismatch: Any) -> None:
    versions = client.get_versions()
    places = {f"the worker at {address}": found for address, found in versions["workers"].items()}
    for where, found in {"the scheduler": versions["scheduler"], **places}.items():
        python = found["host"]["python"].split(".")[:3]
        if python[:2] != list(platform.python_version_tuple()[:2]):
            raise _wrong_version(where, f"has Python {'.'.join(python)}")
    for address, problem in client.run(*_guarded(mismatch), on_error="ignore").items():
        if problem:
            raise _wrong_version(f"the worker at {address}", problem)


def _lost(address: str) -> KnnlabError:
    return KnnlabError(
        f"Lost the scheduler at {address}. Finished tasks are stored; "
        "run the same command to go on."
    )


class _Cluster:
    def __init__(self, client: Any, plan: Plan, address: str) -> None:
        self.client, self.plan, self.address = client, plan, address
        mismatch, self.run = _remote_functions()
        self.datasets: dict[int, Any] = {}
        self.threads, self.asked = -1, -1e9
        _check_versions(client, mismatch)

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
        import cloudpickle
        from distributed import KilledWorker

        from knnlab.runner.work import Finished

        place = batch[0].setting.dataset
        if place not in self.datasets:
            # Sent once, as a task: unlike scattered data, it outlives the workers that hold it.
            packed = cloudpickle.dumps(self.plan.datasets[place])
            self.datasets[place] = self.client.submit(bytes, packed, pure=False)
        remote = self.client.submit(
            *_guarded(self.run, cloudpickle.dumps(batch), self.datasets[place]), pure=False
        )
        local: Future = Future()

        def relay(ended: Any) -> None:
            try:
                result = ended.result()
                if isinstance(result, str):
                    local.set_exception(_wrong_version("a worker", result))
                else:
                    local.set_result(result)
            except BaseException as error:
                if isinstance(error, KilledWorker) or ended.status == "error":
                    failed = Finished(None, 0, f"{type(error).__name__}: {error}")
                    local.set_result([failed] * len(batch))
                else:
                    local.set_exception(_lost(self.address))

        remote.add_done_callback(relay)
        local.remote = remote  # type: ignore[attr-defined]  # Dask cancels what nothing refers to
        return local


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
