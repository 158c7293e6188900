import io
import json
import os
import random
import resource
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import proclimits
import pytest
from helpers import IRIS, ROOT, cli, cli_process, config, results_of, start, wait_for, write
from sklearn.dummy import DummyClassifier

import knnlab
from knnlab import api, files
from knnlab.cli.running import progress
from knnlab.cli.terminal import spell_out_unprintable
from knnlab.runner import estimate, execute, locks
from knnlab.runner.folder import Folder
from knnlab.runner.plan import make_plan
from knnlab.runner.store import open_store
from knnlab.runner.work import Finished, run_batch
from knnlab.study.load import load_study

SMALL = {
    "dataset": "iris",
    "engines": ["classic-knn"],
    "k": "1-5",
    "metric": "euclidean",
    "repeats": 3,
}
STORE = Path("out/.knnlab/store.sqlite")
pytestmark = pytest.mark.usefixtures("no_figures")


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


def test_a_dataframe_resumes_until_it_changes():
    frame = pd.read_csv(ROOT / "data/iris.csv")
    assert [computed(dataset=frame), computed(dataset=frame.copy())] == [3, 0]
    frame.iloc[0, 0] += 1
    assert computed(dataset=frame) == 3


@pytest.mark.parametrize(
    ("file", "is_stale"),
    [
        ("knn/engine.py", True),
        ("_fast/votes.py", True),
        ("data/prepare.py", True),
        ("data/splits.py", True),
        ("runner/learning.py", True),
        ("runner/work.py", True),
        ("core/scores.py", True),
        ("cli/app.py", False),
    ],
)
def test_edited_engine_code_is_computed_again(file, is_stale, monkeypatch, request):
    computed()
    copy = shutil.copytree(ROOT / "knnlab", Path("copy"), ignore=lambda *_: ["__pycache__"])
    with (copy / file).open("a") as source:
        source.write("EDITED = True\n")
    monkeypatch.setattr(files, "_PACKAGE", copy)
    files.code_hash.cache_clear()
    request.addfinalizer(files.code_hash.cache_clear)
    (pending,) = api.remaining(make_plan(load_study(SMALL), 1), Path("out"), False)
    assert pending.done == (0 if is_stale else 3)


def test_a_dry_run_writes_nothing():
    path = config(**SMALL)
    shown = cli("run", path, "--dry-run").stdout
    assert "3 tasks: 0 already done" in shown
    assert "Estimated time" in shown
    assert list(Path().iterdir()) == [path]


@pytest.mark.parametrize(
    "cost",
    [
        lambda rows, iterations: 1e-3 + 1e-8 * rows**2 * iterations,
        lambda rows, iterations: 1e-5 * rows * (20 + iterations),
        lambda rows, iterations: 1e-4 * rows,
    ],
)
def test_a_dry_run_foretells_a_long_task_from_short_trials(cost, monkeypatch):
    def pretend(tasks, dataset):
        spent.extend(
            cost(len(dataset.rows), dict(task.setting.parameters)["iterations"]) for task in tasks
        )
        return [Finished(b"{}", spent[-1], "")] * len(tasks)

    spent = []
    monkeypatch.setattr(estimate, "run_batch", pretend)
    keys = {**SMALL, "dataset": "digits", "engines": "gwo-knn", "iterations": 1_000_000}
    plan = make_plan(load_study(keys), 1)
    seconds = estimate.seconds_left(plan, api.remaining(plan, Path("out"), False))
    assert seconds == pytest.approx(3 * cost(1797, 1_000_000), rel=0.2)
    assert sum(spent) < 10


def test_a_dry_run_cuts_groups_and_test_rows_down_with_the_rest(monkeypatch):
    def watched(tasks, dataset):
        finished = run_batch(tasks, dataset)
        tries.append((len(dataset.rows), len(dataset.test.rows), finished[0].failure))
        return finished

    tries, frame = [], pd.read_csv(ROOT / "data/iris.csv").assign(plant=[*range(50)] * 3)
    dataset = {
        "data": frame,
        "label": "class",
        "group": "plant",
        "test": frame[::5],
        "leak_check": False,
    }
    monkeypatch.setattr(estimate, "run_batch", watched)
    plan = make_plan(load_study({**SMALL, "dataset": dataset, "k": "auto"}), 1)
    estimate.seconds_left(plan, api.remaining(plan, Path("out"), False))
    assert tries[0] == (100, 20, "")


