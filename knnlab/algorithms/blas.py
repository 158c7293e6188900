"""Keeping NumPy's matrix products on the thread that calls them.

The library's own threads spin for a while after each product, which takes cores from ours.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Lock

from threadpoolctl import threadpool_limits

_lock, _limit, _users = Lock(), ExitStack(), 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit holds for the whole process, so the last thread to leave lifts it."""
    global _users
    with _lock:
        if not _users:
            _limit.enter_context(threadpool_limits(1, "blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()
