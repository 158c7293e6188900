"""Scikit-learn models and optimisers that a caller passes in or an installed package offers."""

from collections.abc import Callable
from functools import partial
from typing import Any

from knnlab.engine import Engine
from knnlab.errors import InputError
from knnlab.plugins.optimisers import optimiser_engine


def installed_engines() -> dict[str, Callable[[], Engine]]:
    """A function that loads each entry point, by name. Listing them imports nothing."""
    from importlib.metadata import entry_points

    makers = {"knnlab.engines": classifier_engine, "knnlab.optimisers": optimiser_engine}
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


def classifier_engine(name: str, given: Any) -> Engine:
    """`given` is a classifier or regressor, or a function or class that makes one."""
    from sklearn.base import clone, is_classifier, is_regressor

    from knnlab.plugins.models import Classifier, Regressor

    try:
        model = clone(given() if callable(given) else given)
    except Exception as error:
        raise InputError(f"The engine '{name}' is no scikit-learn model: {error}") from error
    shown = " ".join(repr(model).split())
    has_tags = hasattr(model, "__sklearn_tags__")
    if has_tags and is_classifier(model):
        return Classifier(kind=name, about=f"a scikit-learn classifier, {shown}", model=model)
    if has_tags and is_regressor(model):
        return Regressor(kind=name, about=f"a scikit-learn regressor, {shown}", model=model)
    raise InputError(f"The engine '{name}' is {shown}, which is not a classifier or a regressor.")
