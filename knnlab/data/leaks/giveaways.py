"""Columns that give the label away."""

import math

import numpy as np

from knnlab.data.infer.columns import Values
from knnlab.data.leaks.probe import (
    FEWEST_ROWS,
    MOST_ROWS,
    Columns,
    Probe,
    any_rows,
    go_together,
    ranks,
)

_MOST_CELLS, _MOST_TERMS, _MOST_SUMMED, _MOST_CAUSES = 1_500_000, 4, 100, 8
# The skill of a column alone that raises a doubt. Honest measurements can come very near 1.
_OF_A_FEW_VALUES, _OF_A_MEASUREMENT, _IN_REGRESSION = 0.88, 0.985, 0.9995


def _skill_alone(table: np.ndarray, truth: np.ndarray, classes: int) -> np.ndarray:
    """For each column: how well a row's label follows from that of the next in its order."""
    order = np.argsort(table, axis=1, kind="stable")
    ordered, labels = np.take_along_axis(table, order, axis=1), truth[order]
    if classes:
        steps, by_chance = labels[:, 1:] != labels[:, :-1], np.mean(truth != truth[:200, None])
    else:
        steps, by_chance = np.diff(labels) ** 2, 2 * truth.var()
    # Of a column with few values, only equal ones count. Otherwise each class must begin somewhere.
    equal = ordered[:, 1:] == ordered[:, :-1]
    among_equal = (steps * equal).sum(axis=1) / equal.sum(axis=1).clip(1)
    among_all = (steps.sum(axis=1) - max(classes - 1, 0)) / steps.shape[1]
    return 1 - np.where(equal.mean(axis=1) > 0.9, among_equal, among_all) / by_chance


def _follow_from(table: np.ndarray, key: np.ndarray) -> np.ndarray:
    """Which columns vary, but never among the rows that share a value of `key`."""
    _, firsts, places = np.unique(key, return_index=True, return_inverse=True)
    is_fixed = (table == table[:, firsts[places]]).all(axis=1) & (10 * len(firsts) <= len(key))
    return is_fixed & _vary(table)


def _vary(table: np.ndarray) -> np.ndarray:
    """Which columns have enough rows outside their commonest value to show anything."""
    return np.count_nonzero(table != np.median(table, axis=1)[:, None], axis=1) >= 5


def _count_values(table: np.ndarray) -> np.ndarray:
    return 1 + np.count_nonzero(np.diff(np.sort(table)), axis=1)


def _has_few_values(table: np.ndarray) -> np.ndarray:
    return 10 * _count_values(table) <= table.shape[1]


