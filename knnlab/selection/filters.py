"""Filters score each column from the rows and the target, with no classifier. Higher is better."""

import numpy as np

from knnlab.core.parallel import blocks, each
from knnlab.core.target import Target

_DIGITS = 10  # Rounding errors, which differ between machines, must not decide ties.


def best_first(merits: np.ndarray) -> np.ndarray:
    return np.argsort(-merits.round(_DIGITS), kind="stable")


def anova(rows: np.ndarray, target: Target) -> np.ndarray:
    """The share of each column's variance that the classes, or a line in the target, explain.

    It ranks columns as the F statistic does, and is 0 for a constant one.
    """
    centred = _unit_range(rows)
    centred -= centred.mean(axis=0)
    if target.classes is None:
        line = _unit_range(target.values)
        line -= line.mean()
        explained = _ratio(np.einsum("r,rc->c", line, centred) ** 2, (line**2).sum())
    else:
        members = (centred[target.values == label] for label in np.unique(target.values))
        explained = np.sum([own.sum(axis=0) ** 2 / len(own) for own in members], axis=0)
    return _ratio(explained, np.einsum("rc,rc->c", centred, centred))


def mrmr(rows: np.ndarray, relevance: np.ndarray, count: int) -> np.ndarray:
    """`count` columns, picked one by one, after Ding and Peng's mRMR (2005).

    Each has the most `relevance`, less its mean absolute correlation with those picked before.
    Only the ten times `count` most relevant columns compete.
    """
    pool = best_first(relevance)[: 10 * count]
    unit = _unit_range(rows[:, pool])
    unit -= unit.mean(axis=0)
    unit = _ratio(unit, np.sqrt((unit**2).sum(axis=0)))
    # A constant column overlaps with none, and must still come last.
    relevance = np.where(unit.any(axis=0), relevance[pool], -2)
    overlap, picked = np.zeros(len(pool)), []
    for step in range(count):
        best = (relevance - overlap / max(step, 1)).round(_DIGITS).argmax()
        picked.append(best)
        relevance[best] = -np.inf
        overlap += abs(np.einsum("r,rc->c", unit[:, best], unit))
    return pool[picked]


def relieff(
    rows: np.ndarray,
    target: Target,
    neighbours: int = 10,
    samples: int = 1000,
    seed: int = 0,
    feature_of_column: np.ndarray | None = None,
    groups: np.ndarray | None = None,
) -> np.ndarray:
    """Kononenko's ReliefF (1994) or, for numbers, RReliefF (Robnik-Šikonja and Kononenko, 1997).

    A feature gains by differing between near rows whose targets differ, and loses by differing
    between those that agree. At most `samples` rows look for their neighbours, outside their own
    group. With `feature_of_column`, the 0/1 columns of a categorical feature get one score.
    """
    # Shuffling draws the sample, and decides between equally near rows.
    order = np.random.default_rng(seed).permutation(len(rows))
    feature_of_column = np.arange(rows.shape[1]) if feature_of_column is None else feature_of_column
    rows, target = _unit_range(rows[order]), target.take(order)
    rows[:, np.bincount(feature_of_column)[feature_of_column] > 1] /= (
        2  # two categories differ in two columns
    )
    groups = order if groups is None else groups[order]

    count = min(samples, len(rows))
    parts = blocks(count, 20 * rows.size)
    found = each(lambda part: _near_pairs(rows, target, groups, part, neighbours), parts)
    row, other, weight = map(np.concatenate, zip(*found, strict=True))
    if target.classes is None:
        values = _unit_range(target.values)
        apart = abs(values[row] - values[other])
        weight = _ratio(apart, apart.sum()) - _ratio(1 - apart, (1 - apart).sum())
    else:
        priors = np.bincount(target.values) / len(rows)
        own, others = target.values[row], target.values[other]
        weight *= np.where(own == others, -1, _ratio(priors[others], 1 - priors[own])) / count

    def gains(part: slice) -> np.ndarray:
        return np.einsum("p,pc->c", weight[part], abs(rows[row[part]] - rows[other[part]]))

    return np.bincount(
        feature_of_column,
        np.sum(each(gains, blocks(len(row), 500 * len(feature_of_column))), axis=0),
    )


def _near_pairs(
    rows: np.ndarray, target: Target, groups: np.ndarray, part: slice, neighbours: int
) -> tuple[np.ndarray, ...]:
    """Each row in `part`, its nearest rows of each class, and 1 / how many of them it has."""
    from scipy.spatial.distance import cdist

    distances = cdist(rows[part], rows, "cityblock")
    distances[groups[part, None] == groups] = np.inf
    classes = target.values if target.classes else np.zeros(len(rows))
    pairs = []
    for label in np.unique(classes):
        members = np.flatnonzero(classes == label)
        nearest = members[distances[:, members].argsort(axis=1, kind="stable")[:, :neighbours]]
        usable = np.take_along_axis(distances, nearest, axis=1) < np.inf
        row = usable.nonzero()[0]
        pairs.append((part.start + row, nearest[usable], 1 / usable.sum(axis=1)[row]))
    return tuple(map(np.concatenate, zip(*pairs, strict=True)))


def _ratio(parts: np.ndarray, wholes: np.ndarray) -> np.ndarray:
    return parts / np.where(wholes > 0, wholes, np.inf)


def _unit_range(values: np.ndarray) -> np.ndarray:
    return _ratio(values - values.min(axis=0), np.ptp(values, axis=0))
