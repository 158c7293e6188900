"""Running a study from the terminal."""

from pathlib import Path
from typing import TYPE_CHECKING

from knnlab import api
from knnlab.algorithms.parallel import cores
from knnlab.cli.grid import show_table
from knnlab.cli.progress import duration, progress
from knnlab.cli.terminal import note, say
from knnlab.config.study import Study
from knnlab.datasets.summary import one_line
from knnlab.errors import counted
from knnlab.reports.document import Table
from knnlab.runner.copies import about_copies
from knnlab.runner.plan import Plan, make_plan

if TYPE_CHECKING:
    from knnlab.reports.findings import Findings


def _planned(study: Study, jobs: int) -> Plan:
    plan = make_plan(study, jobs)
    for dataset in plan.datasets:
        note(one_line(dataset.summary))
        if sentence := about_copies(dataset, study.protocol.duplicates):
            note(sentence)
    return plan


def run_study(
    study: Study,
    out: Path | None,
    jobs: int | None,
    fresh: bool = False,
    scheduler: str | None = None,
    replace: bool = False,
) -> "Findings":
    jobs = jobs or cores()
    try:
        plan = _planned(study, jobs)
        with progress() as shown:
            findings = api.run_plan(plan, out, jobs, fresh, scheduler, shown, replace)
    except KeyboardInterrupt:
        again = "Run the same command without --fresh" if fresh else "Run the same command"
        if out:
            note(f"Stopped. Finished tasks are stored in {out}. {again} to go on.")
        else:
            note("Stopped. With --out DIR, a run can be resumed.")
        raise
    timings = findings.results.manifest["timings"]
    if reused := timings["tasks_reused"]:
        note(f"Reused {counted(reused, 'stored task')} and computed {timings['tasks_computed']:,}.")
    return findings


def dry_run(study: Study, out: Path, jobs: int | None, fresh: bool, replace: bool) -> None:
    jobs = jobs or cores()
    plan = _planned(study, jobs)
    work = api.remaining(plan, out, fresh, replace)
    rows = [
        [
            plan.datasets[backlog.setting.dataset].name,
            backlog.setting.engine.name,
            backlog.setting.metric.name,
            str(backlog.setting.iterations or ""),
            f"{backlog.done:,}",
            f"{len(backlog.tasks):,}",
        ]
        for backlog in work
    ]
    headers = ["Dataset", "Engine", "Metric", "Iterations", "Done", "To run"]
    show_table(Table(f"Tasks of {study.name}", headers, rows, words=frozenset({0, 1, 2})))
    done, left = sum(backlog.done for backlog in work), sum(len(backlog.tasks) for backlog in work)
    say(f"{counted(done + left, 'task')}: {done:,} already done in {out}, {left:,} to run.")
    if left:
        from knnlab.runner.estimate import seconds_left

        time = duration(seconds_left(plan, work) / jobs)
        say(f"Estimated time: roughly {time} on {counted(jobs, 'core')}, plus the report.")
