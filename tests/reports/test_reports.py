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
import yaml
from bs4 import BeautifulSoup
from helpers import ROOT, blobs, cli, config, results_of, table_file, write
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC

import knnlab
from knnlab import api, escape
from knnlab.cli.chart import show_chart
from knnlab.cli.grid import show_table
from knnlab.core.scores import SCORES
from knnlab.reports import latex
from knnlab.reports.document import Table
from knnlab.reports.stored import csv_bytes
from knnlab.stats.measure import Measure

NAMES = ["<b>", "a|b", "50%_x", "[red]", "$x$", "=1+1", "../x", "_u \\n ^~&#{}", "\x1b[31m"]


COMMITTED = ROOT / "results/paper"
READINGS = ["gwo-knn", "gwo-knn-printed", "gwo-knn-reconstructed", "gwo-knn-fixed-c"]


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    """The committed results, rebuilt from nothing but their frames and manifest."""
    out = tmp_path_factory.mktemp("paper") / "out"
    derived = shutil.ignore_patterns(".knnlab", "figures", "table*", "report.*", "claims.csv")
    shutil.copytree(COMMITTED, out, ignore=derived)
    return out, cli("report", out, env={"COLUMNS": "80"})


def test_report_rebuilds_everything_without_the_store_or_an_engine(paper):
    assert results_of(paper[0]) == results_of(COMMITTED)
    assert (paper[0] / "manifest.json").read_bytes() == (COMMITTED / "manifest.json").read_bytes()


def test_the_paper_study_in_the_terminal(paper):
    lines = paper[1].stdout.splitlines()
    assert max(map(len, lines)) <= 80
    assert lines[0].endswith("?")
    tables = [place for place, line in enumerate(lines) if re.match(r"Table \d\. ", line)]
    assert [lines[place].split()[-2] for place in tables] == ["100", "25", "50", "1000"]
    assert [len(lines[place + 5].split()) for place in tables] == [11] * 4  # in one band
    assert lines[tables[0] + 2].split() == [
        name.removeprefix("gwo-knn-") for name in ["classic-knn", *READINGS]
    ]
    assert sum(" Eucl. " in line or " Manh. " in line for line in lines if line[:1].isdigit()) == 13
    assert not re.search(r"\d +-\d", "\n".join(line for line in lines if " Eucl. " in line))


def test_the_papers_conclusion_has_the_right_counts(paper):
    text = " ".join(paper[1].stdout.split("\nConclusion\n")[1].split())
    audit = pd.read_csv(ROOT / "results/audit/claims.csv").query("engine == 'gwo-knn-fixed-c'")
    reached = (audit["verdict"] == "within reach").sum()
    assert f"{reached} of the {len(audit)} published values within reach of gwo-knn-fixed-c" in text
    assert (
        f"From {yaml.safe_load((ROOT / 'configs/audit.yaml').read_text())['repeats']} repeats"
        in text
    )
    own = pd.read_csv(paper[0] / "claims.csv").query("engine == 'gwo-knn-fixed-c'")
    near = (own["difference"].abs() <= 5) | (
        (own["relation"] == "at_least") & (own["difference"] > 0)
    )
    assert (
        f"fixed-c comes closest to the paper: it is within 5 points of {near.sum()} of the 13"
        in text
    )


def test_tables_are_means_of_runs_csv(paper):
    runs = pd.read_csv(paper[0] / "runs.csv")
    for (engine, iterations), rows in runs.groupby(["engine", "iterations"]):
        number = [100, 25, 50, 1000].index(iterations) + 1
        means = rows.pivot_table("correct", "k", "metric") / 0.3
        table = pd.read_csv(paper[0] / engine / f"table-{number}.csv", index_col="k")
        assert table.to_numpy() == pytest.approx(means.to_numpy(), abs=0.005)
        manhattan = "Manhattan (signed sum)" if engine in READINGS[1:] else "Manhattan"
        assert list(table) == ["Euclidean", manhattan]


