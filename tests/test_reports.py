import csv
import io
import json
import re
import shutil
import subprocess
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from helpers import ROOT, blobs, cli, config, results_of, table_file, write
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from sklearn.naive_bayes import GaussianNB

import knnlab
from knnlab import api, escape
from knnlab.cli.chart import show_chart
from knnlab.cli.grid import show_table
from knnlab.reports import latex
from knnlab.reports.document import Table
from knnlab.reports.measure import Measure
from knnlab.scores import SCORES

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
            assert list(table) == ["Euclidean", "Manhattan (signed sum)" if signed else "Manhattan"]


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


def test_spread_and_marks_leave_the_paper_layout_alone(no_figures):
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
    assert "guessing the majority one would score 33.3%" in " ".join(shown.split())


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_rules_and_axes_are_legible_in_a_code_page(encoding):
    out = io.TextIOWrapper(io.BytesIO(), encoding, errors="replace", write_through=True)
    with redirect_stdout(out):
        show_table(Table("Title", ["k", "Score"], [["1", "96.00"]]))
        show_chart("Chart", [1, 9], {"a": np.array([90, 95.0])}, Measure(SCORES["accuracy"], 90))
    shown = out.buffer.getvalue().decode("ascii")
    assert "?" not in shown
    assert "k  Score\n-  -----\n1  96.00" in shown
    assert " 95.00 + " in shown


def uneven_file():
    rng = np.random.default_rng(0)
    return table_file("uneven.csv", rng.normal(size=(300, 3)), ["common"] * 288 + ["rare"] * 12)


def test_on_uneven_classes_balanced_accuracy_leads_and_accuracy_stands_beside_guessing(no_figures):
    shown = " ".join(cli("sweep-k", uneven_file(), "--out", "out").stdout.split())
    runs = pd.read_csv("out/runs.csv")
    means = runs.groupby(["k", "metric"])[["balanced_accuracy", "accuracy"]].mean().round(6)
    k, metric = means["balanced_accuracy"].idxmax()
    best = f"{means['balanced_accuracy'].max():.2f}%"
    assert k != means["accuracy"].idxmax()[0]
    assert f"classic-knn: {k}, with {metric.title()}: balanced accuracy {best}" in shown
    conclusion = Path("out/report.md").read_text().split("\n\n")[2]
    assert conclusion.startswith("On uneven, the mean balanced accuracy of classic-knn is")
    assert "no real gain on guessing the majority, which scores 50.0%" in conclusion
    assert "96.0% by guessing" in conclusion
    layout = pd.read_csv("out/classic-knn/table-1.csv", index_col="k")
    assert layout["Euclidean"][15] == pytest.approx(means["accuracy"][15, "euclidean"], abs=0.005)


def test_an_undefined_score_is_empty(no_figures):
    keys = {"dataset": uneven_file(), "engines": ["classic-knn", "gwo-knn"], "k": [24, 25]}
    knnlab.run({**keys, "score": "precision", "iterations": 2}, out="out")
    scores = pd.read_csv("out/tables/scores.csv", index_col="Engine")
    assert scores["Precision"].isna().all()
    assert (scores["Sensitivity"] == 0).all()
    assert pd.read_csv("out/classic-knn/table-1.csv")["Euclidean"].isna().all()
    assert not re.search(r"\bnan\b", Path("out/report.md").read_text(), re.I)


