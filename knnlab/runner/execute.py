"""Getting a plan's missing tasks done and stored, on any executor."""

import json
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice

from knnlab.algorithms.parallel import threads
from knnlab.errors import KnnlabError, counted
from knnlab.runner.plan import Plan, Setting, Task
from knnlab.runner.store import Store

_BATCH_SECONDS = 0.05
Progress = Callable[[int, int, float], None]  # tasks done, tasks in all, share of the work done


@dataclass(frozen=True)
class Executor:
    submit: Callable[[list[Task]], Future]  # a batch on one dataset -> a list of Finished
    slots: Callable[[], int]  # how many batches can run at once


@dataclass
class Backlog:
    """What one setting still needs."""

    setting: Setting
    tasks: list[Task] = field(default_factory=list)
    done: int = 0
    pace: float = 1.0  # measured time over estimated time, where some tasks are stored

    @property
    def seconds(self) -> float:
        return self.pace * sum(task.seconds for task in self.tasks)


@contextmanager
def local_threads(plan: Plan, jobs: int) -> Iterator[Executor]:
    from knnlab.runner.work import run_batch

    with threads(jobs) as pool:
        yield Executor(
            lambda batch: pool.start(run_batch, batch, plan.datasets[batch[0].setting.dataset]),
            lambda: jobs,
        )


def backlogs(plan: Plan, store: Store, fresh: bool) -> list[Backlog]:
    """Each setting's tasks, cut down to the values of k that the store lacks."""
    parsed = lru_cache(1024)(lambda text: frozenset(json.loads(text)))
    found, seen = [], set()
    for setting in plan.settings:
        if setting.digest in seen:  # the same work under another name
            continue
        seen.add(setting.digest)
        stored = {} if fresh else store.under(setting.digest)
        backlog, measured, estimated = Backlog(setting), 0.0, 0.0
        for task in plan.tasks(setting):
            missing = task.ks
            for record in stored.get(task.key, ()):
                if parsed(record.ks) == frozenset(task.ks):
                    measured, estimated = measured + record.seconds, estimated + task.seconds
                missing = tuple(k for k in missing if k not in parsed(record.ks))
            if missing:
                backlog.tasks.append(task if missing == task.ks else task._replace(ks=missing))
            else:
                backlog.done += 1
        if measured > 10:  # long enough that compiling does not distort it
            backlog.pace = measured / estimated
        found.append(backlog)
    return found


def _batches(work: list[Backlog]) -> Iterator[list[Task]]:
    # Slow settings go first, so that no core is left with a long task at the end.
    for backlog in sorted(work, key=lambda b: -max((task.seconds for task in b.tasks), default=0)):
        batch, seconds = [], 0.0
        for task in backlog.tasks:
            batch.append(task)
            seconds += task.seconds
            if seconds >= _BATCH_SECONDS:
                yield batch
                batch, seconds = [], 0.0
        if batch:
            yield batch


def execute(
    plan: Plan, work: list[Backlog], executor: Executor, store: Store, progress: Progress
) -> None:
    """Run every task, storing each as it ends. Failures are raised once the rest have finished."""
    done, share = sum(backlog.done for backlog in work), 0.0
    total = done + sum(len(backlog.tasks) for backlog in work)
    whole = sum(task.seconds for backlog in work for task in backlog.tasks)
    waiting, failures = _batches(work), []
    running: dict[Future, list[Task]] = {}
    while True:
        progress(done, total, share)
        for batch in islice(waiting, max(0, 2 * executor.slots() - len(running))):
            running[executor.submit(batch)] = batch
        if not running:
            break
        for future in wait(running, timeout=0.1, return_when=FIRST_COMPLETED).done:
            for task, finished in zip(running.pop(future), future.result(), strict=True):
                if finished.outcome is None:
                    failures.append(f"  {plan.name(task)}: {finished.failure}")
                else:
                    store.put(task, finished.seconds, finished.outcome)
                done, share = done + 1, share + task.seconds / whole
        store.commit_if_due()
    if failures:
        more = [f"  and {len(failures) - 10:,} more"] if len(failures) > 10 else []
        heading = (
            f"{counted(len(failures), 'task')} of {total:,} failed, so no tables were written:"
        )
        ending = (
            "The others finished. Into the same folder, another run tries only those that failed."
        )
        raise KnnlabError("\n".join([heading, *sorted(failures)[:10], *more, ending]))