def test_a_dry_run_goes_by_stored_times():
    computed()
    with closing(sqlite3.connect(STORE)) as store, store:
        store.execute("UPDATE outcomes SET seconds = 3600.0")
    path = config(**{**SMALL, "repeats": 9})
    assert "3.0 h on 2 cores" in cli("run", path, "--out", "out", "--dry-run", "--jobs", 2).stdout


def test_batches_and_the_time_left_follow_the_measured_pace(monkeypatch):
    def submit(batch):
        seconds = paces[batch[0].setting.metric.name]
        sizes[seconds].append(len(batch))
        clock.append(clock[-1] + seconds * len(batch))
        future = Future()
        future.set_result([Finished(b"{}", seconds, "")] * len(batch))
        return future

    def progress(done, total, seconds):
        if seconds is not None:
            ends.append(clock[-1] + seconds)

    paces, sizes, clock, ends = {"euclidean": 0.001, "manhattan": 5}, {0.001: [], 5: []}, [0], []
    monkeypatch.setattr(execute, "time", SimpleNamespace(monotonic=lambda: clock[-1]))
    plan = make_plan(load_study({**SMALL, "metric": list(paces), "repeats": 200}), 1)
    with open_store(None) as store:
        work = execute.pending_tasks(plan, store, False)
        execute.execute(work, execute.Executor(submit, lambda: 1), store, progress)
    assert sizes[5] == [1] * 200
    assert clock[-1] - clock[-2] < 1  # the slow tasks went first
    assert sum(sizes[0.001]) == 200
    assert len(sizes[0.001]) < 10
    assert ends == pytest.approx([1000.2] * len(ends))
    assert len(ends) > 100


def test_killed_three_times_a_study_gives_the_same_bytes():
    keys, rng = {**SMALL, "engines": ["gwo-knn", "classic-knn"], "k": 9}, random.Random(0)
    for _ in range(3):
        before, process = stored(), start("run", config(**keys | {"repeats": 9000}), "--out", "out")
        wait_for(lambda: stored() > before or process.poll() is not None)  # noqa: B023
        time.sleep(rng.uniform(0, 0.05))
        process.kill()
        assert process.wait() == -signal.SIGKILL
    with closing(sqlite3.connect(STORE)) as store:
        repeats = [int(key.split("/")[1]) for (key,) in store.execute("SELECT key FROM outcomes")]
    path = config(**keys | {"repeats": max(repeats) + 1})
    assert f"Reused {len(repeats):,} stored" in cli("run", path, "--out", "out").stderr
    knnlab.run(path, out="unbroken")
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


def test_ctrl_c_stops_a_huge_task():
    engine = {"engine": "gwo-knn", "draw": "wolf"}
    knnlab.run({**SMALL, "engines": engine, "iterations": 1})  # so that it is compiled
    path = config(dataset="digits", engines=engine, iterations=1_000_000)
    process = start("run", path, "--out", "out")
    try:
        while "tasks done" not in process.stderr.readline():  # said a second into the work
            assert process.poll() is None
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=10) == 130
    finally:
        process.kill()
    assert "Run the same command to go on" in process.stderr.read()


def test_a_stopped_fresh_run_goes_on_without_the_old_results():
    def stop(done, total, seconds):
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


@pytest.mark.parametrize("name", ["study", "another"])
def test_a_second_run_waits_for_the_first_and_leaves_one_whole_study(name, caplog):
    def start_second(done, total, seconds):
        if not second:
            second.append(pool.submit(computed, engines="gwo-knn", name=name))
            wait_for(lambda: "Waiting for it to end" in caplog.text or second[0].done())
            assert not second[0].done()

    second = []
    with ThreadPoolExecutor(1) as pool:
        api.run_plan(make_plan(load_study(SMALL), 1), Path("out"), 1, progress=start_second)
    if name == "another":
        assert "another study" in str(second[0].exception())
        knnlab.run(SMALL, out="alone")
    else:
        assert second[0].result() == 3
        knnlab.run({**SMALL, "engines": "gwo-knn"}, out="alone")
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
        match=r"1 task failed:\n  iris, mine, repeat 1: RuntimeError: on purpose",
    ) as caught:
        knnlab.run(SMALL, classifiers={"mine": FailsOnce()}, out="out", jobs=1)
    assert (caught.value.status, stored(), results_of("out")) == (1, 5, before)


class Broken(DummyClassifier):
    def fit(self, X, y):
        raise RuntimeError("on purpose")


