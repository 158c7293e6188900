"""Running a study from the terminal, with a bar or plain lines for its progress."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from knnlab import api
from knnlab.cli.grid import show_table
from knnlab.cli.terminal import note, say
from knnlab.core.parallel import cores
from knnlab.errors import counted
from knnlab.reports.analysis import Analysis
from knnlab.reports.document import Table
from knnlab.runner.estimate import seconds_left
from knnlab.runner.execute import Progress
from knnlab.runner.plan import make_plan
from knnlab.study.cell import CELL_COLUMNS
from knnlab.study.study import Study

_LINE_SECONDS = 10


def duration(seconds: float) -> str:
    for unit, size in ("days", 86400), ("h", 3600), ("min", 60):
        if seconds >= 2 * size:
            return f"{seconds / size:,.{1 if seconds < 10 * size else 0}f} {unit}"
    return f"{max(seconds, 1):.0f} s"


def _status(done: int, total: int, seconds: float | None) -> str:
    text = f"{done:,} of {total:,} tasks done"
    return f"{text}, about {duration(seconds)} left" if seconds else text


@contextmanager
def progress() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        due = time.monotonic() + 1

        def line(done: int, total: int, seconds: float | None) -> None:
            nonlocal due
            if time.monotonic() >= due or done == total:
                note(_status(done, total, seconds) + ".")
                due = time.monotonic() + _LINE_SECONDS

        yield line
        return

    from rich import progress as bars
    from rich.console import Console

    columns = bars.SpinnerColumn(), bars.BarColumn(28), bars.TextColumn("{task.description}")
    console = Console(stderr=True)
    with bars.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        # The bar never quite fills, so the spinner goes on while the report is written.
        task = bar.add_task("Starting", total=1.001)

        def move(done: int, total: int, seconds: float | None) -> None:
            text = _status(done, total, seconds) if done < total else "Making the report"
            bar.update(task, completed=done / total, description=text)

        yield move


def run_study(
    study: Study,
    out: Path | None,
    jobs: int | None,
    replace: bool,
    fresh: bool = False,
    scheduler: str | None = None,
) -> Analysis:
    jobs = jobs or cores()
    plan = make_plan(study, jobs)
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
    return analysis


def dry_run(study: Study, out: Path, jobs: int | None, fresh: bool, replace: bool) -> None:
    jobs = jobs or cores()
    plan = make_plan(study, jobs)
    work = api.remaining(plan, out, fresh, replace)
    rows = []
    for pending in work:
        names = [str(part or "") for part in plan.cell(pending.setting).row()[:-1]]
        rows.append([*names, f"{pending.done:,}", f"{len(pending.tasks):,}"])
    headers = [*map(str.title, CELL_COLUMNS[:-1]), "Done", "To run"]
    show_table(Table(f"Tasks of {study.name}", headers, rows, words=frozenset({0, 1, 2})))
    done, left = sum(pending.done for pending in work), sum(len(pending.tasks) for pending in work)
    say(f"{counted(done + left, 'task')}: {done:,} already done in {out}, {left:,} to run.")
    if left:
        time = duration(seconds_left(plan, work) / jobs)
        say(f"Estimated time: roughly {time} on {counted(jobs, 'core')}, plus the report.")
