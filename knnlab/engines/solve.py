"""Run any engine on a problem."""

from collections.abc import Sequence
from importlib import import_module

from knnlab.engines.catalog import AUTO, Engine
from knnlab.engines.classic import choose_k
from knnlab.engines.problem import Answer, Problem


def solve(engine: Engine, problem: Problem, ks: Sequence[int]) -> Answer:
    """The engine's answer for each of `ks`, of which one may be AUTO."""
    chosen = choose_k(engine, problem) if AUTO in ks and engine.family != "external" else None
    used = [(chosen or 1) if k == AUTO else k for k in ks]
    rising = sorted(set(used))
    answer = import_module(f"knnlab.engines.{engine.family}").classify(engine, problem, rising)
    place = {k: i for i, k in enumerate(rising)}
    order = [place[k] for k in used]
    details = {key: [entries[i] for i in order] for key, entries in answer.details.items()}
    if chosen:
        details["chosen_k"] = [chosen if k == AUTO else None for k in ks]
    return Answer(answer.predictions[order], answer.shares[order], details)