@pytest.mark.parametrize("out", [None, "out"])
def test_when_an_engine_fails_the_others_results_are_kept(out):
    keys = {**SMALL, "engines": ["mine", "classic-knn", "gwo-knn"], "baseline": "mine"}
    with pytest.raises(knnlab.KnnlabError, match="repeat 1 and 2 more: RuntimeError") as caught:
        knnlab.run(keys, classifiers={"mine": Broken()}, out=out)
    alone = knnlab.run({**SMALL, "engines": ["classic-knn", "gwo-knn"]}, out="alone")
    pd.testing.assert_frame_equal(caught.value.runs, alone)
    if out:
        assert results_of(out) == results_of("alone")


def test_a_failed_optimiser_leaves_no_table_of_its_own_iterations():
    keys = {**SMALL, "engines": [{"engine": "mine", "iterations": 2}, "gwo-knn"]}
    with pytest.raises(knnlab.KnnlabError, match="ZeroDivisionError"):
        knnlab.run(keys, optimisers={"mine": lambda problem: 1 / 0}, out="out")
    assert [path.name for path in Path("out").glob("*/table-*.csv")] == ["table-1.csv"]


def test_when_every_engine_fails_no_table_is_written():
    with pytest.raises(knnlab.KnnlabError, match="3 tasks failed") as caught:
        knnlab.run({**SMALL, "engines": "mine"}, classifiers={"mine": Broken()}, out="out")
    assert caught.value.runs is None
    assert not list(Path("out").glob("*.csv"))


@pytest.mark.parametrize(
    ("first", "second", "is_refused"),
    [
        ("run a/study.yaml", "sweep-k --k 1", True),
        ("run a/study.yaml", "run b/study.yaml", True),
        ("run a/study.yaml", "run b/study.yaml --fresh", True),
        ("run a/study.yaml", "run b/study.yaml --dry-run", True),
        ("run a/study.yaml", "run copy/study.yaml", False),
        ("sweep-k --k 1", "run a/study.yaml", True),
        ("sweep-k --k 1", "sweep-k wine --k 1", True),
        ("sweep-k --k 1", "sweep-k --k 2 --metric cosine", False),
    ],
)
def test_another_studys_results_are_replaced_only_on_purpose(first, second, is_refused):
    for folder, k in ("a", 1), ("b", 2), ("copy", 1):
        config(f"{folder}/study.yaml", **SMALL | {"k": k})
    cli(*first.split(), "--out", "out")
    before, second = results_of("out"), [*second.split(), "--out", "out"]
    if is_refused:
        assert "--replace" in cli(*second, status=2).stderr
        assert results_of("out") == before
        second.append("--replace")
    cli(*second)


def test_an_edited_or_moved_study_just_runs():
    cli("run", config(**SMALL), "--out", "out")
    path = config(**SMALL | {"name": "renamed", "dataset": "wine"})
    cli("run", path, "--out", "out")
    cli("run", path.rename("moved.yaml"), "--out", "out")
    with pytest.raises(knnlab.InputError, match=r"'renamed' on wine.*replace=True"):
        computed()
    knnlab.run(SMALL, out="out", replace=True)
    assert computed(dataset="wine") == 0


