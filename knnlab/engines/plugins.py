"""Scikit-learn classifiers that a caller passes in or an installed package offers."""

from typing import Any

from knnlab.errors import InputError, missing_extra

GROUP = "knnlab.engines"


def installed_classifiers() -> dict[str, Any]:
    """Entry points by name. Listing them imports nothing."""
    from importlib.metadata import entry_points

    return {point.name: point for point in entry_points(group=GROUP)}


def usable_classifier(name: str, given: Any) -> Any:
    """An unfitted classifier, from one, a function or class that makes one, or an entry point."""
    from importlib.metadata import EntryPoint

    try:
        from sklearn.base import clone, is_classifier
    except ImportError as error:
        raise missing_extra(f"The engine '{name}'", "sklearn") from error
    try:
        given = given.load() if isinstance(given, EntryPoint) else given
        classifier = clone(given() if callable(given) else given)
    except Exception as error:
        raise InputError(
            f"The engine '{name}' is not a scikit-learn classifier: {error}"
        ) from error
    if not is_classifier(classifier):
        raise InputError(f"The engine '{name}' is {classifier!r}, which is not a classifier.")
    return classifier
