"""A fault in the cache of compiled code costs time, and never a result."""

import os

import numba
import numpy as np
import pytest
from helpers import cli_process

from knnlab._fast import jit
from knnlab._fast.jit import kernel


def double(values):
    for i in range(len(values)):
        values[i] *= 2


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    return tmp_path


def came_from_cache():
    """Run the kernel as a new process would."""
    compiled, values = kernel(double), np.arange(3.0)
    compiled(values)
    assert values.tolist() == [0, 2, 4]
    return bool(compiled.stats.cache_hits)


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: content[:900] + bytes([content[900] ^ 1]) + content[901:],
    ],
)
def test_a_damaged_file_is_replaced(folder, damage):
    assert not came_from_cache()
    (path,) = folder.rglob("*.nbc")
    path.write_bytes(damage(path.read_bytes()))
    assert [came_from_cache(), came_from_cache()] == [False, True]


def test_a_file_that_can_be_neither_read_nor_written_is_passed_over(folder):
    came_from_cache()
    (path,) = folder.rglob("*.nbc")
    path.unlink()
    path.mkdir()
    assert [came_from_cache(), came_from_cache()] == [False, False]
    assert list(path.parent.iterdir()) == [path]


def test_any_edit_to_the_algorithms_renews_the_cache(folder, monkeypatch):
    assert [came_from_cache(), came_from_cache()] == [False, True]
    monkeypatch.setattr(jit, "code_hash", lambda *_: "edited")
    assert not came_from_cache()


def test_a_numba_that_is_told_not_to_compile_is_named():
    variables = {**os.environ, "NUMBA_DISABLE_JIT": "1"}
    done = cli_process("sweep-k", "--engine", "gwo-knn", status=1, env=variables)
    assert "Unset the variable NUMBA_DISABLE_JIT" in done.stderr
