"""Getting a plan's missing tasks done and stored, on any executor."""

import json
import math
import time
import warnings
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import islice, product
from statistics import median_low
from typing import Any

from knnlab.core.parallel import threads
from knnlab.errors import KnnlabError, counted
from knnlab.runner.plan import Plan, Setting, Task
from knnlab.runner.store import Store
from knnlab.runner.work import run_batch

_BATCH_SECONDS = 0.05
_TINY = 2_500  # cells of a dataset
# Tasks done, tasks in all, and the seconds left once they can be told.
Progress = Callable[[int, int, float | None], None]
Failures = list[tuple[Task, str]]  # with the cause of each
_MOST_CAUSES = 10


@dataclass(frozen=True)
class Executor:
    submit: Callable[[list[Task]], Future]  # a batch on one dataset -> a list of Finished
    slots: Callable[[], int]  # how many batches can run at once


@dataclass
class PendingTasks:
    """What one setting still needs, and how long its tasks have taken."""

    setting: Setting
    tasks: list[Task] = field(default_factory=list)
    done: int = 0
    times: deque[float] = field(default_factory=lambda: deque(maxlen=31))

    @property
    def pace(self) -> float:
        """Seconds for a task; infinite until one is timed. The median leaves out compiling."""
        return median_low(self.times) if self.times else math.inf


@contextmanager
def _warnings_once() -> Iterator[None]:
    """Scikit-learn swaps the warning filters as it works, which on several threads can empty them.

    So each warning is shown once, but for the one about that, and the filters are put back.
    """
    show, seen = warnings.showwarning, set()

    def show_once(message: Warning | str, *details: Any, **options: Any) -> None:
        if str(message) not in seen and "sklearn.utils.parallel.delayed" not in str(message):
            seen.add(str(message))
            show(message, *details, **options)

    with warnings.catch_warnings():
        warnings.showwarning = show_once
        yield


@contextmanager
def local_threads(plan: Plan, jobs: int) -> Iterator[Executor]:
    is_classic = all(engine.kind == "classic-knn" for engine in plan.study.engines)
    if is_classic and all(
        dataset.rows.size <= _TINY and not dataset.test for dataset in plan.datasets
    ):
        jobs = 1  # Such tasks are mostly Python, so threads would only wait for each other.
    with _warnings_once(), threads(jobs) as pool:
        yield Executor(
            lambda batch: pool.start(run_batch, batch, plan.datasets[batch[0].setting.dataset]),
            lambda: jobs,
        )


def pending_tasks(plan: Plan, store: Store, fresh: bool) -> list[PendingTasks]:
    """Each setting's tasks, cut down to the values of k that the store lacks."""
    parsed = lru_cache(1024)(lambda text: frozenset(json.loads(text)))
    found: dict[str, PendingTasks] = {}
    for setting in plan.settings:
        if setting.digest in found:  # the same work under another name
            continue
        stored = {} if fresh else store.under(setting.digest)
        pending = found[setting.digest] = PendingTasks(setting)
        for task in plan.tasks(setting):
            missing = task.ks
            for record in stored.get(task.key, ()):
                pending.times.append(record.seconds)
                missing = tuple(k for k in missing if k not in parsed(record.ks))
            if missing:
                pending.tasks.append(task._replace(ks=missing))
            else:
                pending.done += 1
    return list(found.values())


def _batches(work: list[PendingTasks]) -> Iterator[tuple[PendingTasks, list[Task]]]:
    """Two tasks of every setting, which give its pace, and then batches sized by that pace."""
    for place, pending in product(range(2), work):
        if place < len(pending.tasks):
            yield pending, [pending.tasks[place]]
    # Slow settings go first, so that no core is left with a long task at the end.
    for pending in sorted(work, key=lambda pending: pending.pace, reverse=True):
        rest = islice(pending.tasks, 2, None)
        while batch := list(islice(rest, 1 + int(_BATCH_SECONDS / max(pending.pace, 1e-4)))):
            yield pending, batch


def execute(
    work: list[PendingTasks], executor: Executor, store: Store, progress: Progress
) -> Failures:
    """Run every task, storing each as it ends. One that fails does not stop the rest."""
    left = {pending.setting.digest: len(pending.tasks) for pending in work}
    total = sum(left.values()) + sum(pending.done for pending in work)
    waiting, failures = _batches(work), []
    running: dict[Future, tuple[PendingTasks, list[Task]]] = {}
    start, worked = time.monotonic(), 0.0
    while True:
        ahead = sum(b.pace * left[b.setting.digest] for b in work if left[b.setting.digest])
        known = worked > 0 and math.isfinite(ahead)
        seconds = ahead * (time.monotonic() - start) / worked if known else None
        progress(total - sum(left.values()), total, seconds)
        for pending, batch in islice(waiting, max(0, 2 * executor.slots() - len(running))):
            running[executor.submit(batch)] = pending, batch
        if not running:
            break
        for future in wait(running, timeout=0.1, return_when=FIRST_COMPLETED).done:
            pending, batch = running.pop(future)
            left[pending.setting.digest] -= len(batch)
            for task, finished in zip(batch, future.result(), strict=True):
                pending.times.append(finished.seconds)
                worked += finished.seconds
                if finished.outcome is None:
                    failures.append((task, finished.failure))
                else:
                    store.put(task, finished.seconds, finished.outcome)
        store.commit_if_due()
    store.commit()
    return failures


class TasksFailed(KnnlabError):
    runs: Any = None  # the rows of runs.csv for the engines that had no failure


def failure_message(plan: Plan, failures: Failures, ending: str) -> str:
    """Each cause once for an engine, with one of the tasks that it stopped."""
    causes = defaultdict(list)
    for task, cause in failures:
        causes[task.setting.engine.name, cause].append(plan.name(task))
    lines = [f"{counted(len(failures), 'task')} failed:"]
    for (_, cause), names in sorted(causes.items())[:_MOST_CAUSES]:
        others = f" and {len(names) - 1:,} more" if len(names) > 1 else ""
        lines.append(f"  {min(names)}{others}: {cause}")
    if len(causes) > _MOST_CAUSES:
        lines.append(f"  and {counted(len(causes) - _MOST_CAUSES, 'other cause')}")
    return "\n".join([*lines, ending])


def without_failed(plan: Plan, failures: Failures) -> Plan | None:
    """The plan for the engines that had no failure, if there are any."""
    digests = {task.setting.digest for task, _ in failures}
    failed = {setting.engine.name for setting in plan.settings if setting.digest in digests}
    study = plan.study
    engines = tuple(engine for engine in study.engines if engine.name not in failed)
    if not engines:
        return None
    baseline = engines[0].name if study.baseline in failed else study.baseline
    study = replace(study, engines=engines, baseline=baseline)
    settings = [setting for setting in plan.settings if setting.engine.name not in failed]
    return replace(plan, study=study, settings=settings)
