"""The class that sensitivity, precision and AUC refer to."""

import numpy as np

from knnlab.data.matching import loosely
from knnlab.data.source import Source
from knnlab.errors import InputError, choices, quoted


def _rarer(classes: list[str], labels: np.ndarray) -> int:
    """Of two equal classes, the later name is the usual one: 1, yes, true or positive."""
    names = [name.casefold().removeprefix("+") for name in classes]
    earlier, later = sorted((0, 1), key=lambda code: (names[code], classes[code]))
    counts = np.bincount(labels, minlength=2)
    return earlier if counts[earlier] < counts[later] else later


def positive_class(source: Source, classes: list[str], labels: np.ndarray) -> int | None:
    given = source.positive
    if given is None:
        return _rarer(classes, labels) if len(classes) == 2 else None
    if given in classes:
        return classes.index(given)
    where = f"{source.path}: positive: {quoted(given)}"
    if not classes:
        raise InputError(f"{where} names a class, but this is regression.")
    alike = [code for code, name in enumerate(classes) if loosely(name) == loosely(given)]
    if len(alike) != 1:
        raise InputError(f"{where} is not a class. {choices(given, classes)}")
    return alike[0]
