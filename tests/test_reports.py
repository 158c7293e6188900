import csv
import json
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from bs4 import BeautifulSoup
from helpers import ROOT, blobs, cli, config, results_of, write
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import knnlab
from knnlab import api, escape

NAMES = ["<b>", "a|b", "50%_x", "[red]", "$x$", "=1+1", "../x", "_u \\n ^~&#{}", "\x1b[31m"]


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    out = tmp_path_factory.mktemp("paper")
    return out, cli("run", ROOT / "configs/paper.yaml", "--out", out, env={"COLUMNS": "80"})


def test_the_paper_study_in_the_terminal(paper):
    lines = paper[1].stdout.splitlines()
    assert max(map(len, lines)) <= 80
    titles = [line for line in lines if line.startswith("Table ")]
    assert [title.split(", ")[1] for title in titles] == [
        f"{n} iterations" for n in (100, 25, 50, 1000)
    ]
    assert lines[1].split() == [
        "classic-knn",
        "gwo-knn",
        "gwo-knn-printed",
        "gwo-knn-reconstructed",
    ]
    assert sum(" Eucl. " in line or " Manh. " in line for line in lines if line[:1].isdigit()) == 13


def test_tables_are_means_of_runs_csv(paper):
    runs = pd.read_csv(paper[0] / "runs.csv")
    for engine, rows in runs.groupby("engine"):
        for number, iterations in enumerate([100, 25, 50, 1000], 1):
            means = (
                rows[rows["iterations"].fillna(iterations) == iterations].pivot_table(
                    "correct", "k", "metric"
                )
                / 0.3
            )
            table = pd.read_csv(paper[0] / engine / f"table-{number}.csv", index_col="k")
            assert table.to_numpy() == pytest.approx(means.to_numpy(), abs=0.005)
            signed = engine in ("gwo-knn-printed", "gwo-knn-reconstructed")
            assert list(table) == ["Euclidean", "Manhattan" + " (signed sum)" * signed]


def test_the_page_stands_alone_and_leads_with_the_conclusion(paper):
    page = BeautifulSoup((paper[0] / "report.html").read_text(), "html.parser")
    assert [h.text for h in page.find_all("h2")] == [
        "Conclusion",
        "Published figures",
        "Tables",
        "Figures",
        "Methods",
    ]
    assert [image["src"][:15] for image in page.find_all("img")] == ["data:image/png;"] * 4
    assert not page.find_all(["script", "link"])
    assert "5 repeats of unstratified hold-out of 20%" in page.text
    assert str(ROOT) not in (paper[0] / "manifest.json").read_text()


def test_report_rebuilds_everything_without_the_store_or_an_engine(paper):
    shutil.copytree(
        paper[0],
        "copy",
        ignore=shutil.ignore_patterns(".knnlab", "figures", "table*", "report.*", "claims.csv"),
    )
    assert cli("report", "copy").stdout == paper[1].stdout
    assert (Path("copy/manifest.json")).read_bytes() == (paper[0] / "manifest.json").read_bytes()
    assert results_of("copy") == results_of(paper[0])


def test_spread_and_marks_leave_the_paper_layout_alone():
    knnlab.run(
        {"dataset": "iris", "engines": ["classic-knn", "gwo-knn-printed"], "k": 1}, out="out"
    )
    together, layout = (
        Path("out/tables/side-by-side-1.tex"),
        Path("out/gwo-knn-printed/table-1.tex").read_text(),
    )
    assert all(sign in together.read_text() and sign not in layout for sign in (r"\pm", "^{*}"))
    api.rebuild(Path("out"), spread=False, marks=False)
    assert all(sign not in together.read_text() for sign in (r"\pm", "^{*}"))


@pytest.mark.parametrize(
    ("name", "old", "new", "words"),
    [
        (
            "runs.csv",
            "iris,classic-knn,euclidean,,1,1,",
            "iris,classic-knn,euclidean,,2,1,",
            "line 2 lacks a row, or has one twice",
        ),
        ("runs.csv", "accuracy", "score", "'accuracy' is missing"),
        ("manifest.json", '"format_version": 1', '"format_version": 7', "format version 7"),
        ("manifest.json", "{", "", "no readable manifest.json"),
    ],
)
def test_damaged_results_are_refused_by_name(paper, name, old, new, words):
    path = shutil.copytree(paper[0], Path("copy")) / name
    path.write_text(path.read_text().replace(old, new, 1))
    with pytest.raises(knnlab.InputError, match=words):
        api.rebuild(Path("copy"))


