"""Running a study from the terminal."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from knnlab import api
from knnlab.cli.grid import show_blocks, show_table
from knnlab.cli.progress import duration, progress
from knnlab.cli.terminal import note, say
from knnlab.core.parallel import cores
from knnlab.data.summary import one_line
from knnlab.errors import counted
from knnlab.reports.document import Table
from knnlab.runner.copies import about_copies
from knnlab.runner.plan import Plan, make_plan
from knnlab.study.study import Study

if TYPE_CHECKING:
    from knnlab.reports.analysis import Analysis


def _planned(study: Study, jobs: int) -> Plan:
    plan = make_plan(study, jobs)
    for dataset in plan.datasets:
        note(one_line(dataset.summary))
        if sentence := about_copies(dataset, study.protocol.duplicates):
            note(sentence)
    return plan


def _note_reuse(reused: int, computed: int) -> None:
    if reused:
        note(f"Reused {counted(reused, 'stored task')} and computed {computed:,}.")


def _run(
    plan: Plan, out: Path | None, jobs: int, fresh: bool, scheduler: str | None, replace: bool
) -> "Analysis":
    try:
        with progress() as shown:
            analysis = api.run_plan(plan, out, jobs, fresh, scheduler, shown, replace)
    except KeyboardInterrupt:
        again = "Run the same command without --fresh" if fresh else "Run the same command"
        if out:
            note(f"Stopped. Finished tasks are stored in {out}. {again} to go on.")
        else:
            note("Stopped. With --out DIR, a run can be resumed.")
        raise
    timings = analysis.results.manifest["timings"]
    _note_reuse(timings["tasks_reused"], timings["tasks_computed"])
    return analysis


def run_study(study: Study, out: Path | None, jobs: int | None, replace: bool) -> "Analysis":
    jobs = jobs or cores()
    return _run(_planned(study, jobs), out, jobs, False, None, replace)


def _from_json(block: Any) -> Table | str:
    if isinstance(block, str):
        return block
    sets = {"words": frozenset(block["words"]), "bold": frozenset(map(tuple, block["bold"]))}
    return Table(**block | sets)


def run_and_show(
    study: Study, out: Path, jobs: int | None, fresh: bool, scheduler: str | None, replace: bool
) -> None:
    """What is shown is also kept, so that showing it again needs neither pandas nor SciPy."""
    jobs = jobs or cores()
    plan = _planned(study, jobs)
    if not fresh and not scheduler and (kept := api.kept_summary(plan, out, jobs)):
        summary, tasks = kept
        _note_reuse(tasks, 0)
        show_blocks([_from_json(block) for block in json.loads(summary)])
        return
    analysis = _run(plan, out, jobs, fresh, scheduler, replace)
    from knnlab.cli.display import study_blocks

    blocks = study_blocks(analysis)
    show_blocks(blocks)
    plain = [block if isinstance(block, str) else vars(block) for block in blocks]
    api.keep_summary(plan, out, json.dumps(plain, default=list))


def dry_run(study: Study, out: Path, jobs: int | None, fresh: bool, replace: bool) -> None:
    jobs = jobs or cores()
    plan = _planned(study, jobs)
    work = api.remaining(plan, out, fresh, replace)
    rows = [
        [
            plan.datasets[pending.setting.dataset].name,
            pending.setting.engine.name,
            pending.setting.metric.name if pending.setting.engine.uses_metric else "",
            str(pending.setting.iterations or ""),
            f"{pending.done:,}",
            f"{len(pending.tasks):,}",
        ]
        for pending in work
    ]
    headers = ["Dataset", "Engine", "Metric", "Iterations", "Done", "To run"]
    show_table(Table(f"Tasks of {study.name}", headers, rows, words=frozenset({0, 1, 2})))
    done, left = sum(pending.done for pending in work), sum(len(pending.tasks) for pending in work)
    say(f"{counted(done + left, 'task')}: {done:,} already done in {out}, {left:,} to run.")
    if left:
        from knnlab.runner.estimate import seconds_left

        time = duration(seconds_left(plan, work) / jobs)
        say(f"Estimated time: roughly {time} on {counted(jobs, 'core')}, plus the report.")
