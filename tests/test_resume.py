import json
import os
import random
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import pandas as pd
import pytest
from helpers import IRIS, ROOT, cli, cli_process, config, results_of, start, wait_for, write
from sklearn.dummy import DummyClassifier

import knnlab
from knnlab import api
from knnlab.config.load import load_study
from knnlab.runner.plan import make_plan

SMALL = {
    "dataset": "iris",
    "engines": ["classic-knn"],
    "k": "1-5",
    "metric": "euclidean",
    "repeats": 3,
}
LONG = {
    "engines": ["gwo-knn", "gwo-knn-reconstructed"],
    "metric": "euclidean",
    "iterations": 400,
    "repeats": 100,
}
STORE = Path("out/.knnlab/store.sqlite")


def computed(fresh=False, **changes):
    knnlab.run({**SMALL, **changes}, out="out", fresh=fresh)
    return json.loads(Path("out/manifest.json").read_text())["timings"]["tasks_computed"]


def stored():
    with (
        suppress(sqlite3.Error),
        closing(sqlite3.connect(f"file:{STORE}?mode=ro", uri=True)) as store,
    ):
        return store.execute("SELECT count(*) FROM outcomes").fetchone()[0]
    return 0


def test_jobs_change_no_byte():
    path = config(
        engines=["classic-knn", "gwo-knn", "gwo-knn-printed", "gwo-select", "gwo-weights"],
        iterations=5,
        k=[1, 4],
        repeats=3,
    )
    for jobs in 1, 2:
        cli("run", path, "--jobs", jobs, "--out", jobs)
    assert results_of("1") == results_of("2")


def test_reordering_or_trimming_changes_no_cell():
    engines = ["classic-knn", "gwo-knn", "gwo-knn-reconstructed", "gwo-select"]
    whole = knnlab.run(
        {
            "dataset": ["iris", "wine"],
            "engines": engines,
            "iterations": [3, 70],
            "wolves": 3,
            "k": [1, 3, 6],
            "repeats": 3,
        }
    )
    part = knnlab.run(
        {
            "dataset": "wine",
            "engines": engines[:0:-1],
            "iterations": 70,
            "wolves": 3,
            "k": 3,
            "metric": ["manhattan", "euclidean"],
            "repeats": 2,
        }
    )
    assert len(part.merge(whole)) == len(part) == 12


def test_only_what_is_new_is_computed():
    assert [computed(), computed(), computed(repeats=5), computed(k="2-3")] == [3, 0, 2, 0]
    assert computed(engines=["gwo-knn", {"engine": "classic-knn", "name": "renamed"}]) == 3
    assert [
        computed(dataset=["wine", "iris"]),
        computed(seed=1),
        computed(),
        computed(fresh=True),
    ] == [3, 3, 0, 3]
    assert computed(k="4-8") == 3
    pd.testing.assert_frame_equal(
        knnlab.run({**SMALL, "k": "1-8"}, out="out"), knnlab.run({**SMALL, "k": "1-8"})
    )


def test_changed_data_is_computed_again():
    assert computed(dataset=write("d.csv", IRIS)) == 3
    assert computed(dataset=write("d.csv", IRIS.replace("5.1", "5.2", 1))) == 3


def test_an_edited_engine_is_computed_again():
    shutil.copytree(ROOT / "knnlab", "knnlab")  # the working folder comes first on the path
    path = config(**{**SMALL, "dataset": str(ROOT / "data/iris.csv")})
    cli_process("run", path, "--out", "out")
    assert "3 already done" in cli_process("run", path, "--out", "out", "--dry-run").stdout
    with Path("knnlab/engines/classic.py").open("a") as file:
        file.write("LARGEST_AUTO_K = 9\n")
    assert "0 already done" in cli_process("run", path, "--out", "out", "--dry-run").stdout


def test_a_dry_run_writes_nothing():
    shown = cli("run", "paper", "--dry-run").stdout
    assert "130 tasks: 0 already done" in shown
    assert "Estimated time" in shown
    assert not list(Path().iterdir())


def test_killed_at_random_moments_a_study_gives_the_same_bytes():
    path, rng = config(**LONG), random.Random(0)
    knnlab.run(path, out="unbroken")
    for kill in range(3):
        before, process = stored(), start("run", path, "--out", "out")
        wait_for(lambda: stored() > before or process.poll() is not None)  # noqa: B023
        time.sleep(rng.uniform(0, 0.3))
        process.kill()
        assert process.wait() == -signal.SIGKILL or kill > 0
    assert "Reused" in cli("run", path, "--out", "out").stderr
    assert results_of("out") == results_of("unbroken")


