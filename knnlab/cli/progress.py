"""Progress with the time left: a bar on a terminal, plain lines elsewhere."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from knnlab.cli.terminal import note
from knnlab.runner.execute import Progress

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
