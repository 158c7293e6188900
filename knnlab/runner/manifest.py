"""What a result folder records of how it was made."""

import platform
from dataclasses import asdict
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from knnlab import __version__
from knnlab.runner.plan import Plan, engine_code

_LIBRARIES = ("numpy", "numba", "llvmlite", "scipy", "pandas", "matplotlib")


def make_manifest(plan: Plan, timings: dict[str, Any]) -> dict[str, Any]:
    study = plan.study
    used = [*_LIBRARIES, *(name for engine in study.engines for name in engine.libraries)]
    libraries = {name: version(name) for name in used}
    protocol = study.protocol.sentence()
    return {
        "config": study.resolved(),
        "datasets": [{**dataset.summary, "protocol": protocol} for dataset in plan.datasets],
        "engines": {engine.name: engine.described() for engine in study.engines},
        "claims": study.claims and asdict(study.claims),
        "versions": {"knnlab": __version__, "python": platform.python_version(), **libraries},
        "engine_code": engine_code(),
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "timings": timings,
    }