def test_a_kill_while_files_move_into_place_is_noticed_and_mended(monkeypatch):
    computed()
    replace = Path.replace

    def dying(path, target):
        if target.name == "report.md":
            raise KeyboardInterrupt
        return replace(path, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", dying)
        computed(engines="gwo-knn")
    assert "stopped while writing" in cli("report", "out", status=2).stderr
    assert computed(engines="gwo-knn") == 0
    assert not Path("out/classic-knn").exists()


def test_ctrl_c_stops_a_huge_task_within_two_seconds():
    process = start(
        "run",
        config(
            dataset="digits", engines={"engine": "gwo-knn", "draw": "wolf"}, iterations=1_000_000
        ),
        "--out",
        "out",
    )
    while "tasks done" not in process.stderr.readline():
        assert process.poll() is None
    time.sleep(2)
    process.send_signal(signal.SIGINT)
    assert process.wait(timeout=2) == 130
    assert "Run the same command to go on" in process.stderr.read()


def test_a_stopped_fresh_run_goes_on_without_the_old_results():
    def stop(done, total, share):
        raise KeyboardInterrupt

    computed()
    with pytest.raises(KeyboardInterrupt):
        api.run_plan(make_plan(load_study(SMALL), 1), Path("out"), 1, True, progress=stop)
    assert computed() == 3


def test_an_edited_result_file_is_copied_before_it_is_replaced():
    computed()
    write("out/report.md", "my notes")
    computed()
    assert [path.read_text() for path in Path("out").glob("**/*.edited-*")] == ["my notes"]


def test_two_runs_into_one_folder_leave_one_whole_study():
    paths = [
        config(f"{name}/c.yaml", engines=name, repeats=30) for name in ("gwo-knn", "classic-knn")
    ]
    assert [
        process.wait() for process in [start("run", path, "--out", "out") for path in paths]
    ] == [0, 0]
    (engine,) = json.loads(Path("out/manifest.json").read_text())["engines"]
    knnlab.run(f"{engine}/c.yaml", out="alone")
    assert results_of("out") == results_of("alone")


class FailsOnce(DummyClassifier):
    def fit(self, X, y):
        with suppress(FileNotFoundError):
            Path("fail").unlink()
            raise RuntimeError("on purpose")
        return super().fit(X, y)


def test_a_failing_task_is_named_and_the_rest_finish():
    computed()
    before = results_of("out")
    write("fail", "")
    with pytest.raises(
        knnlab.KnnlabError,
        match=r"1 task of 6 failed.*\n  iris, mine, euclidean, repeat 1: RuntimeError: on purpose",
    ) as caught:
        knnlab.run(SMALL, classifiers={"mine": FailsOnce()}, out="out", jobs=1)
    assert (caught.value.status, stored(), results_of("out")) == (1, 5, before)


def test_files_of_the_users_are_never_replaced_or_removed():
    write("out/report.md", "mine")
    with pytest.raises(knnlab.InputError, match="knnlab did not write it"):
        computed()
    Path("out/report.md").rename("out/notes.md")
    computed(engines=["classic-knn", "gwo-knn"])
    write("out/gwo-knn/mine.txt", "mine")
    write("out/gwo-knn/table-1.tex", "edited")
    write("outside.txt", "")
    manifest = json.loads(Path("out/manifest.json").read_text())
    manifest["files"]["../outside.txt"] = (
        "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
    )
    write("out/manifest.json", json.dumps(manifest))
    computed()
    assert sorted(os.listdir("out/gwo-knn")) == ["mine.txt", "table-1.tex"]  # noqa: PTH208
    assert Path("out/notes.md").exists()
    assert Path("outside.txt").exists()


@pytest.mark.parametrize(
    ("limit", "words"), [(30_000, "cannot store results"), (90_000, "cannot write the results")]
)
def test_a_full_disk_keeps_what_is_sound(limit, words):
    computed()
    before, path = (
        results_of("out"),
        config(**{**SMALL, "repeats": 100 if limit < 50_000 else 6, "engines": "gwo-knn"}),
    )
    done = cli_process(
        "run",
        path,
        "--out",
        "out",
        status=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert words in done.stderr
    assert results_of("out") == before
    assert computed() == 0


@pytest.mark.parametrize("damage", ["page", "digit", "cut", "header"])
def test_a_damaged_store_keeps_what_is_sound(damage, caplog):
    computed(repeats=200)
    before, content = results_of("out"), bytearray(STORE.read_bytes())
    middle = content.index(b'"correct":[', len(content) // 2)
    if damage == "digit":
        content[middle + 11] ^= 1
    elif damage == "cut":
        del content[middle:]
    else:
        page = middle // 4096 * 4096 * (damage == "page")
        content[page : page + 4096] = bytes(4096)
    STORE.write_bytes(content)
    again = computed(repeats=200)
    assert again == 200 if damage == "header" else 0 < again < 140
    assert "damaged" in caplog.text
    assert results_of("out") == before


def test_a_newer_store_is_refused_by_name():
    computed()
    with closing(sqlite3.connect(STORE)) as store:
        store.execute("PRAGMA user_version = 9")
    with pytest.raises(knnlab.InputError, match="format version 9"):
        computed(fresh=True)


def test_progress_is_a_bar_on_a_terminal():
    code = (
        "import pty, sys; pty.spawn([sys.executable, '-m', 'knnlab', 'sweep-k', "
        "'--repeats', '2000'])"
    )
    shown = subprocess.run(
        [sys.executable, "-c", code],
        capture_output=True,
        text=True,
        stdin=subprocess.DEVNULL,
        env={"TERM": "xterm"},
    ).stdout
    assert "━" in shown
    assert " s left" in shown
