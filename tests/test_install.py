"""knnlab as users get it: in an environment that holds only what it says that it needs."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import venv
from importlib import metadata
from pathlib import Path

import pytest
from helpers import ROOT, write
from packaging.requirements import Requirement

README = (ROOT / "README.md").read_text()


def needed_by(distribution, found):
    for requirement in map(Requirement, distribution.requires or []):
        wanted = not requirement.marker or requirement.marker.evaluate({"extra": ""})
        if wanted and requirement.name not in found:
            found[requirement.name] = metadata.distribution(requirement.name)
            needed_by(found[requirement.name], found)
    return found


def install(source):
    """A bare environment with knnlab. Its dependencies are links, so no index is asked."""
    venv.create("bare", symlinks=True)
    (site,) = Path("bare").resolve().glob("lib/*/site-packages")
    pip = [sys.executable, "-m", "pip", "--python", "bare/bin/python", "install", "-q"]
    subprocess.run([*pip, "--no-deps", "--no-index", "--no-compile", source], check=True)
    (own,) = metadata.distributions(name="knnlab", path=[str(site)])
    for distribution in needed_by(own, {}).values():
        for top in {file.parts[0] for file in distribution.files} - {"..", "__pycache__"}:
            if not (site / top).exists():
                (site / top).symlink_to(distribution.locate_file(top))
    Path("empty").mkdir()
    return site


@pytest.fixture
def site():
    """The wheel of this checkout, installed."""
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", Path.cwd()]
    subprocess.run(build, cwd=ROOT, check=True)
    return install(next(Path().glob("*.whl")))


def run(*command, succeeds=True, **variables):
    path = f"{Path('bare/bin').resolve()}{os.pathsep}{os.environ['PATH']}"
    variables |= {"PATH": path, "HOME": variables.get("HOME", str(Path.cwd()))}
    done = subprocess.run(command, cwd="empty", env=variables, capture_output=True, text=True)
    assert (done.returncode == 0) == succeeds, done.stderr
    return done


def compiled_files():
    return list(Path().rglob("*.nbc"))


def test_the_readmes_examples_run(site):
    assert "No module" in run("python", "-c", "import pytest", succeeds=False).stderr
    assert "Best k" in run("knnlab", "sweep-k").stdout
    assert compiled_files() == []

    shutil.copy(ROOT / "data/iris.csv", "empty/flowers.csv")
    shutil.copy(ROOT / "data/iris.csv", "empty/new.csv")
    commands = re.findall(r"^knnlab .*flowers.*", README, re.M)
    assert len(commands) == 3
    for command in commands:
        run(*shlex.split(command, comments=True))
    run("knnlab", "predict", "flowers.csv", "new.csv", "--out", "predictions.xlsx")
    assert "150" in run("knnlab", "inspect", "predictions.xlsx", "--label", "class").stdout

    (example,) = re.findall(r"```python\n(.*?)```", README, re.S)
    run("python", write("example.py", example).resolve())
    assert "mine" in Path("empty/results/mine/report.md").read_text()
    assert compiled_files() != []
    assert "Compiling" not in run("knnlab", "sweep-k", "wine", "--engine", "gwo-select").stderr


def test_with_no_cache_the_paper_runs_and_make_reproduce_shows_what_differs(site):
    # Files in the place of cache folders stop even root, whom permissions do not.
    for module in (site / "knnlab").rglob("__init__.py"):
        write(module.with_name("__pycache__"), "")
    home = {"HOME": str(write("home", "").resolve())}
    assert "Did you mean 'paper'" in run("knnlab", "run", "papr", succeeds=False, **home).stderr

    shutil.copytree(site / "knnlab/_bundled/configs", "empty/configs")
    table = shutil.copytree(ROOT / "results/paper", Path("empty/results/paper"))
    table /= "gwo-knn/table-2.csv"
    table.write_text(table.read_text().replace("\n3,", "\n3,1"))
    make = ["make", "-f", ROOT / "Makefile", "reproduce", "-o", ".venv/.core", "BIN=../bare/bin"]
    done = run(*make, succeeds=False, **home)
    assert "Compiling" in done.stderr
    assert compiled_files() == []
    assert re.findall(r"^(?:--- |Only in )(\S+)", done.stdout, re.M) == [
        "results/paper/gwo-knn/table-2.csv"
    ]
    assert re.search(r"^-3,1(.*)\n\+3,\1$", done.stdout, re.M)


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout")
def test_the_committed_files_are_enough_to_install():
    subprocess.run(["git", "clone", "-q", ROOT, "clone"], check=True)
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel"], cwd="clone", check=True
    )
    install(next(Path("clone/dist").glob("*.whl")))
    assert "Best k" in run("knnlab", "sweep-k").stdout