def test_sweep_k_recommends_the_best_k_and_warns():
    shown = cli("sweep-k").stdout
    assert not list(Path().iterdir())
    cells = knnlab.run({"dataset": "iris", "engines": "classic-knn"}).groupby(["k", "metric"])[
        "accuracy"
    ]
    means, spreads = cells.mean().round(6), cells.std()
    assert f"Best k for classic-knn: {means.idxmax()[0]}," in shown
    assert (
        f"{means[7, 'euclidean']:.2f} ± {spreads[7, 'euclidean']:.2f}  {means[7, 'manhattan']:.2f}"
        in shown
    )
    assert "optimistic" in shown
    assert "┤" in shown


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hostile")
    rows, labels = blobs(200, len(NAMES), len(NAMES))
    pd.DataFrame(rows, columns=NAMES).assign(label=[NAMES[i] for i in labels]).to_csv(
        folder / "d.csv", index=False
    )
    engines = [{"engine": "gwo-select", "name": name} for name in NAMES]
    datasets = [{"path": "d.csv", "name": name} for name in ("../x", "=<b>$x$")]
    config(
        folder / "c.yaml",
        name="../<b>",
        dataset=datasets,
        engines=engines,
        iterations=2,
        k=1,
        metric="euclidean",
        repeats=2,
    )
    shown = cli("run", "c.yaml", cwd=folder)
    (out,) = (folder / "results").iterdir()
    assert sorted(path.name for path in folder.iterdir()) == ["c.yaml", "d.csv", "results"]
    return out, shown


def test_names_stay_text_in_the_terminal_and_pages(hostile):
    out, shown = hostile
    markdown = MarkdownIt("commonmark").enable("table").render((out / "report.md").read_text())
    for html in markdown, (out / "report.html").read_text():
        page = BeautifulSoup(html, "html.parser")
        assert {cell.text for cell in page.find_all("td")} >= set(NAMES[:-1])
        assert not page.find_all(["b", "em", "a"])
    assert all(name in shown.stdout for name in NAMES[:-1])
    assert "\x1b" not in shown.stdout + shown.stderr


def test_names_stay_text_in_csv_files_and_survive_a_rebuild(hostile):
    out, _ = hostile
    before = results_of(out)
    for name, content in before.items():
        cells = [cell for row in csv.reader(content.decode().splitlines()) for cell in row]
        assert not (name.endswith(".csv") and any(cell.startswith("=") for cell in cells))
    files = json.loads((out / "manifest.json").read_text())["files"]
    assert sum(name.endswith("table-1.md") for name in files) == 2 * len(NAMES)
    assert not any(".." in name for name in files)
    api.rebuild(out)
    assert json.loads((out / "manifest.json").read_text())["files"] == files
    new = write("n.csv", (out.parent.parent / "d.csv").read_text())
    cli("predict", new, new, "--out", "p.csv", "--k", 1)
    assert set(pd.read_csv("p.csv")["prediction"]) == {*NAMES, "'=1+1"} - {"=1+1"}


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_latex_compiles_the_tables(hostile, paper):
    tables = [*hostile[0].glob("*/tables/*.tex"), *paper[0].glob("*/*-1.tex")]
    body = "\n\n".join(path.read_text() for path in tables)
    write(
        "t.tex",
        "\\documentclass{article}\\usepackage{booktabs}\\begin{document}\n"
        + body
        + "\\end{document}",
    )
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "t.tex"],
        capture_output=True,
        text=True,
        stdin=subprocess.DEVNULL,
    )
    assert done.returncode == 0, done.stdout


def test_latex_escapes():
    assert (
        escape.latex("50%_x $x$ <b> a|b [r] \\")
        == r"50\%\_x \$x\$ \textless{}b\textgreater{} a\textbar{}b {[}r{]} \textbackslash{}"
    )


@given(st.lists(st.text("a./\\-=' 1", min_size=1, max_size=4), min_size=2, max_size=2, unique=True))
def test_different_names_stay_different(names):
    for safe in escape.file_name, escape.spreadsheet:
        assert safe(names[0]) != safe(names[1])
    assert Path("root", escape.file_name(names[0])).resolve().parent == Path("root").resolve()
