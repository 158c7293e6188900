"""Telling which tasks failed, and keeping what the other engines found."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from knnlab.errors import KnnlabError, counted
from knnlab.runner.plan import Plan, Task

Failures = list[tuple[Task, str]]  # with the cause of each
_MOST_CAUSES = 10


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