def test_the_page_stands_alone_and_begins_with_the_question_and_the_answer(paper):
    page = BeautifulSoup((paper[0] / "report.html").read_text(), "html.parser")
    headings = ["Conclusion", "Published values", "Tables", "Figures", "Methods"]
    assert [heading.text for heading in page.find_all("h2")] == headings
    question, answer, introduction, data = (p.text for p in page.find_all("p")[:4])
    assert all(name in question for name in ["classic-knn", *READINGS, "iris"])
    worse = "gwo-knn-printed, gwo-knn-reconstructed and gwo-knn-fixed-c are worse"
    assert worse in re.sub(r" \([\d.]+%\)", "", answer)
    assert "wolf" in introduction
    assert "150 rows of 4 features, in 3 classes" in data
    assert "5 repeats of unstratified hold-out of 20%" in data
    assert [item.text.split()[0] for item in page.find_all("li")] == ["classic-knn", *READINGS]
    assert [image["src"][:15] for image in page.find_all("img")] == ["data:image/png;"] * 5
    assert not page.find_all(["script", "link"])
    assert str(ROOT) not in (paper[0] / "manifest.json").read_text()


def test_the_pictured_hunt_follows_the_equations(no_figures):
    engines = ["gwo-knn", "gwo-knn-printed"]
    knnlab.run(
        {"dataset": "iris", "engines": engines, "k": 1, "repeats": 1, "scale": "none"}, out="out"
    )
    marks = pd.read_csv("out/hunt.csv")
    assert set(marks["x_feature"] + marks["y_feature"]) == {"petal_lengthpetal_width"}

    def at(engine, iteration, role):
        rows = marks[(marks["engine"] == engine) & (marks["iteration"] == iteration)]
        return rows[rows["role"] == role][["x", "y"]].to_numpy()

    wolves, prey = at("gwo-knn-printed", 0, "wolf"), at("gwo-knn-printed", 0, "prey")
    distances = np.linalg.norm(wolves - prey, axis=1)
    leaders = wolves[np.argsort(distances, kind="stable")[:3]].mean(axis=0)
    r1, r2 = np.random.default_rng(0).random(2)
    assert at("gwo-knn-printed", 1, "wolf") == pytest.approx(
        leaders - 4 * r1 * (2 * r2 * leaders - wolves)
    )
    assert np.linalg.norm(at("gwo-knn", 25, "alpha") - prey) <= distances.min()


def test_a_cloned_folder_stays_as_it_is_while_the_results_are_the_same(no_figures):
    def files():
        paths = [path for path in Path("clone").rglob("*.*") if ".knnlab" not in path.parts]
        return {path: path.read_bytes() for path in paths}

    keys = {"dataset": "iris", "engines": "classic-knn", "k": 1}
    knnlab.run(keys, out="out")
    shutil.copytree("out", "clone", ignore=shutil.ignore_patterns(".knnlab"))
    before = files()
    for fresh in False, False, True:
        knnlab.run(keys, out="clone", fresh=fresh)
        assert files() == before
    knnlab.run({**keys, "seed": 1}, out="clone")
    assert json.loads(Path("clone/manifest.json").read_text())["config"]["seed"] == 1
    assert files().keys() == before.keys()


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
    assert "Guessing the majority scores 33.3%" in " ".join(shown.split())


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
    shown = " ".join(
        cli("sweep-k", uneven_file(), "--decision", "majority", "--out", "out").stdout.split()
    )
    runs = pd.read_csv("out/runs.csv")
    means = runs.groupby(["k", "metric"])[["balanced_accuracy", "accuracy"]].mean().round(6)
    k, metric = means["balanced_accuracy"].idxmax()
    best = f"{means['balanced_accuracy'].max():.2f}%"
    assert k != means["accuracy"].idxmax()[0]
    assert f"classic-knn: {k}, with {metric.title()}: balanced accuracy {best}" in shown
    report = Path("out/report.md").read_text()
    assert (
        "**Answer.** With Euclidean distance, k = 5: classic-knn has a mean balanced accuracy of"
        in report
    )
    conclusion = report.split("## Conclusion\n\n")[1].split("\n\n")[0]
    assert "k = 5: On uneven, the mean balanced accuracy of classic-knn is" in conclusion
    assert "no real gain on guessing the majority, which scores 50.0%" in conclusion
    assert "96.0% by guessing" in conclusion
    layout = pd.read_csv("out/classic-knn/table-1.csv", index_col="k")
    assert layout["Euclidean"][15] == pytest.approx(means["accuracy"][15, "euclidean"], abs=0.005)


def test_a_score_that_a_model_cannot_give_is_empty(no_figures):
    keys = {"dataset": "iris", "engines": "classic-knn", "k": 3, "score": "brier"}
    knnlab.run(keys, classifiers={"svm": SVC()}, out="out")
    scores = pd.read_csv("out/tables/scores.csv", index_col="Score")
    assert scores.loc["Brier"].isna().tolist() == [False, True, False]
    assert not re.search(r"\bnan\b", Path("out/report.md").read_text(), re.I)


