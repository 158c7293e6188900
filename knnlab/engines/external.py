"""A user's scikit-learn classifier as an engine."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import clone

from knnlab.engines.catalog import Engine
from knnlab.engines.problem import Answer, Problem
from knnlab.errors import quoted


def _seeded(classifier: Any, seed: int) -> Any:
    model = clone(classifier)
    for key, value in model.get_params().items():
        if key.endswith("random_state") and value is None:
            model.set_params(**{key: seed})
        elif hasattr(value, "get_n_splits") and getattr(value, "random_state", 0) is None:
            value.random_state = seed  # a splitter, which has no set_params
    return model


def classify(engine: Engine, problem: Problem, ks: Sequence[int]) -> Answer:
    # The classifier sees the real labels, as its parameters may name them.
    whole = all(re.fullmatch(r"0|-?[1-9]\d{0,17}", name) for name in problem.classes)
    classes = np.array([int(name) for name in problem.classes] if whole else problem.classes)
    model = _seeded(engine.classifier, problem.seed % 2**32).fit(
        problem.train, classes[problem.labels]
    )
    numbers = {label: number for number, label in enumerate(classes.tolist())}
    predicted = np.reshape(model.predict(problem.queries), len(problem.queries)).tolist()
    if unknown := [label for label in predicted if label not in numbers]:
        raise ValueError(f"the classifier predicted {quoted(unknown[0])}, which is no class")
    shares = np.full(len(predicted), np.nan)
    if hasattr(model, "predict_proba"):
        shares = np.max(model.predict_proba(problem.queries), axis=1)
    predictions = [numbers[label] for label in predicted]
    return Answer(np.tile(predictions, (len(ks), 1)), np.tile(shares, (len(ks), 1)))
