"""Scikit-learn classifiers that a caller passes in or an installed package offers."""

from collections.abc import Callable
from functools import partial
from typing import Any

from knnlab.engines.base import Engine
from knnlab.errors import InputError, missing_extra


def installed_engines() -> dict[str, Callable[[], Engine]]:
    """A function that loads each entry point, by name. Listing them imports nothing."""
    from importlib.metadata import entry_points

    points = entry_points(group="knnlab.engines")
    return {point.name: partial(_loaded, point, classifier_engine) for point in points}


def _loaded(point: Any, make_engine: Callable[[str, Any], Engine]) -> Engine:
    try:
        given = point.load()
    except Exception as error:
        raise InputError(f"The engine '{point.name}' cannot be imported: {error}") from error
    return make_engine(point.name, given)


def classifier_engine(name: str, given: Any) -> Engine:
    """`given` is a classifier, or a function or class that makes one."""
    try:
        from sklearn.base import clone, is_classifier

        from knnlab.engines.external import External
    except ImportError as error:
        raise missing_extra(f"The engine '{name}'", "sklearn") from error
    try:
        model = clone(given() if callable(given) else given)
    except Exception as error:
        raise InputError(f"The engine '{name}' is no scikit-learn classifier: {error}") from error
    shown = " ".join(repr(model).split())
    if not is_classifier(model):
        raise InputError(f"The engine '{name}' is {shown}, which is not a classifier.")
    about = f"a scikit-learn classifier, which ignores k and the metric: {shown}"
    return External(kind=name, about=about, model=model)
