"""Long work as short blocks, which can share threads and can be stopped between blocks."""

import math
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from numbers import Integral
from threading import Event
from typing import Any, TypeVar

import psutil

from knnlab.errors import InputError

T = TypeVar("T")
R = TypeVar("R")

_BLOCK_STEPS = 2e8  # a few hundredths of a second
_SHARED_STEPS = 1e6  # about what it costs to wake a thread


def cores() -> int:
    """The cores that this process may use, which a container or a batch system can limit."""
    import proclimits

    process = psutil.Process()
    own = process.cpu_affinity() if hasattr(process, "cpu_affinity") else None
    count = len(own) if own else psutil.cpu_count() or 1
    return min(count, math.ceil(proclimits.get_cpu_limit() or count))


def free_memory() -> int:
    """The bytes that this process may still take, under the same limits."""
    import proclimits

    free, budget = psutil.virtual_memory().available, proclimits.get_memory_budget()
    return min(free, budget.available) if budget else free


class Threads(ThreadPoolExecutor):
    """A pool whose idle threads help with the blocks of its busy ones."""

    def __init__(self, count: int) -> None:
        super().__init__(count, thread_name_prefix="knnlab")
        self.count, self.stopped = count, Event()
        self.started: set[Future] = set()  # and not yet finished

    def start(self, work: Callable[..., R], *arguments: Any) -> Future[R]:
        def within() -> R:
            token = _current.set(self)
            try:
                return work(*arguments)
            finally:
                _current.reset(token)

        future = self.submit(within)
        self.started.add(future)
        future.add_done_callback(self.started.discard)
        return future


_current: ContextVar[Threads | None] = ContextVar("threads", default=None)


@contextmanager
def threads(count: int) -> Iterator[Threads]:
    """Leaving this does not wait: work still running stops at its next block."""
    pool = Threads(count)
    try:
        yield pool
    finally:
        pool.stopped.set()
        pool.shutdown(wait=False, cancel_futures=True)


def on_threads(count: int, work: Callable[..., R], *arguments: Any) -> R:
    """One piece of work, whose blocks share `count` threads."""
    with threads(count) as pool:
        return pool.start(work, *arguments).result()


def each(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """`work` on every item, in order. Within `Threads.start`, idle threads take some."""
    pool, waiting = _current.get(), list(items)
    if pool is None or (len(waiting) == 1 and not pool.stopped.is_set()):
        return list(map(work, waiting))
    results: list[Any] = [None] * len(waiting)
    places = iter(range(len(waiting)))

    def drain() -> None:
        for place in places:
            if pool.stopped.is_set():
                raise CancelledError
            results[place] = work(waiting[place])

    helpers = [pool.submit(drain) for _ in range(min(pool.count, len(waiting)) - 1)]
    drain()
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    return results


def _pieces(count: int, pieces: int) -> list[slice]:
    return [slice(count * i // pieces, count * (i + 1) // pieces) for i in range(pieces)]


def blocks(count: int, steps_each: float, least: int = 1) -> list[slice]:
    """Cut `count` items into even blocks, given the arithmetic steps that one item takes."""
    most = max(least, int(_BLOCK_STEPS / max(steps_each, 1)))
    return _pieces(count, -(-count // most))


def shared_blocks(count: int, steps_each: float, least: int = 1) -> list[slice]:
    """Like `blocks`, but as many for each free thread, if the work repays waking it."""
    steps = count * steps_each
    if steps < 2 * _SHARED_STEPS:
        return [slice(0, count)]
    pool = _current.get()
    free = max(1, pool.count // max(1, len(pool.started))) if pool else 1
    sharing = min(free, int(steps / _SHARED_STEPS))
    rounds = -(-len(blocks(count, steps_each, least)) // sharing)
    return _pieces(count, min(count, rounds * sharing))


def checked_jobs(jobs: int | None) -> int:
    if jobs is not None and (not isinstance(jobs, Integral) or jobs < 1):
        raise InputError(f"jobs: {jobs!r} is not allowed. Allowed: a whole number from 1.")
    return int(jobs or cores())
