"""Filling in the manifest of a study that has run."""

import platform
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version

import msgspec

from knnlab import __version__
from knnlab.core.scores import all_scores, guessing
from knnlab.data.dataset import Dataset
from knnlab.runner.plan import Plan, engine_code
from knnlab.study.manifest import Config, DatasetRecord, EngineRecord, Manifest, Timings
from knnlab.study.protocol import Protocol

_LIBRARIES = ["numpy", "numba", "llvmlite", "scipy", "pandas", "matplotlib"]


def _record(dataset: Dataset, protocol: Protocol) -> DatasetRecord:
    truth = replace(dataset.target, values=dataset.test.labels) if dataset.test else dataset.target
    guess = all_scores(guessing(dataset.target, truth, dataset.positive))
    return DatasetRecord(
        **msgspec.structs.asdict(dataset.summary),
        sha256=dataset.digest,
        protocol=protocol.sentence(dataset),
        score=protocol.leading_score(dataset),
        copies=protocol.about_copies(dataset),
        guess={name: values[0] for name, values in guess.items()},
    )


def make_manifest(plan: Plan, timings: Timings) -> Manifest:
    study, used = plan.study, _LIBRARIES
    if not all(engine.uses_neighbours for engine in study.engines):
        used = [*used, "scikit-learn"]
    libraries = {name: version(name) for name in used}
    return Manifest(
        config=msgspec.convert(study.resolved(), Config),
        datasets=[_record(dataset, study.protocol) for dataset in plan.datasets],
        engines={engine.name: EngineRecord(**engine.described()) for engine in study.engines},
        claims=study.claims,
        versions={"knnlab": __version__, "python": platform.python_version(), **libraries},
        engine_code=engine_code(),
        finished=datetime.now(UTC).isoformat(timespec="seconds"),
        timings=timings,
    )
