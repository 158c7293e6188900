"""knnlab as users get it: installed outside the checkout, and run in an empty folder."""

import os
import re
import shutil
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
    options["env"].pop("NUMBA_CACHE_DIR", None)
    where = [sys.executable, "-B", "-c", "import knnlab; print(knnlab.__file__)"]
    found = subprocess.check_output(where, text=True, **options)
    assert Path(found.strip()).parent == Path("site/knnlab").resolve()
    return options


def test_a_wheel_with_no_cache_gives_the_paper_and_make_reproduce_shows_what_differs():
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", Path.cwd()]
    subprocess.run(build, cwd=ROOT, check=True)
    options = install(next(Path().glob("*.whl")))
    # Files in the place of cache folders stop even root, whom permissions do not.
    for module in Path("site").rglob("__init__.py"):
        write(module.with_name("__pycache__"), "")
    options["env"] |= dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(write("home", "").resolve()))
    assert "Did you mean 'paper'" in cli_process("run", "papr", status=2, **options).stderr

    shutil.copytree("site/knnlab/_bundled/configs", "empty/configs")
    table = shutil.copytree(ROOT / "results/paper", Path("empty/results/paper"))
    table /= "gwo-knn/table-2.csv"
    table.write_text(table.read_text().replace("\n3,", "\n3,1"))
    make = ["make", "-f", ROOT / "Makefile", "reproduce", "-o", ".venv/.core", "BIN=../site/bin"]
    done = subprocess.run(make, capture_output=True, text=True, **options)
    assert "Compiling" in done.stderr
    assert not list(Path().rglob("*.nbi"))
    assert done.returncode != 0
    assert re.findall(r"^(?:--- |Only in )(\S+)", done.stdout, re.M) == [
        "results/paper/gwo-knn/table-2.csv"
    ]
    assert re.search(r"^-3,1(.*)\n\+3,\1$", done.stdout, re.M)


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout")
def test_an_install_from_git_sweeps_and_compiles_only_once():
    options = install(f"git+{ROOT.as_uri()}")
    first, second = cli_process("sweep-k", **options), cli_process("sweep-k", **options)
    assert "Best k" in first.stdout
    assert ("Compiling" in first.stderr, "Compiling" in second.stderr) == (True, False)