def test_no_mean_leaves_out_the_splits_where_a_model_failed(paper):
    runs = pd.read_csv(paper[0] / "runs.csv")
    row = pd.read_csv(paper[0] / "tables/scores.csv", index_col="Score", dtype=str).loc["MCC"]
    assert (runs["mcc"] == 0).sum() > 500
    for engine, values in runs.groupby("engine")["mcc"]:
        assert row[engine] == f"{values.sum() / len(values):.4f}"


def test_groups_and_copies_are_stated(no_figures):
    rows, labels = blobs(40, 8)
    frame = pd.DataFrame(rows).add_prefix("f").assign(label=labels, patient=np.arange(40) // 2)
    pd.concat([frame, frame]).to_csv("d.csv", index=False)
    cli("sweep-k", "d.csv", "--group", "patient", "--k", 1, "--out", "out")
    opening = Path("out/report.md").read_text().split("## Conclusion")[0]
    assert "keeping the rows of each patient together" in opening
    assert "Identical rows (40 copies) stay together" in opening
    assert set(pd.read_csv("out/runs.csv")["groups"]) == {20}


def test_a_users_classifier_is_shown_under_no_k_or_metric(no_figures):
    keys = {"dataset": "iris", "engines": "classic-knn", "k": [1, 3]}
    runs = knnlab.run(keys, classifiers={"bayes": GaussianNB(), "b": GaussianNB()}, out="out")
    pair = knnlab.compare(runs, baseline="b").query("engine == 'bayes'")
    assert pair[["k", "metric"]].isna().to_numpy().tolist() == [[True, True]]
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
    keys = {"dataset": path, "engines": engines, "k": "1-9", "metric": "manhattan", "repeats": 12}
    runs = knnlab.run(keys, out="out")
    means = runs[runs["engine"] == "classic-knn"].groupby("k")["rmse"].mean()
    layout = pd.read_csv("out/classic-knn/table-1.csv", index_col="k")
    assert layout["Manhattan"].tolist() == pytest.approx(means.tolist(), rel=1e-3)
    assert pd.read_csv("out/overall.csv")["verdict"].tolist() == ["worse"]
    scores = pd.read_csv("out/tables/scores.csv", index_col="Score")
    assert list(scores.index) == ["RMSE", "MAE", "R²"]
    spread = pd.read_csv(path)["label"].std(ddof=0)
    assert scores["Guessing"]["RMSE"] == pytest.approx(spread, rel=1e-3)
    rows = [line.split("|") for line in Path("out/tables/scores.md").read_text().splitlines()[4:7]]
    assert [["**" in cell for cell in row[2:4]] for row in rows] == [[True, False]] * 3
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


def test_names_stay_text_in_csv_files_and_survive_a_rebuild(hostile, no_figures):
    out, _ = hostile
    before = results_of(out)
    for name, content in before.items():
        cells = [cell for row in csv.reader(content.decode().splitlines()) for cell in row]
        assert not (name.endswith(".csv") and any(cell.startswith("=") for cell in cells))
    files = json.loads((out / "manifest.json").read_text())["files"]
    assert sum(name.endswith("table-1.md") for name in files) == 2 * len(NAMES)
    assert not any(".." in name for name in files)
    api.rebuild(shutil.copytree(out, Path("copy")))
    assert {**results_of("copy"), "report.md": b""} == {**before, "report.md": b""}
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


@given(st.lists(st.text("-+=.e1 '\0\t", max_size=5), max_size=4))
def test_a_column_is_cleared_of_formulas_only_if_each_cell_is(texts):
    changed = [place for place, text in enumerate(texts) if escape.spreadsheet(text) != text]
    assert escape.formulas_among(texts) == changed


@given(st.lists(st.floats(), max_size=7))
def test_a_csv_written_in_parts_is_the_one_that_pandas_writes(monkeypatch, values):
    monkeypatch.setattr("knnlab.reports.stored._ROWS_AT_ONCE", 3)
    frame = pd.DataFrame({"k": 1, "x": np.array(values, float)}, index=[0] * len(values))
    assert csv_bytes(frame).decode() == frame.to_csv(index=False, lineterminator="\n")
