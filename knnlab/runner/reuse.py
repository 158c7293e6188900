"""Checking the stored results of a user's own code before they are reused, and saying what was.

Such code can read a file, an environment variable or `sys.argv`, which no fingerprint shows.
"""

import json
import logging
import math
from collections import Counter

from knnlab.errors import counted, joined
from knnlab.runner.execute import Executor, PendingTasks, TasksFailed, execute, failure_message
from knnlab.runner.plan import Plan, Task
from knnlab.runner.store import Store, open_store

_FEWEST_CHECKS = 3  # for an engine
log = logging.getLogger("knnlab")


def tasks_to_check(plan: Plan, store: Store) -> list[PendingTasks]:
    """Some stored tasks of each setting that runs own code: one, or more if an engine has few."""
    own = {x.digest: x for x in plan.settings if x.engine.own_code is not None}
    counts, checks = Counter(setting.engine.name for setting in own.values()), []
    for digest, setting in own.items():
        stored = [
            Task(setting, int(key.partition("/")[2]), tuple(json.loads(record.ks)))
            for key, records in sorted(store.under(digest).items())
            for record in records
        ]
        if stored:
            wanted = math.ceil(_FEWEST_CHECKS / counts[setting.engine.name])
            checks.append(PendingTasks(setting, stored[:: math.ceil(len(stored) / wanted)]))
    return checks


def forget_stale(plan: Plan, checks: list[PendingTasks], executor: Executor, store: Store) -> bool:
    """Run the `checks`. An engine whose results differ loses its stored ones. Says if any did."""
    stale = set()
    with open_store(None) as scratch:
        failures = execute(checks, executor, scratch, lambda *progress: None)
        if failures:
            raise TasksFailed(
                failure_message(
                    plan, failures, "They had run before, and their stored results are kept."
                )
            )
        for setting in (check.setting for check in checks):
            if not _outcomes(scratch, setting.digest) <= _outcomes(store, setting.digest):
                stale.add(setting.engine.name)
    for setting in plan.settings:
        if setting.engine.name in stale:
            store.forget_under(setting.digest)
    if stale:
        log.warning(
            f"{joined(sorted(stale))}: a stored task now gives another result, so none is reused. "
            "Something that the code reads has changed, or it draws without a seed."
        )
    return bool(stale)


def _outcomes(store: Store, digest: str) -> set[tuple[str, bytes]]:
    return {(key, x.outcome) for key, records in store.under(digest).items() for x in records}


def tell_reused(work: list[PendingTasks], checks: list[PendingTasks]) -> None:
    """Where own code's results are reused this is a warning, which Python shows by default."""
    reused: Counter[str] = Counter()
    for pending in work:
        reused[pending.setting.engine.name] += pending.done
    if not (reused := +reused):
        return
    each = joined(f"{count:,} of {name}" for name, count in reused.items())
    computed = sum(len(pending.tasks) for pending in work)
    text = (
        f"Reused {counted(reused.total(), 'stored task')} and computed {computed:,}. The reused "
        f"are {each}."
    )
    if checked := sum(len(x.tasks) for x in checks if x.setting.engine.name in reused):
        log.warning(
            f"{text} To check your code's, {checked:,} ran again and gave the same results."
        )
    else:
        log.info(text)