def test_groups_and_copies_are_stated(no_figures):
    rows, labels = blobs(40, 8)
    frame = pd.DataFrame(rows).add_prefix("f").assign(label=labels, patient=np.arange(40) // 2)
    pd.concat([frame, frame]).to_csv("d.csv", index=False)
    shown = cli("sweep-k", "d.csv", "--group", "patient", "--k", 1, "--out", "out").stdout
    for text in " ".join(shown.split()), Path("out/report.md").read_text().split("\n\n")[2]:
        assert "one patient were never on both sides" in text
        assert "stay together" in text
    assert set(pd.read_csv("out/runs.csv")["groups"]) == {20}


def test_a_users_classifier_is_shown_under_no_k_or_metric(no_figures):
    keys = {"dataset": "iris", "engines": "classic-knn", "k": [1, 3]}
    runs = knnlab.run(keys, classifiers={"bayes": GaussianNB()}, out="out")
    mean = f"{runs[runs['engine'] == 'bayes']['accuracy'].mean():.2f}"
    assert Path("out/bayes/table-1.csv").read_text() == f"k,Accuracy\nnone,{mean}\n"
    assert "bayes" not in Path("out/tables/side-by-side-1.csv").read_text()
    assert f"bayes, which uses no k or metric: {mean} ±" in Path("out/report.md").read_text()
    before = results_of("out")
    api.rebuild(Path("out"))
    assert results_of("out") == before


def test_in_a_regression_lower_is_better():
    rng = np.random.default_rng(0)
    rows = rng.random((120, 2))
    path = table_file("d.csv", rows, (rows[:, 0] + rng.normal(0, 0.2, 120)) / 1000)
    engines = ["classic-knn", "gwo-knn-printed"]
    keys = {"dataset": path, "engines": engines, "k": "1-9", "metric": "manhattan"}
    runs = knnlab.run(keys, out="out")
    means = runs[runs["engine"] == "classic-knn"].groupby("k")["rmse"].mean()
    layout = pd.read_csv("out/classic-knn/table-1.csv", index_col="k")
    assert layout["Manhattan"].tolist() == pytest.approx(means.tolist(), rel=1e-3)
    assert pd.read_csv("out/overall.csv")["verdict"].tolist() == ["worse"]
    scores = pd.read_csv("out/tables/scores.csv", index_col="Engine")
    assert list(scores) == ["RMSE", "MAE", "R²"]
    spread = pd.read_csv(path)["label"].std(ddof=0)
    assert scores["RMSE"].iloc[-1] == pytest.approx(spread, rel=1e-3)
    lines = Path("out/tables/scores.md").read_text().splitlines()
    assert [line.count("**") for line in lines if "-knn" in line] == [6, 0]
    figures = {path.stem for path in Path("out/figures").glob("*.png")}
    assert figures == {"score-by-k", "predicted-against-true", "convergence-pack"}
    shown = cli("sweep-k", path, "--k", "1-9", "--metric", "manhattan").stdout
    assert f"Best k for classic-knn: {means.idxmin()}," in shown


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


def awkward_tables():
    """Tables of many shapes, with long names and wide letters."""
    rng = np.random.default_rng(0)
    names = ["a", "WWW-MMM_%", "gwo-knn-reconstructed", "x" * 90, "many short words " * 5]
    for number in range(12):
        rows, columns = rng.choice([1, 18, 70]), rng.choice([1, 4, 7, 12])
        groups = ["", *np.sort(rng.choice(names, columns))] if number % 2 else []
        yield Table(
            " ".join(rng.choice(names, 3)),
            list(rng.choice(names, columns + 1)),
            [[rng.choice(names), *["-100.00 ± 10.00"] * columns] for _ in range(rows)],
            groups,
            list(rng.choice(names, 2)),
            frozenset({0}),
            name=f"t{number}",
            bold=frozenset((0, column + 1) for column in range(columns)),
        )


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_latex_tables_compile_and_fit_an_article(hostile, paper):
    paths = [*hostile[0].glob("**/tables/*.tex"), *paper[0].glob("tables/*.tex")]
    floats = [path.read_text() for path in paths] + list(map(latex.floating, awkward_tables()))
    assert all(r"\caption{" in text and r"\label{" in text for text in floats)
    bare = [path.read_text() for path in paper[0].glob("*/table-1.tex")]
    assert all(text.splitlines()[1] == r"\begin{tabular}{rrr}" for text in bare)
    start = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    write("t.tex", "\n\\clearpage\n".join([start, *floats, *bare, r"\end{document}"]))
    command = ["pdflatex", "-halt-on-error", "-draftmode", "t.tex"]
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stdout
    assert re.findall("Overfull.*|Float too large.*", done.stdout) == []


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
