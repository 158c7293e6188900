"""A study from start to end. The command line and `knnlab.run` both come through here."""

import time
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from itertools import chain
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from knnlab.algorithms.parallel import cores
from knnlab.config.arguments import checked_jobs, own_engines
from knnlab.config.load import load_study
from knnlab.engines.plugins import classifier_engine
from knnlab.errors import InputError
from knnlab.runner.execute import Backlog, Progress, backlogs, execute, local_threads
from knnlab.runner.folder import Folder
from knnlab.runner.manifest import make_manifest
from knnlab.runner.migrations import migrate
from knnlab.runner.plan import Plan, make_plan
from knnlab.runner.store import open_store

if TYPE_CHECKING:
    import pandas as pd

    from knnlab.reports.findings import Findings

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


def remaining(plan: Plan, out: Path, fresh: bool) -> list[Backlog]:
    """What a run into `out` would compute. This writes nothing."""
    folder = Folder(out)
    folder.check_free(_MAIN_FILES)
    with open_store(folder.store if folder.store.exists() else None, repair=False) as store:
        return backlogs(plan, store, fresh)


def run_plan(
    plan: Plan,
    out: Path | None,
    jobs: int,
    fresh: bool = False,
    scheduler: str | None = None,
    progress: Progress = lambda done, total, share: None,
) -> "Findings":
    """Compute what the folder's store lacks and write the reports. No `out`, no files."""
    folder, start = Folder(out) if out else None, time.perf_counter()
    if folder:
        folder.check_free(_MAIN_FILES)
    if scheduler:
        from knnlab.runner.cluster import dask_cluster

    with folder.locked() if folder else nullcontext():
        with open_store(folder.store if folder else None) as store:
            work = backlogs(plan, store, fresh)
            computed = sum(len(backlog.tasks) for backlog in work)
            if computed or scheduler:
                with (
                    dask_cluster(plan, scheduler)
                    if scheduler
                    else local_threads(plan, jobs) as executor
                ):
                    if fresh:  # so that, if stopped, it can go on without the old results
                        store.forget(task for backlog in work for task in backlog.tasks)
                    execute(plan, work, executor, store, progress)
            timings = {
                "seconds": round(time.perf_counter() - start, 3),
                "tasks_computed": computed,
                "tasks_reused": sum(backlog.done for backlog in work),
                "jobs": None if scheduler else jobs,
            }
            del work

            from knnlab.reports.findings import Findings
            from knnlab.reports.results import Results
            from knnlab.runner.collect import collect

            frames, task_seconds = collect(plan, store)
            manifest = make_manifest(plan, {**timings, "task_seconds": task_seconds})
            findings = Findings(Results(manifest, frames))
        if folder:
            from knnlab.reports.outputs import derived_files

            results = findings.results
            folder.publish(chain(results.files(), derived_files(findings)), results.manifest)
    return findings


def rebuild(out: Path, **changes: bool | None) -> "Findings":
    """Write a folder's reports again from its stored results. `changes` override config keys."""
    folder = Folder(out)
    if not folder.manifest():
        folder.finished_manifest()  # raises, before anything is created

    from knnlab.reports.findings import Findings
    from knnlab.reports.outputs import derived_files
    from knnlab.reports.results import read_results

    with folder.locked():
        results = read_results(out, migrate(folder.finished_manifest()))
        results.config.update({key: value for key, value in changes.items() if value is not None})
        findings = Findings(results)
        folder.publish(
            derived_files(findings), results.manifest, [f"{name}.csv" for name in results.frames]
        )
    return findings


def run(
    config: str | PathLike[str] | Mapping[str, Any],
    *,
    classifiers: Mapping[str, Any] | None = None,
    optimisers: Mapping[str, Callable[..., Any]] | None = None,
    out: str | PathLike[str] | None = None,
    jobs: int | None = None,
    fresh: bool = False,
    scheduler: str | None = None,
) -> "pd.DataFrame":
    """Run a study and return the rows of its runs.csv.

    `config` is a file, a bundled name or a mapping with a config's keys. `classifiers` enters
    scikit-learn classifiers or regressors by name, and `optimisers` functions that search for
    features. Files are written, and finished tasks reused, only with `out`.
    Bad input raises `InputError`, and a failed task `KnnlabError`.
    """
    jobs, own = checked_jobs(jobs), own_engines(classifiers, optimisers)
    study = load_study(config if isinstance(config, Mapping) else str(config), own)
    findings = run_plan(make_plan(study, jobs), Path(out) if out else None, jobs, fresh, scheduler)
    return findings.results.frames["runs"]
