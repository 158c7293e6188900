"""Imputing, scaling and encoding, all fitted on training rows alone."""

import numpy as np


def _seen(codes: np.ndarray) -> tuple[np.ndarray, float]:
    """The categories present, in order of appearance, and the commonest (the first, if tied)."""
    levels, firsts, counts = np.unique(
        codes[~np.isnan(codes)], return_index=True, return_counts=True
    )
    order = np.argsort(firsts)
    return (
        (levels[order], levels[order][counts[order].argmax()])
        if len(levels)
        else (np.zeros(1), 0.0)
    )


def by_first_row(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The classes in order of their first row, and each row's place among them.

    So numbered, training labels carry no trace of the classes' names or of any test row.
    """
    classes, firsts, places = np.unique(labels, return_index=True, return_inverse=True)
    order = np.argsort(firsts)
    return classes[order], np.argsort(order)[places]


def prepare(
    train: np.ndarray, others: np.ndarray, categorical: np.ndarray, scale: str, one_hot: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Both sets of rows as engines take them, and the feature that each new column encodes.

    A missing value becomes the training median, or the commonest category. A categorical feature
    becomes an unscaled 0/1 column for each category in training or, if not `one_hot`, one column
    of codes. The arrays given are used up.
    """
    levels = {}
    gaps = np.isnan(train.sum(axis=0) + others.sum(axis=0))
    for f in np.flatnonzero(gaps | categorical).tolist():
        known = train[~np.isnan(train[:, f]), f]
        if categorical[f]:
            levels[f], fill = _seen(known)
        else:
            fill = float(np.median(known)) if len(known) else 0.0
        for rows in train, others:
            rows[np.isnan(rows[:, f]), f] = fill

    if scale != "none":
        low, high = train.min(axis=0), train.max(axis=0)
        shift, size = (
            (low, high - low) if scale == "minmax" else (train.mean(axis=0), train.std(axis=0))
        )
        shift = np.where(categorical, 0, shift)
        size = np.where(categorical | (high == low) | (size < 1e-100), 1, size)
        for rows in train, others:
            rows -= shift
            rows /= size
    if not levels:
        return train, others, np.arange(train.shape[1])

    def encode(rows: np.ndarray, f: int) -> np.ndarray:
        if f not in levels:
            return rows[:, f, None]
        matches = rows[:, f, None] == levels[f]
        return (
            matches
            if one_hot
            else np.where(matches.any(axis=1), matches.argmax(axis=1), -1)[:, None]
        )

    features = list(range(train.shape[1]))
    origin = np.repeat(
        features, [len(levels[f]) if one_hot and f in levels else 1 for f in features]
    )
    train, others = (
        np.hstack([encode(rows, f) for f in features], dtype=np.float64) for rows in (train, others)
    )
    return train, others, origin
