"""knnlab as users get it: installed outside the checkout, and run in an empty folder."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT, cli_process, write


def install(source):
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-index", "--no-compile"]
    subprocess.run([*pip, "--no-build-isolation", "--target", "site", source], check=True)
    Path("empty").mkdir()
    options = {"cwd": "empty", "env": {**os.environ, "PYTHONPATH": str(Path("site").resolve())}}
    found = subprocess.check_output(
        [sys.executable, "-c", "import knnlab; print(knnlab.__file__)"], text=True, **options
    )
    assert Path(found.strip()).parent == Path("site/knnlab").resolve()
    return options


def test_a_wheel_runs_the_paper_where_no_cache_can_be_written():
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", Path.cwd()],
        cwd=ROOT,
        check=True,
    )
    options = install(next(Path().glob("*.whl")))
    # Files in the place of cache folders stop even root, whom permissions do not.
    write("site/knnlab/algorithms/__pycache__", "")
    options["env"] |= dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(write("home", "").resolve()))
    options["env"].pop("NUMBA_CACHE_DIR", None)
    assert "Compiling" in cli_process("run", "paper", **options).stderr
    assert (
        Path("empty/results/paper/runs.csv").read_bytes()
        == (ROOT / "results/paper/runs.csv").read_bytes()
    )


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout")
def test_an_install_from_git_sweeps_and_compiles_only_once():
    options = install(f"git+{ROOT.as_uri()}")
    first, second = cli_process("sweep-k", **options), cli_process("sweep-k", **options)
    assert "Best k" in first.stdout
    assert ("Compiling" in first.stderr, "Compiling" in second.stderr) == (True, False)
