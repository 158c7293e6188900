"""When the plain code runs, and when the compiled."""

from pathlib import Path

import pytest
from helpers import cli_process

from knnlab.knn import classic


@pytest.fixture(autouse=True)
def new_process(monkeypatch):
    monkeypatch.setattr(classic, "_plain_steps_taken", 0)


def test_a_large_search_is_compiled_and_so_is_all_that_follows():
    assert [classic.runs_plain(n, 4 * n, 10) for n in (30, 3000, 30)] == [True, False, False]


def test_a_small_search_is_compiled_once_it_has_run_very_often():
    choices = [classic.runs_plain(30, 120, 4) for _ in range(10_000)]
    assert all(choices[:600]) and not choices[-1]


@pytest.mark.parametrize("dataset", ["iris", "breast-cancer", "diabetes"])
def test_a_small_sweep_needs_no_numba(dataset):
    Path("numba.py").write_text("raise ImportError")
    assert "Best k" in cli_process("sweep-k", dataset, "--k", "1-15,auto").stdout
