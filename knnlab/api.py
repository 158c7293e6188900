"""A study from start to end. The command line and `knnlab.run` both come through here."""

import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, ExitStack
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from knnlab.errors import InputError
from knnlab.runner import last_run
from knnlab.runner.execute import (
    Executor,
    PendingTasks,
    Progress,
    execute,
    local_threads,
    pending_tasks,
)
from knnlab.runner.failures import Failures, TasksFailed, failure_message, without_failed
from knnlab.runner.folder import Folder
from knnlab.runner.manifest import make_manifest
from knnlab.runner.migrations import complete_runs, migrate
from knnlab.runner.plan import Plan, make_plan
from knnlab.runner.store import Store, open_store
from knnlab.study.arguments import checked_jobs, own_engines
from knnlab.study.load import load_study

if TYPE_CHECKING:
    import pandas as pd

    from knnlab.reports.analysis import Analysis

# Checked before any work. Every other file is checked before any is replaced.
_MAIN_FILES = (
    "runs.csv",
    "confusion.csv",
    "comparisons.csv",
    "overall.csv",
    "report.md",
    "report.html",
    "manifest.json",
)


def _check_folder(folder: Folder, plan: Plan, replace: bool) -> None:
    folder.check_free(_MAIN_FILES)
    if not replace:
        last_run.check_same_study(folder, plan)


def remaining(plan: Plan, out: Path, fresh: bool, replace: bool = False) -> list[PendingTasks]:
    """What a run into `out` would compute. This writes nothing."""
    folder = Folder(out)
    _check_folder(folder, plan, replace)
    with open_store(folder.store if folder.store.exists() else None, repair=False) as store:
        return pending_tasks(plan, store, fresh)


def _executor(plan: Plan, jobs: int, scheduler: str | None) -> AbstractContextManager[Executor]:
    if not scheduler:
        return local_threads(plan, jobs)
    from knnlab.runner.cluster import dask_cluster

    return dask_cluster(plan, scheduler)


def _timings(work: list[PendingTasks], start: float, jobs: int | None) -> dict[str, Any]:
    return {
        "seconds": round(time.perf_counter() - start, 3),
        "tasks_computed": sum(len(pending.tasks) for pending in work),
        "tasks_reused": sum(pending.done for pending in work),
        "jobs": jobs,
    }


def _analysis(plan: Plan, store: Store, timings: dict[str, Any]) -> "Analysis":
    from knnlab.reports.analysis import Analysis
    from knnlab.reports.results import Results
    from knnlab.runner.collect import collect
    from knnlab.runner.hunt import hunt_frames

    frames, task_seconds = collect(plan, store)
    manifest = make_manifest(plan, {**timings, "task_seconds": task_seconds})
    return Analysis(Results(manifest, frames | hunt_frames(plan)))


def _publish(folder: Folder, plan: Plan, analysis: "Analysis") -> None:
    results = analysis.results
    if last_run.is_current(folder, plan, results.manifest):
        folder.publish([], results.manifest, unchanged=folder.manifest()["files"])
    else:
        from knnlab.reports.outputs import derived_files

        folder.publish(chain(results.files(), derived_files(analysis)), results.manifest)
    last_run.note_run(folder, plan, results.manifest)


def _failed(
    plan: Plan, failures: Failures, store: Store, folder: Folder | None, timings: dict[str, Any]
) -> TasksFailed:
    """The error for `failures`. The other engines are reported, unless that would cost files."""
    rest = without_failed(plan, failures)
    analysis = _analysis(rest, store, timings) if rest else None
    ending = "The others finished."
    if folder:
        ending = "The others are stored, and another run tries only those that failed."
        if folder.manifest():
            ending += f" The files in {folder.path} are still those of the run before."
        elif rest and analysis:
            _publish(folder, rest, analysis)
            ending += f" {folder.path} has the tables of the engines that had no failure."
    error = TasksFailed(failure_message(plan, failures, ending))
    error.runs = analysis.results.frames["runs"] if analysis else None
    return error


