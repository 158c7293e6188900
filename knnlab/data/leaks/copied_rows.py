"""Rows that were made from other rows: by oversampling, or to serve as a test."""

import numpy as np

from knnlab.core.hashing import row_hashes
from knnlab.data.infer.columns import Values
from knnlab.data.leaks.probe import MOST_ROWS, Columns, Probe, any_rows, shuffled
from knnlab.data.questions import NO_CHECK, Question

_NEAR, _FEWEST_AMOUNTS, _MOST_AMOUNTS = 8, 4, 30


def are_oversampled(columns: Columns, labels: Values, copies: np.ndarray) -> bool:
    """Whether identical rows are more than chance gives, and tell each other's labels."""
    counts, chance = np.bincount(copies), 1.0
    # The sample takes the copies of each row that it takes.
    some = shuffled(np.arange(len(counts)), max(1, MOST_ROWS * len(counts) // len(copies)))
    probe = Probe(columns, labels, shuffled(np.flatnonzero(np.isin(copies, some))), copies=True)
    for values in columns.values():
        shares = np.unique(values.data[probe.rows], return_counts=True)[1] / len(probe.rows)
        chance *= float(shares @ shares)
    if not probe.is_useful or counts @ (counts - 1) < 2 * chance * len(copies) ** 2:
        return False
    same = probe.same(copies[probe.rows])
    leaky, honest = (probe.result(probe.distances, barred, k=1) for barred in (False, same))
    return leaky.skill - honest.skill > 0.3


def interpolated(columns: Columns, labels: Values) -> Question | None:
    """SMOTE puts each new row on the line between two others, which chance all but never does."""
    amounts = [x for x in list(columns.values())[:100] if not x.is_whole and x.has_over(50)]
    amounts = [values for values in amounts if not values.gaps]
    if len(amounts) < _FEWEST_AMOUNTS or not labels.categories:
        return None
    probe = Probe(dict(enumerate(amounts[:_MOST_AMOUNTS])), labels, any_rows(labels))
    if not probe.is_useful:
        return None
    points = np.array([values.data[probe.rows] for values in amounts[:_MOST_AMOUNTS]]).T
    near = probe.nearest(probe.distances, _NEAR, ~probe.alike).T
    ways = (points[near] - points[: probe.queries, None]) / points.std(axis=0).clip(1e-300)
    # Rows of an experiment's grid are in line too, but they share some of their values.
    ways *= np.count_nonzero(ways, axis=2, keepdims=True) >= max(
        _FEWEST_AMOUNTS, 0.8 * ways.shape[2]
    )
    ways /= np.linalg.norm(ways, axis=2, keepdims=True).clip(1e-300)
    in_line = (np.abs(ways @ ways.transpose(0, 2, 1)) > 0.9999).sum(axis=2) > 1
    # The largest class is never oversampled, so it shows what the columns do by themselves.
    classes = np.unique(probe.truth[: probe.queries], return_inverse=True)[1]
    shares = np.bincount(classes, in_line.any(axis=1)) / np.bincount(classes)
    if in_line.any(axis=1).mean() < 0.1 or shares.max() < 0.4 or shares.min() > 0.02:
        return None
    problem = (
        f"{in_line.any(axis=1).mean():.0%} of the rows lie in line with two others, as after "
        "SMOTE. "
        "They give each other's class away in any split. Use the rows from before oversampling."
    )
    return Question(problem, [NO_CHECK._replace(remark="to go on regardless")], has_default=False)


def copied_to_test(columns: Columns, labels: Values, tested: int) -> Question | None:
    """The last `tested` rows of the columns are those of the test file."""
    hashes = row_hashes(np.array([values.data for values in columns.values()]).T)
    training, test = hashes[:-tested], hashes[-tested:]
    _, places, counts = np.unique(training, return_inverse=True, return_counts=True)
    copied, by_chance = np.isin(test, training), np.mean(counts[places] > 1)
    if copied.mean() < 0.05 + min(2 * by_chance, (1 + by_chance) / 2) or copied.sum() < 5:
        return None
    queries = shuffled(len(training) + np.arange(tested), 500)
    originals = np.flatnonzero(np.isin(training, hashes[queries]))[:MOST_ROWS]
    voters = np.union1d(originals, shuffled(np.arange(len(training))))
    probe = Probe(columns, labels, np.concatenate([queries, voters]), copies=True)
    probe.queries, is_test = len(queries), probe.rows >= len(training)
    leaky = probe.result(probe.distances, is_test, k=1)
    honest = probe.result(probe.distances, is_test | probe.same(hashes[probe.rows]), k=1)
    problem = (
        f"{copied.sum():,} of the {tested:,} test rows are copies of training rows. The nearest "
        f"row gets {leaky.shown}, but {honest.shown} without them. Remove them from one file."
    )
    return Question(problem, [NO_CHECK._replace(remark="to go on regardless")], has_default=False)
