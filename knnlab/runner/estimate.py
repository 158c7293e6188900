"""How long a study will take: from stored times, or else from short trials on this machine."""

import math
from dataclasses import replace

import numpy as np

from knnlab.data.dataset import Dataset, Rows
from knnlab.runner.execute import PendingTasks
from knnlab.runner.plan import Plan, Task
from knnlab.runner.work import run_batch
from knnlab.study.cell import Parameters

_TRIAL_SECONDS = 2.0  # shared by all settings
_LONGEST_TRY = 0.2


def _sample(whole: Rows, share: float) -> Rows:
    count = len(whole.rows)
    kept = np.random.default_rng(0).permutation(count)[: max(1, round(share * count))]
    groups = None if whole.groups is None else np.unique(whole.groups[kept], return_inverse=True)[1]
    return Rows(whole.rows[kept], whole.labels[kept], groups)


def _timed(task: Task, dataset: Dataset, rows: int, iterations: int) -> float:
    """The seconds that the task takes when cut down. The faster of two leaves out compiling."""
    share = rows / len(dataset.rows)
    sample = _sample(Rows(dataset.rows, dataset.labels, dataset.groups), share)
    test = _sample(dataset.test, share) if dataset.test else None
    dataset = replace(dataset, **sample._asdict(), test=test, order=None, measured=False)
    parameters = Parameters.of(**dict(task.setting.parameters) | {"iterations": iterations})
    task = task._replace(setting=replace(task.setting, parameters=parameters))
    return min(finished.seconds for finished in run_batch([task, task], dataset))


def _trial(task: Task, dataset: Dataset, limit: float) -> float:
    """Grow the rows and then the iterations until a try takes `limit` seconds, and extrapolate."""
    all_rows, all_iterations = len(dataset.rows), dict(task.setting.parameters).get("iterations", 1)
    rows, iterations, power = min(all_rows, 100), 1, 2.0
    seconds = _timed(task, dataset, rows, iterations)
    while rows < all_rows and seconds < limit:
        more = min(all_rows, 2 * rows)
        longer = _timed(task, dataset, more, iterations)
        if seconds and longer:  # Either is 0 if the sample was too small for the task.
            power = np.clip(math.log(longer / seconds, more / rows), 1, 2)
        rows, seconds = more, longer
    fixed, slope = seconds, 0.0
    while iterations < all_iterations and seconds - fixed < limit:
        iterations = min(all_iterations, 4 * iterations)
        seconds = _timed(task, dataset, rows, iterations)
        slope = (seconds - fixed) / (iterations - 1)
    return (seconds + slope * (all_iterations - iterations)) * (all_rows / rows) ** power


def seconds_left(plan: Plan, work: list[PendingTasks]) -> float:
    """On one core."""
    waiting = [pending for pending in work if pending.tasks]
    limit = min(_LONGEST_TRY, _TRIAL_SECONDS / len(waiting))
    for pending in waiting:
        if len(pending.times) < 3:  # The first tasks of a run may have waited for the compiler.
            typical = pending.tasks[len(pending.tasks) // 2]
            pending.times.append(_trial(typical, plan.datasets[pending.setting.dataset], limit))
    return sum(pending.pace * len(pending.tasks) for pending in waiting)
