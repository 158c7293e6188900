"""A user's scikit-learn classifier as an engine."""

import inspect
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from knnlab.engines.catalog import Engine
from knnlab.engines.problem import Answer, Problem


def fingerprint(classifier: Any) -> str:
    """A digest of the classifier's parameters and code, with those of the parts nested in it."""
    import cloudpickle
    import joblib

    facts: list[Any] = []
    for part in classifier, *classifier.get_params().values():
        made_by = part if inspect.isroutine(part) else type(part)
        for ancestor in getattr(made_by, "__mro__", [made_by]):
            module = sys.modules.get(getattr(ancestor, "__module__", None) or "builtins")
            package = sys.modules.get(module.__name__.split(".")[0]) if module else None
            facts.append(getattr(package, "__version__", None))
            with suppress(OSError, TypeError):  # built in, or typed at a prompt
                facts.append(inspect.getsource(module))  # type: ignore[arg-type]
    # cloudpickle writes out the code of what was typed at a prompt, lambdas included.
    return joblib.hash([facts, cloudpickle.dumps(classifier)])


def classify(engine: Engine, problem: Problem, ks: Sequence[int]) -> Answer:
    from sklearn.base import clone

    model = clone(engine.classifier)
    unseeded = [
        key
        for key, value in model.get_params().items()
        if key.endswith("random_state") and value is None
    ]
    model.set_params(**dict.fromkeys(unseeded, problem.seed % 2**32))
    predictions = model.fit(problem.train, problem.labels).predict(problem.queries)
    shares = np.full(len(predictions), np.nan)
    if hasattr(model, "predict_proba"):
        shares = model.predict_proba(problem.queries).max(axis=1)
    return Answer(np.tile(predictions, (len(ks), 1)), np.tile(shares, (len(ks), 1)))
