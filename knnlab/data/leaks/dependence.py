"""Rows that are not independent: those of one subject, and those that are near in time."""

from typing import NamedTuple

import numpy as np

from knnlab.data.infer.columns import Values
from knnlab.data.leaks.probe import (
    MOST_ROWS,
    Columns,
    Probe,
    Result,
    any_rows,
    go_together,
    ranks,
    shuffled,
)

_MOST_CANDIDATES, _MOST_SUBJECTS, _FEWEST_SUBJECTS, _FEWEST_SCATTERED = 12, 200, 5, 10


class Leak(NamedTuple):
    leaky: Result
    honest: Result
    column: int = -1  # It is the one that names the subjects, if any does.


def stands_in_runs(values: Values) -> bool:
    """Whether the rows of each value stand together in the file, or nearly so."""
    return int(np.count_nonzero(np.diff(values.present))) < 2 * values.distinct


def could_be_subjects(values: Values, fewest: int = _FEWEST_SUBJECTS) -> bool:
    return values.is_whole and fewest <= values.distinct <= 0.8 * values.count


def _twins(columns: Columns, probe: Probe, subjects: np.ndarray) -> list[int]:
    """The columns that name the same subjects in other words or numbers."""
    count, twins = len(np.unique(subjects)), []
    for i in probe.parts:
        if columns[i].is_whole and count <= columns[i].distinct:
            own = np.nan_to_num(columns[i].data[probe.rows], nan=-1)
            if len(np.unique(own)) == count == len(np.unique(own + 1j * subjects)):
                twins.append(i)
    return twins


def _has_one_label(probe: Probe, same: np.ndarray) -> bool:
    """Whether the rows of each value share their label, far beyond chance."""
    gaps = probe.truth[: probe.queries, None] - probe.truth
    gaps = gaps != 0 if probe.has_classes else gaps**2
    pairs = same.sum() - probe.queries
    return bool(pairs >= 40 and gaps[same].sum() < 0.1 * pairs * gaps.mean())


def _is_amount(probe: Probe, hidden: np.ndarray, subjects: np.ndarray) -> bool:
    """Whether rows that are alike have near values. Ids that are near mean nothing."""
    places = ranks(subjects)
    theirs = places[probe.nearest(hidden, 1, probe.same(subjects))[0]]
    return bool(np.mean((places[: probe.queries] - theirs) ** 2) < 1.2 * places.var())


def _subject_leak(columns: Columns, probe: Probe, column: int, values: Values) -> Leak | None:
    subjects = values.data[probe.rows].astype(float)
    same, in_runs = probe.same(subjects), stands_in_runs(values)
    is_uneven = same.mean() > max(0.1, 2 / values.distinct)
    if is_uneven or (values.distinct < _FEWEST_SCATTERED and not in_runs):
        return None
    hidden = probe.without({column, *_twins(columns, probe, np.nan_to_num(subjects, nan=-1))})
    found, chance = probe.attraction(hidden, same)
    numbers_runs = in_runs and values.levels[-1] < 1.2 * values.distinct
    is_name = values.categories is not None or numbers_runs
    if _has_one_label(probe, same):
        # One or two values for each class are kinds of that class, and amounts decide it in ranges.
        classes = len(set(probe.truth)) if probe.has_classes else 0
        is_many = values.distinct >= max(_FEWEST_SCATTERED, 3 * classes)
        is_recognised = is_many and (is_name or not go_together(subjects, probe.truth))
    elif is_name and in_runs and values.distinct >= _FEWEST_SCATTERED:
        is_recognised = True  # The column itself would tell a model whose row it is.
    else:
        least = max(0.5 if is_name or in_runs else 0.8, min(4 * chance, 0.5 + chance / 2))
        is_recognised = found > least and (is_name or not _is_amount(probe, hidden, subjects))
    if not is_recognised:
        return None
    leaky = max(probe.result(hidden), probe.result(hidden + 2 * ~same))
    leak = Leak(leaky, probe.result(hidden, barred=same), column)
    return leak if leak.leaky.beats(leak.honest) else None


def subjects(columns: Columns, labels: Values, candidates: Columns) -> Leak | None:
    """The candidate whose values name subjects that the features recognise, if there is one."""
    shared, leaks = Probe(columns, labels, any_rows(labels)), []
    # Names are likelier than numbers, and ids stand near the edges of a table.
    last = max(candidates, default=0)
    order = sorted(candidates, key=lambda i: (candidates[i].categories is None, min(i, last - i)))
    order.sort(key=lambda i: not stands_in_runs(candidates[i]))
    # The shared sample would seldom hold two rows of one among so many subjects.
    too_many = [i for i in order if candidates[i].distinct > 2 * _MOST_SUBJECTS]
    for column in order[:_MOST_CANDIDATES]:
        values, probe = candidates[column], shared
        if column in too_many[:3] and labels.count > 2 * MOST_ROWS:
            some = np.isin(values.data, shuffled(values.levels, _MOST_SUBJECTS))
            probe = Probe(columns, labels, shuffled(np.flatnonzero(some & ~np.isnan(labels.data))))
        if probe.is_useful and (leak := _subject_leak(columns, probe, column, values)):
            leaks.append(leak)
    # Values whose rows stand together are likelier to be subjects than kinds of subjects.
    in_runs = [leak for leak in leaks if stands_in_runs(candidates[leak.column])]
    return min(
        in_runs or leaks, key=lambda leak: leak.honest.skill - leak.leaky.skill, default=None
    )


def adjacency(probe: Probe, times: np.ndarray) -> Leak | None:
    """What rows gain from others within 1% of the `times`, which has one for each of its rows."""
    places = (ranks(times) * len(times)).astype(np.float32)
    apart = np.abs(places[: probe.queries, None] - places)
    near = apart <= max(min(5.5, len(times) / 20), len(times) / 100)
    found, chance = probe.attraction(probe.distances, near)
    if found < max(0.3, 2.5 * chance) or len(probe.parts) < 2:
        return None
    # A wider berth shows better what is left once the neighbours in time are gone.
    barred = near | (apart <= len(times) / 25)
    leaky = probe.result(probe.distances)
    if not leaky.beats(probe.result(probe.distances, near)):
        return None
    return Leak(leaky, probe.result(probe.distances, barred))
