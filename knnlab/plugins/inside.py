"""Reaching inside a user's scikit-learn model: its seeds, its groups and its selectors."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter


def seeded(model: Any, seed: int) -> Any:
    """An unfitted copy in which `seed` stands wherever there was none."""
    model = clone(model)
    for key, value in model.get_params().items():
        if key.endswith("random_state") and value is None:
            model.set_params(**{key: seed})
        elif hasattr(value, "get_n_splits") and getattr(value, "random_state", 0) is None:
            value.random_state = seed  # a splitter, which has no set_params
    return model


def group_arguments(model: Any) -> set[str]:
    """The arguments of `fit` by which the model, or a part of it, takes the rows' groups."""
    if isinstance(model, Pipeline):
        return {f"{name}__{key}" for name, step in model.steps for key in group_arguments(step)}
    if not hasattr(model, "fit"):  # a step that is switched off
        return set()
    found = set()
    if hasattr(model, "param_grid") or hasattr(model, "param_distributions"):
        found = group_arguments(model.estimator) - {"groups"}  # a search keeps that for itself
    splitter = get_routing_for_object(getattr(model, "cv", None))
    if has_fit_parameter(model, "groups") or splitter.consumes("split", ["groups"]):
        found.add("groups")
    return found


def _steps(model: Any) -> list[Any]:
    if hasattr(model, "best_estimator_"):
        return _steps(model.best_estimator_)
    if isinstance(model, Pipeline):
        return [part for _, step in model.steps for part in _steps(step)]
    return [model] if hasattr(model, "fit") else []


def selected_columns(fitted: Any, columns: int) -> np.ndarray | None:
    """The columns that its selectors pass; None if it has none that sees the columns themselves."""
    places = {f"x{place}": place for place in range(columns)}  # scikit-learn's default names
    names, selected = np.array(list(places), object), None
    for step in _steps(fitted):
        if not hasattr(step, "get_feature_names_out"):
            break
        names = step.get_feature_names_out(names)
        if not all(name in places for name in names):  # it mixes columns, as PCA does
            break
        if hasattr(step, "get_support"):
            selected = np.array([places[name] for name in names], int)
    return selected
