"""A study from start to end. The command line and `knnlab.run` both come through here."""

import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, ExitStack
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec
import pandas as pd

from knnlab.core.parallel import checked_jobs
from knnlab.errors import InputError
from knnlab.plugins.installed import own_engines
from knnlab.reports.analysis import Analysis
from knnlab.reports.stored import stored_files, stored_results
from knnlab.runner.collect import collect, make_manifest
from knnlab.runner.execute import (
    Executor,
    Failures,
    PendingTasks,
    Progress,
    TasksFailed,
    execute,
    failure_message,
    local_threads,
    pending_tasks,
    without_failed,
)
from knnlab.runner.folder import Folder
from knnlab.runner.hunt import hunt_frames
from knnlab.runner.last_run import check_same_study, note_run
from knnlab.runner.plan import Plan, make_plan
from knnlab.runner.reuse import forget_stale, tasks_to_check, tell_reused
from knnlab.runner.store import Store, open_store
from knnlab.study.load import load_study
from knnlab.study.manifest import Timings

# These are checked before any work. Every other file is checked before any is replaced.
_MAIN_FILES = ("runs.csv", "comparisons.csv", "report.md", "report.html", "manifest.json")


def _check_folder(folder: Folder, plan: Plan, replace: bool) -> None:
    folder.check_free(_MAIN_FILES)
    if not replace:
        check_same_study(folder, plan)


def remaining(plan: Plan, out: Path, fresh: bool, replace: bool = False) -> list[PendingTasks]:
    """What a run into `out` would compute. This writes nothing."""
    folder = Folder(out)
    _check_folder(folder, plan, replace)
    with open_store(folder.store if folder.store.exists() else None, writing=False) as store:
        return pending_tasks(plan, store, fresh)


def _executor(plan: Plan, jobs: int, scheduler: str | None) -> AbstractContextManager[Executor]:
    if not scheduler:
        return local_threads(plan, jobs)
    from knnlab.runner.cluster import dask_cluster

    return dask_cluster(plan, scheduler)


def _analysis(plan: Plan, store: Store, timings: Timings) -> Analysis:
    frames, seen = collect(plan, store)
    return Analysis(make_manifest(plan, timings, seen), frames | hunt_frames(plan))


def _publish(folder: Folder, plan: Plan, analysis: Analysis) -> None:
    from knnlab.reports.outputs import derived_files  # This loads matplotlib.

    folder.publish(chain(stored_files(analysis), derived_files(analysis)), analysis.manifest)
    note_run(folder, plan)


def _failed(
    plan: Plan, failures: Failures, store: Store, folder: Folder | None, timings: Timings
) -> TasksFailed:
    """The error for `failures`. The other engines are reported, but not over an earlier report."""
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
    error.runs = analysis.frames["runs"] if analysis else None
    return error


def run_plan(
    plan: Plan,
    out: Path | None,
    jobs: int,
    fresh: bool = False,
    scheduler: str | None = None,
    progress: Progress = lambda done, total, seconds: None,
    replace: bool = False,
) -> Analysis:
    """Compute what the folder's store lacks and write the reports. No `out`, no files."""
    folder, start = Folder(out) if out else None, time.perf_counter()
    with ExitStack() as stack:
        if folder:
            _check_folder(folder, plan, replace)
            stack.enter_context(folder.locked())
            _check_folder(folder, plan, replace)  # Another run may have ended meanwhile.
        with open_store(folder.store if folder else None) as store:
            work, failures = pending_tasks(plan, store, fresh), []
            checks = [] if fresh else tasks_to_check(plan, store)
            if checks or scheduler or any(pending.tasks for pending in work):
                with _executor(plan, jobs, scheduler) as executor:
                    if checks and forget_stale(plan, checks, executor, store):
                        work = pending_tasks(plan, store, fresh)
                    if fresh:  # If the run is stopped, it then goes on without the old results.
                        store.forget(task for pending in work for task in pending.tasks)
                    failures = execute(work, executor, store, progress)
            tell_reused(work, checks)
            computed = sum(len(pending.tasks) for pending in work)
            seconds, reused = time.perf_counter() - start, sum(pending.done for pending in work)
            timings = Timings(round(seconds, 3), computed, reused, None if scheduler else jobs)
            del work
            if failures:
                raise _failed(plan, failures, store, folder, timings)
            analysis = _analysis(plan, store, timings)
        if folder:
            _publish(folder, plan, analysis)
    return analysis


def rebuild(out: Path, **changes: bool) -> Analysis:
    """Write a folder's reports again from its stored results. `changes` override config keys."""
    folder = Folder(out)
    if not folder.manifest():
        folder.finished_manifest()  # This raises, before the lock creates anything there.

    from knnlab.reports.outputs import derived_files

    with folder.locked(), stored_results(out, folder.finished_manifest()) as analysis:
        analysis.manifest.config = msgspec.structs.replace(analysis.config, **changes)
        kept = [f"{name}.csv" for name in analysis.frames]
        folder.publish(derived_files(analysis), analysis.manifest, kept)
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
) -> pd.DataFrame:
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
    return analysis.frames["runs"]
