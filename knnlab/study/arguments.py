"""The arguments of `knnlab.run` and `knnlab.fit`."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any

from knnlab.core.parallel import cores
from knnlab.engine import Engine
from knnlab.errors import InputError
from knnlab.options.nodes import Node, from_python
from knnlab.plugins.installed import classifier_engine
from knnlab.plugins.optimisers import optimiser_engine
from knnlab.study.engines import OPTIONS
from knnlab.study.load import MODEL_DEFAULTS, parse_study
from knnlab.study.sources import SOURCE_KEYS
from knnlab.study.study import Study

_MODEL_KEYS = ("engine", "k", "metric", "p", "scale", "seed", "score", "duplicates")


def checked_jobs(jobs: int | None) -> int:
    if jobs is not None and (not isinstance(jobs, Integral) or jobs < 1):
        raise InputError(f"jobs: {jobs!r} is not allowed. Allowed: a whole number from 1.")
    return int(jobs or cores())


def own_engines(classifiers: Any, optimisers: Any) -> dict[str, Engine]:
    """The caller's scikit-learn models and optimiser functions, as engines by name."""
    engines: dict[str, Engine] = {}
    for key, given, make_engine, example in (
        ("classifiers", classifiers, classifier_engine, "{'svm': SVC()}"),
        ("optimisers", optimisers, optimiser_engine, "{'mine': my_function}"),
    ):
        given = {} if given is None else given
        if not isinstance(given, Mapping) or not all(isinstance(name, str) for name in given):
            raise InputError(f"{key}: give a mapping of names, such as {example}.")
        for name, thing in given.items():
            if name in engines:
                raise InputError(f"{key}: '{name}' names a classifier too. Rename one.")
            engines[name] = make_engine(name, thing)
    return engines


def study_from_keywords(data: Any, keys: Mapping[str, Any], own: Mapping[str, Engine]) -> Study:
    """A study of one engine, from keys of a config, of its dataset and of its engine alike."""
    place = "knnlab.fit"
    reading = [key for key in SOURCE_KEYS if key not in ("path", "data", "test")]
    written = from_python(keys, place).fields([*_MODEL_KEYS, *reading, *OPTIONS], "argument")
    defaults = {**MODEL_DEFAULTS, "engine": next(iter(own), MODEL_DEFAULTS["engine"])}
    given = {**from_python(defaults, place).fields(defaults), **written}

    source = from_python(data, place)
    dataset = {key: given.pop(key) for key in reading if key in given}
    dataset["path" if source.data is None else "data"] = source
    engine = given.pop("engine")
    options = engine.value if isinstance(engine.value, dict) else {"engine": engine}
    options = options | {key: given.pop(key) for key in OPTIONS if key in given}
    given["dataset"] = Node(dataset, place)
    given["engines"] = replace(engine, value=options)
    return parse_study(Node(given, place), "model", place, Path(), own)
