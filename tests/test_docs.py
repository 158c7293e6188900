"""The manual's commands, configs and code are run, and its tables of options are complete."""

import re
import runpy
import shlex
import subprocess
from pathlib import Path

import pandas as pd
import pytest
import typer.main
from helpers import IRIS, ROOT, cli, write

import knnlab
from knnlab.cli.app import app
from knnlab.core.metrics import METRICS
from knnlab.gwo_knn.reading import SWITCHES
from knnlab.options.keys import STUDY_KEYS
from knnlab.study.engines import ENGINE_OPTIONS, ENGINES

PAGES = {path.name: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
TEXT = {name: path.read_text() for name, path in PAGES.items()}
MANUAL = "\n".join(TEXT.values())


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.M | re.S)


@pytest.fixture(autouse=True)
def example_files(no_figures, monkeypatch):
    """The files that examples name. Bundled configs get two repeats, and no 1000 iterations."""
    write("flowers.csv", IRIS.replace("class", "species"))
    write("new.csv", "sepal_length,sepal_width,petal_length,petal_width\n5,3.4,1.5,0.2\n")
    write("study.yaml", blocks(TEXT["config.md"], "yaml")[0])
    for path in ROOT.glob("configs/*.yaml"):
        text = re.sub(r"repeats: \d+", "repeats: 2", path.read_text())
        write(f"configs/{path.name}", text.replace(" 1000]", " 5]"))
    shortened = {path.stem: path for path in Path("configs").iterdir()}
    monkeypatch.setattr("knnlab.study.load.bundled_configs", lambda: shortened)


@pytest.mark.parametrize("page", [name for name in PAGES if blocks(TEXT[name], "sh")])
def test_commands(page):
    for line in "".join(blocks(TEXT[page], "sh")).splitlines():
        program, *arguments = shlex.split(line, comments=True)
        if program != "pip":  # test_install.py covers installing
            assert program == "knnlab"
            done = cli(*arguments)
            assert done.stdout or "Wrote" in done.stderr


@pytest.mark.parametrize("name", sorted(path.name for path in ROOT.glob("configs/*.yaml")))
def test_bundled_configs(name):
    assert set(knnlab.run(f"configs/{name}")["repeat"]) == {1, 2}


@pytest.mark.parametrize("text", blocks(MANUAL, "yaml"), ids=lambda text: text.split()[0])
def test_configs(text):
    path = write("example.yaml", text)
    assert len(knnlab.run({"dataset": "iris", "claims": path} if "figures:" in text else path)) > 0


@pytest.mark.parametrize("code", blocks(MANUAL, "python"), ids=range(len(blocks(MANUAL, "python"))))
def test_python(code):
    runpy.run_path(write("example.py", code), run_name="__main__")


def test_make_targets_exist():
    targets = set(re.findall(r"`make (\w+)", MANUAL))
    assert "test" in targets
    assert subprocess.run(["make", "-n", "-C", ROOT, *targets], capture_output=True).returncode == 0


def test_every_command_option_and_key_is_documented():
    commands = typer.main.get_command(app).commands
    flags = {
        p.opts[0] for command in commands.values() for p in command.params if p.opts[0][0] == "-"
    }
    names = [
        *STUDY_KEYS,
        *ENGINE_OPTIONS,
        *ENGINES,
        *METRICS,
        *(v for values in SWITCHES.values() for v in values),
    ]
    wanted = [*(f"## knnlab {name}" for name in commands), *flags, *(f"`{name}`" for name in names)]
    assert [word for word in wanted if not re.search(rf"{word}(?![\w-])", MANUAL)] == []


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", TEXT[page]):
        path = PAGES[page].parent / (target or page)
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings]


def test_the_readme_and_audit_page_agree_with_the_committed_verdicts():
    claims = pd.read_csv(ROOT / "results/audit/claims.csv")
    reached = claims["verdict"].eq("within reach").groupby(claims["engine"]).sum()
    stated = re.findall(r"^\| `([\w-]+)` \|.*\| (\d+) \|$", TEXT["README.md"], re.M)
    assert len(stated) == 5
    assert all(reached[engine] == int(count) for engine, count in stated)
    shown = claims.set_index(["engine", "figure"])
    for engine in "gwo-knn-printed", "gwo-knn-reconstructed", "gwo-knn-fixed-c":
        for figure, row in shown.loc[engine].iterrows():
            bold = "**" * (row["verdict"] == "within reach")
            cell = f"| {bold}{row['reach_low']:.1f}–{row['reach_high']:.1f}{bold} |"
            assert cell in re.search(rf"^\| {figure} \|.*", TEXT["audit.md"], re.M)[0]