def _track_target(table: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Which columns only rise or only fall with the target, or name a few ranges of it."""
    steps = np.diff(table[:, np.argsort(truth)])
    changes = np.count_nonzero(steps, axis=1)
    # A few steps may go the wrong way, as tables hold slips of the pen.
    real = steps[:, np.diff(np.sort(truth)) > 0]
    ups, downs = (real > 0).sum(axis=1), (real < 0).sum(axis=1)
    is_monotone = (ups + downs >= 20) & (np.minimum(ups, downs) <= 0.06 * (ups + downs))
    cuts = (changes < _count_values(table)) & _has_few_values(table)
    return (is_monotone | cuts) & _vary(table)


def _causes(table: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Which columns are set only in rows of the rarest class, if together they cover that."""
    classes, counts = np.unique(truth, return_counts=True)
    is_rare = truth == classes[counts.argmin()]
    is_set = table != table[:, ~is_rare][:, :1]
    causes = ~is_set[:, ~is_rare].any(axis=1) & _vary(table)
    # Hundreds of such columns are honest ones, like the rare words of a text.
    covers = is_set[causes][:, is_rare].any(axis=0).mean() > 0.9
    return causes & covers & (causes.sum() <= _MOST_CAUSES)


def _add_up_to(table: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Which columns the target is an exact weighted sum of, if a few of them are."""
    none = np.zeros(len(table), bool)
    if len(table) > _MOST_SUMMED or len(truth) < 3 * len(table):
        return none
    points, wanted = (x - x.mean(axis=-1, keepdims=True) for x in (table, truth))
    points = points / points.std(axis=1, keepdims=True).clip(1e-300)
    slopes = np.linalg.lstsq(points.T, wanted)[0]
    terms = np.abs(slopes) > 0.01 * wanted.std()
    is_exact = np.std(wanted - slopes @ points) < 0.003 * wanted.std()
    return terms if is_exact and terms.sum() <= min(_MOST_TERMS, len(table) - 1) else none


def _tell_alone(table: np.ndarray, truth: np.ndarray, classes: int) -> np.ndarray:
    """Which columns tell the label by themselves."""
    skill = _skill_alone(table, truth if classes else ranks(truth), classes)
    if classes:
        return skill > np.where(_has_few_values(table), _OF_A_FEW_VALUES, _OF_A_MEASUREMENT)
    return (skill > _IN_REGRESSION) | _track_target(table, truth)


def giveaways(columns: Columns, labels: Values) -> tuple[list[int], str]:
    """The columns, if there are any, and the scores with and without them in words."""
    rows = any_rows(labels, int(np.clip(_MOST_CELLS // len(columns), 100, MOST_ROWS)))
    truth = labels.data[rows].astype(float)
    classes = len(np.unique(truth)) if labels.categories else 0
    if len(rows) < FEWEST_ROWS or 5 * classes > len(rows) or not _vary(truth[None])[0]:
        return [], ""
    outside_largest = len(rows) - int(np.unique(truth, return_counts=True)[1].max())
    if classes and math.comb(len(rows), min(outside_largest, 15)) < 1000 * len(columns):
        return [], ""  # Among so many columns, one may part so few rows by luck.
    table = np.array([values.data[rows] for values in columns.values()], float)
    # A missing value can tell as much as any other, and it can hide what the others tell.
    known = ~np.isnan(table)
    table = np.where(known, table, np.nan_to_num(table).min() - 1)
    found = _tell_alone(table, truth, classes)
    for place in np.flatnonzero(~known.all(axis=1) & (known.mean(axis=1) > 0.5))[:_MOST_SUMMED]:
        own = known[place]
        if own.sum() >= FEWEST_ROWS and _vary(truth[None, own])[0]:
            found[place] |= _tell_alone(table[None, place, own], truth[own], classes)[0]
    # Many values that each have one label, in no order, are subjects. Dropping them mends nothing.
    is_text = [values.categories is not None for values in columns.values()]
    for place in np.flatnonzero(found & (_count_values(table) >= max(12, 3 * classes))):
        found[place] = not is_text[place] and go_together(table[place], truth)
    if classes:
        parts = _follow_from(table, truth)
        is_exact = parts.any() and np.unique(table[parts], axis=1).shape[1] == classes
        found |= parts | _causes(table, truth)
    else:
        found |= _add_up_to(table, truth)
        is_exact = found.any()
    for place in np.flatnonzero(found)[:10]:  # Its one-hot columns would tell the same.
        found |= _follow_from(table, table[place])
    if found.all() or not found.any() or (2 * found.sum() > len(found) and not is_exact):
        return [], ""

    suspects = [column for column, is_found in zip(columns, found, strict=True) if is_found]
    others = {i: values for i, values in columns.items() if i not in suspects}
    alone, rest = (
        Probe(own, labels, rows, copies=True) for own in ({i: columns[i] for i in suspects}, others)
    )
    # The rest may hold a second leak, such as subjects, so the very nearest rows do not vote.
    nearest = np.sort(rest.distances)[:, min(20, len(rows) // 20), None]
    leaky = alone.result(alone.distances)
    honest = rest.result(rest.distances, rest.distances < nearest)
    if not is_exact and leaky.skill - honest.skill < 0.15:
        return [], ""
    return suspects, f"{leaky.shown} from that alone, and {honest.shown} from all the rest"
