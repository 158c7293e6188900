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


class _Clock:
    """Times work from the first finished task on, so that compiling does not count."""

    def __init__(self) -> None:
        self.first: tuple[float, float] | None = None

    def status(self, done: int, total: int, share: float) -> str:
        now = time.monotonic()
        if share and not self.first:
            self.first = now, share
        text = f"{done:,} of {total:,} tasks done"
        if self.first and self.first[1] < share and done < total:
            text += (
                ", about "
                f"{duration((now - self.first[0]) * (1 - share) / (share - self.first[1]))} left"
            )
        return text


@contextmanager
def progress() -> Iterator[Progress]:
    clock = _Clock()
    if not sys.stderr.isatty():
        due = time.monotonic() + 1

        def line(done: int, total: int, share: float) -> None:
            nonlocal due
            status, now = clock.status(done, total, share), time.monotonic()
            if now >= due or done == total:
                note(status + ".")
                due = now + _LINE_SECONDS

        yield line
        return

    from rich import progress as bars
    from rich.console import Console

    columns = bars.SpinnerColumn(), bars.BarColumn(28), bars.TextColumn("{task.description}")
    with bars.Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task(
            "Starting", total=1.001
        )  # the spinner goes on while reports are written

        def move(done: int, total: int, share: float) -> None:
            text = clock.status(done, total, share) if done < total else "Making the report"
            bar.update(task, completed=share, description=text)

        yield move