NO_LOCKS = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/fcntl.h>
int flock(int file, int what) { errno = CAUSE; return -1; }
int fcntl64(int file, int what, void *more) {
    if (what == F_SETLK || what == F_SETLKW || what == F_GETLK) { errno = CAUSE; return -1; }
    return ((int (*)(int, int, void *)) dlsym(RTLD_NEXT, "fcntl64"))(file, what, more);
}
int fcntl(int file, int what, void *more) { return fcntl64(file, what, more); }
"""


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("cc"), reason="needs LD_PRELOAD")
@pytest.mark.parametrize("cause", ["ENOSYS", "ENOLCK"])
def test_a_filesystem_without_locks_stores_and_resumes(cause):
    build = ["cc", "-shared", "-fPIC", f"-DCAUSE={cause}", "-o", "no.so", write("no.c", NO_LOCKS)]
    subprocess.run(build, check=True)
    computed()
    lockless = {"env": os.environ | {"LD_PRELOAD": str(Path("no.so").resolve())}}
    run = "run", config(**SMALL | {"repeats": 5}), "--out", "out"
    if cause == "ENOSYS":
        assert "Reused 3" in cli_process(*run, **lockless).stderr
        assert stored() == 5
    else:
        assert "3 already done" in cli_process(*run, "--dry-run", **lockless).stdout


def test_without_locks_a_dry_run_leaves_a_live_runs_store_alone(monkeypatch):
    monkeypatch.setattr("knnlab.runner.store.has_locks", lambda folder: False)
    computed()
    with closing(sqlite3.connect(f"file:{STORE}?nolock=1", uri=True)) as live:
        live.execute("PRAGMA cache_size = 1")  # so that it writes before it commits
        live.execute("UPDATE outcomes SET outcome = zeroblob(100000)")
        before = STORE.read_bytes()
        api.remaining(make_plan(load_study(SMALL), 1), Path("out"), False)
        assert STORE.read_bytes() == before


def test_without_locks_the_lease_of_a_killed_run_runs_out(monkeypatch, caplog):
    monkeypatch.setattr(locks, "has_locks", lambda folder: False)
    monkeypatch.setattr(locks, "_LEASE_SECONDS", 0.3)
    with Folder(Path("out")).locked():
        lease = Path("out/.knnlab/lease").read_text()
    assert socket.gethostname() in lease
    write("out/.knnlab/lease", lease.replace(socket.gethostname(), "another-node"))
    assert computed() == 3
    assert "If it was killed" in caplog.text


def test_cores_and_memory_follow_a_containers_limits(monkeypatch):
    monkeypatch.setattr(proclimits, "get_cpu_limit", lambda: 0.5)
    monkeypatch.setattr(proclimits, "get_memory_budget", lambda: SimpleNamespace(available=10**6))
    computed()
    assert json.loads(Path("out/manifest.json").read_text())["timings"]["jobs"] == 1
    with pytest.raises(knnlab.InputError, match="GB are free"):
        computed(dataset="digits")


def test_what_a_code_page_lacks_is_spelled_out(monkeypatch):
    for name in "stdout", "stderr":
        monkeypatch.setattr(sys, name, io.TextIOWrapper(io.BytesIO(), "cp1252"))
    spell_out_unprintable()
    print("é ± 1, p ≤ 0.05, ж", end="", flush=True)
    assert sys.stdout.buffer.getvalue().decode("cp1252") == "é ± 1, p <= 0.05, \\u0436"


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
    write("out/gwo-knn-printed/table-1.md", "mine")
    with pytest.raises(knnlab.InputError, match=r"table-1\.md is in the way"):
        computed(engines="gwo-knn-printed")
    computed()
    assert sorted(os.listdir("out/gwo-knn")) == ["mine.txt", "table-1.tex"]  # noqa: PTH208
    assert Path("out/notes.md").exists()
    assert Path("outside.txt").exists()


@pytest.mark.parametrize(
    ("limit", "words"), [(30_000, "cannot store results"), (90_000, "cannot write the results")]
)
def test_a_full_disk_keeps_what_is_sound(limit, words, monkeypatch):
    computed()
    monkeypatch.setattr("knnlab.reports.writers.page_html", lambda *arguments: "x" * 100_000)
    before, usual = results_of("out"), resource.getrlimit(resource.RLIMIT_FSIZE)
    path = config(**{**SMALL, "repeats": 100 if limit < 50_000 else 6, "engines": "gwo-knn"})
    knnlab.run(path)  # so that it is compiled
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, usual[1]))
    try:
        done = cli("run", path, "--out", "out", status=1)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert words in done.stderr
    assert results_of("out") == before
    assert computed() == 0


def test_a_run_with_nothing_to_do_shows_and_writes_the_same():
    run = "run", config(**SMALL), "--out", "out"
    first, before, again = cli(*run), results_of("out"), cli(*run)
    assert (again.stdout, results_of("out")) == (first.stdout, before)
    assert "Reused 3 stored tasks and computed 0" in again.stderr


def test_a_damaged_record_is_computed_again():
    computed()
    before, content = results_of("out"), bytearray(STORE.read_bytes())
    content[content.index(b'"correct":[') + 11] ^= 1
    STORE.write_bytes(content)
    assert (computed(), results_of("out")) == (1, before)


@pytest.mark.parametrize("page", [0, 1, 2])
def test_a_damaged_store_is_named_and_costs_no_result(page):
    computed()
    before, content = results_of("out"), bytearray(STORE.read_bytes())
    content[4096 * page : 4096 * (page + 1)] = bytes(4096)
    STORE.write_bytes(content)
    with pytest.raises(knnlab.KnnlabError, match=r"store\.sqlite.*damaged.*Delete it"):
        computed()
    assert results_of("out") == before
    STORE.unlink()
    assert computed() == 3


def test_a_newer_store_is_refused_by_name():
    computed()
    with closing(sqlite3.connect(STORE)) as store:
        store.execute("PRAGMA user_version = 9")
    with pytest.raises(knnlab.InputError, match="format version 9"):
        computed(fresh=True)


def test_progress_is_a_bar_on_a_terminal(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    with progress() as move:
        move(5, 2000, 400.0)
    shown = capsys.readouterr().err
    assert "━" in shown
    assert "5 of 2,000 tasks done, about 6.7 min left" in shown