def run_plan(
    plan: Plan,
    out: Path | None,
    jobs: int,
    fresh: bool = False,
    scheduler: str | None = None,
    progress: Progress = lambda done, total, seconds: None,
    replace: bool = False,
) -> "Analysis":
    """Compute what the folder's store lacks and write the reports. No `out`, no files."""
    folder, start = Folder(out) if out else None, time.perf_counter()
    with ExitStack() as stack:
        if folder:
            _check_folder(folder, plan, replace)
            stack.enter_context(folder.locked())
            _check_folder(folder, plan, replace)  # as another run may have ended meanwhile
        with open_store(folder.store if folder else None) as store:
            work, failures = pending_tasks(plan, store, fresh), []
            computed = sum(len(pending.tasks) for pending in work)
            if computed or scheduler:
                with _executor(plan, jobs, scheduler) as executor:
                    if folder and computed:
                        last_run.outdate(folder)
                    if fresh:  # so that, if stopped, it can go on without the old results
                        store.forget(task for pending in work for task in pending.tasks)
                    failures = execute(work, executor, store, progress)
            timings = _timings(work, start, None if scheduler else jobs)
            del work
            if failures:
                raise _failed(plan, failures, store, folder, timings)
            analysis = _analysis(plan, store, timings)
        if folder:
            _publish(folder, plan, analysis)
    return analysis


def keep_summary(plan: Plan, out: Path, summary: str) -> None:
    """Keep a text about the results in `out` for as long as they stay the same."""
    folder, manifest = Folder(out), make_manifest(plan, {})
    with folder.locked():
        if last_run.is_current(folder, plan, manifest):
            last_run.note_run(folder, plan, manifest, summary)


def kept_summary(plan: Plan, out: Path, jobs: int) -> tuple[str, int] | None:
    """That text and the number of tasks, if a run has nothing to do. It then counts as that run."""
    folder, start = Folder(out), time.perf_counter()
    if not last_run.summary(folder):
        return None
    with folder.locked():
        summary, manifest = last_run.summary(folder), make_manifest(plan, {})
        if not summary or not last_run.is_current(folder, plan, manifest):
            return None
        with open_store(folder.store) as store:
            work = pending_tasks(plan, store, fresh=False)
        if any(pending.tasks for pending in work):
            return None
        earlier, timings = folder.manifest(), _timings(work, start, jobs)
        manifest["timings"] = earlier["timings"] | timings
        folder.publish([], manifest, unchanged=earlier["files"])
        last_run.note_run(folder, plan, manifest, summary)
        return summary, timings["tasks_reused"]


def rebuild(out: Path, **changes: bool | None) -> "Analysis":
    """Write a folder's reports again from its stored results. `changes` override config keys."""
    folder = Folder(out)
    if not folder.manifest():
        folder.finished_manifest()  # raises, before anything is created

    from knnlab.reports.analysis import Analysis
    from knnlab.reports.outputs import derived_files
    from knnlab.reports.stored import blaming, read_results

    with folder.locked():
        with blaming(out / "manifest.json"):
            manifest = migrate(folder.finished_manifest())
        results = read_results(out, manifest, complete_runs)
        results.config.update({key: value for key, value in changes.items() if value is not None})
        analysis = Analysis(results)
        folder.publish(
            derived_files(analysis), results.manifest, [f"{name}.csv" for name in results.frames]
        )
    return analysis


def run(
    config: str | PathLike[str] | Mapping[str, Any],
    *,
    classifiers: Mapping[str, Any] | None = None,
    optimisers: Mapping[str, Callable[..., Any]] | None = None,
    out: str | PathLike[str] | None = None,
    jobs: int | None = None,
    fresh: bool = False,
    scheduler: str | None = None,
    replace: bool = False,
) -> "pd.DataFrame":
    """Run a study and return the rows of its runs.csv.

    `config` is a file, a bundled name or a mapping with a config's keys. `classifiers` enters
    scikit-learn classifiers or regressors by name, and `optimisers` functions that search for
    features. Files are written, and finished tasks reused, only with `out`; `replace` lets them
    replace another study's. Bad input raises `InputError`. A failed task raises a `KnnlabError`
    whose `runs` are the rows of the other engines.
    """
    jobs, own = checked_jobs(jobs), own_engines(classifiers, optimisers)
    if hasattr(config, "shape"):
        raise InputError("config: a table goes inside it, as in {'dataset': {'data': table}}.")
    study = load_study(config if isinstance(config, Mapping) else str(config), own)
    plan, folder = make_plan(study, jobs), Path(out) if out else None
    analysis = run_plan(plan, folder, jobs, fresh, scheduler, replace=replace)
    return analysis.results.frames["runs"]
