"""The rules of docs/development.md: the direction of imports, and one home for each thing."""

import ast
import re
from pathlib import Path

import pytest
from helpers import ROOT, cli, write

import knnlab
from knnlab import files
from knnlab.core.scores import SCORES
from knnlab.study.engines import ENGINES

# A part may import those in later layers, and itself.
LAYERS = [
    ["__main__"],
    ["cli", "__init__"],
    ["api", "estimators", "model"],
    ["reports", "runner"],
    ["stats"],
    ["study"],
    ["plugins"],
    ["ensemble"],
    ["selection"],
    ["gwo_knn"],
    ["knn", "optimisers"],
    ["decision"],
    ["engine"],
    ["data", "_fast"],
    ["options"],
    ["core"],
    ["files"],
    ["errors", "escape"],
]
LEVEL = {part: level for level, parts in enumerate(LAYERS) for part in parts}
MANUAL = (ROOT / "docs/development.md").read_text()


def imports():
    """Each module's path within the package, beside each name that it imports."""
    for path in (ROOT / "knnlab").rglob("*.py"):
        place = path.relative_to(ROOT / "knnlab").with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from ((place, alias.name.split(".")) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0
                yield from ((place, [*node.module.split("."), alias.name]) for alias in node.names)


def test_imports_run_one_way():
    links = {(place[0], name[1]) for place, name in imports() if name[0] == "knnlab" and name[1:]}
    links = {(user, used) for user, used in links if used not in (user, "__version__")}
    assert ("runner", "study") in links
    assert [(user, used) for user, used in links if LEVEL[user] >= LEVEL[used]] == []
    assert {user for user, used in links if used == "_fast"} == {"knn", "gwo_knn"}


def test_numba_stays_in_one_folder():
    users = {place[0] for place, name in imports() if name[0] in ("numba", "llvmlite")}
    assert users == {"_fast"}


def test_the_code_hash_sees_into_subfolders(monkeypatch, tmp_path):
    monkeypatch.setattr(files, "_PACKAGE", tmp_path)
    hashes = set()
    for text in "a = 1", "a = 2":
        write("part/deep/file.py", text)
        hashes.add(files.code_hash.__wrapped__("part"))
    assert len(hashes) == 2


def example(heading):
    """The names that the manual's example defines."""
    names = {"__name__": __name__}
    exec(re.search(rf"### {heading}\n.*?```python\n(.*?)```", MANUAL, re.S)[1], names)
    return names


def test_a_new_engine_is_one_file_and_is_really_called(monkeypatch):
    engine = example("An engine")["FIRST_COLUMN"]
    monkeypatch.setitem(ENGINES, engine.kind, engine)
    shown = cli("sweep-k", "--engine", f"classic-knn,{engine.kind}", "--k", 5, "--out", "out")
    assert engine.kind in shown.stdout
    assert engine.about in Path("out/report.md").read_text()
    # Its options are classic KNN's, and its results are its own.
    runs = knnlab.run({"dataset": "iris", "engines": ["classic-knn", engine.kind], "k": 5})
    means = runs.groupby("engine")["accuracy"].mean()
    assert means[engine.kind] < means["classic-knn"] - 10


def test_a_new_score_is_one_row(monkeypatch):
    score = example("A score")["ERROR"]
    monkeypatch.setitem(SCORES, score.name, score)
    runs = knnlab.run({"dataset": "iris", "engines": "classic-knn"}, out="out")
    assert runs[score.name].to_numpy() == pytest.approx(100 - runs["accuracy"].to_numpy())
    assert score.header in Path("out/report.md").read_text()
