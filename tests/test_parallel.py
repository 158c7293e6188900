"""Sharing work among threads."""

import threading
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knnlab.algorithms.parallel import each, on_threads, shared_blocks, taking_turns, threads


@given(st.integers(1, 500), st.floats(1, 1e9), st.integers(1, 4))
def test_shared_blocks_hold_each_item_once(count, steps, jobs):
    parts = on_threads(jobs, shared_blocks, count, steps, 8)
    assert [i for part in parts for i in range(count)[part]] == list(range(count))
    assert all(part.stop > part.start for part in parts)


@pytest.mark.parametrize(("steps", "pieces"), [(1e3, 1), (1e6, 3), (7e6, 6)])
def test_work_is_shared_evenly_once_it_repays_waking_threads(steps, pieces):
    assert len(on_threads(3, shared_blocks, 100, steps)) == pieces


def test_threads_take_turns_except_in_their_blocks():
    inside, crowds, both = [], [], threading.Barrier(2, timeout=20)

    def look():
        inside.append(None)
        time.sleep(0.01)
        crowds.append(len(inside))
        inside.pop()

    def task():
        with taking_turns():
            look()
            each(lambda _: both.wait(), [0])
            look()

    with threads(2) as pool:
        for future in [pool.start(task), pool.start(task)]:
            future.result()
    assert crowds == [1, 1, 1, 1]


def test_a_task_that_fails_gives_up_its_turn():
    def task():
        with taking_turns():
            each(lambda zero: 1 / zero, [0])

    with threads(1) as pool:
        assert isinstance(pool.start(task).exception(), ZeroDivisionError)
        assert not pool.turn.locked()
