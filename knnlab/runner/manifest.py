"""What a result folder records of how it was made."""

import platform
from dataclasses import asdict
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from knnlab import __version__
from knnlab.core.scores import all_scores, guessing
from knnlab.data.dataset import Dataset
from knnlab.runner.copies import about_copies
from knnlab.runner.plan import Plan, engine_code, score_of, target_of
from knnlab.study.study import Protocol

_LIBRARIES = ("numpy", "numba", "llvmlite", "scipy", "pandas", "matplotlib")


def _described(dataset: Dataset, protocol: Protocol) -> dict[str, Any]:
    training = target_of(dataset, dataset.labels)
    truth = target_of(dataset, dataset.test.labels) if dataset.test else training
    guess = all_scores(guessing(training, truth, dataset.positive))
    return {
        **dataset.summary,
        "protocol": protocol.sentence(dataset),
        "score": score_of(dataset, protocol),
        "copies": about_copies(dataset, protocol.duplicates),
        "guess": {name: values[0] for name, values in guess.items()},
    }


def make_manifest(plan: Plan, timings: dict[str, Any]) -> dict[str, Any]:
    study = plan.study
    used = [*_LIBRARIES, *(name for engine in study.engines for name in engine.libraries)]
    libraries = {name: version(name) for name in used}
    return {
        "config": study.resolved(),
        "datasets": list(map(_described, plan.datasets, plan.protocols)),
        "engines": {engine.name: engine.described() for engine in study.engines},
        "claims": study.claims and asdict(study.claims),
        "versions": {"knnlab": __version__, "python": platform.python_version(), **libraries},
        "engine_code": engine_code(),
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "timings": timings,
    }
