"""Sharing work among threads."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knnlab.core.parallel import on_threads, shared_blocks


@given(st.integers(1, 500), st.floats(1, 1e9), st.integers(1, 4))
def test_shared_blocks_hold_each_item_once(count, steps, jobs):
    parts = on_threads(jobs, shared_blocks, count, steps, 8)
    assert [i for part in parts for i in range(count)[part]] == list(range(count))
    assert all(part.stop > part.start for part in parts)


@pytest.mark.parametrize(("steps", "pieces"), [(1e3, 1), (1e6, 3), (7e6, 6)])
def test_work_is_shared_evenly_once_it_repays_waking_threads(steps, pieces):
    assert len(on_threads(3, shared_blocks, 100, steps)) == pieces
