"""The engines that a caller passes in, or that an installed package offers."""

from collections.abc import Callable, Mapping
from functools import partial
from importlib.metadata import entry_points
from typing import Any

from knnlab.engine import Engine
from knnlab.errors import InputError
from knnlab.plugins.optimisers import optimiser_engine


def _model_engine(name: str, given: Any) -> Engine:
    from knnlab.plugins.models import classifier_engine  # This loads scikit-learn.

    return classifier_engine(name, given)


def installed_engines() -> dict[str, Callable[[], Engine]]:
    """A function that loads each entry point, by name. Listing them imports nothing."""
    makers = {"knnlab.engines": _model_engine, "knnlab.optimisers": optimiser_engine}
    return {
        point.name: partial(_loaded, point, make_engine)
        for group, make_engine in makers.items()
        for point in entry_points(group=group)
    }


def _loaded(point: Any, make_engine: Callable[[str, Any], Engine]) -> Engine:
    try:
        given = point.load()
    except Exception as error:
        raise InputError(f"The engine '{point.name}' cannot be imported: {error}") from error
    return make_engine(point.name, given)


def own_engines(classifiers: Any, optimisers: Any) -> dict[str, Engine]:
    """The caller's scikit-learn models and optimiser functions, as engines by name."""
    engines: dict[str, Engine] = {}
    for key, given, make_engine, example in (
        ("classifiers", classifiers, _model_engine, "{'svm': SVC()}"),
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
