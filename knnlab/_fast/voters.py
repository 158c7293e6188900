"""What each training row adds to a vote."""

from typing import NamedTuple

import numpy as np

from knnlab._fast.distances import MISMATCHES, WeightedMetric
from knnlab._fast.plan import NO_GROUPS, Groups
from knnlab.core.hashing import equals_before, row_hashes
from knnlab.core.target import Target

GROUP_BITS, _SAMPLE = 32, 256
_NO_PARTS, _NO_TALLIES = np.empty(0, np.int64), np.empty((0, 0))


class Voters(NamedTuple):
    """A voter is a training row, or all the copies of one that have the same class.

    A tally has a slot for each class, and a voter adds its row of `amounts` from slot `labels`
    on. For classes that is its number of rows. For regression it is that number and the sum of
    their values in two parts, which add up without rounding and so in any order.
    """

    labels: np.ndarray
    amounts: np.ndarray  # (voters, 1), or (voters, 3) for regression
    sizes: np.ndarray  # the tally of all voters
    # Where copies are merged and have groups: what each group adds to each voter.
    part_keys: np.ndarray  # voter << GROUP_BITS | group, rising
    part_amounts: np.ndarray
    # By Hamming distance most rows may differ in every column, so those are counted and not
    # listed. That takes the tally (groups, slots) of all rows outside each group.
    eligible: np.ndarray
    merged: bool = False


def has_many_copies(rows: np.ndarray) -> bool:
    """Whether the average row seems to have ten copies or more, judged by a sample."""
    if len(rows) < 2 * _SAMPLE:
        return False
    sample = np.random.default_rng(0).choice(len(rows), _SAMPLE + len(rows) // 500, False)
    for columns in sorted({min(16, rows.shape[1]), rows.shape[1]}):  # A few may settle it.
        hashes = np.sort(row_hashes(rows[:, :columns][sample]))
        if 2 * equals_before(hashes).sum() * len(rows) < 10 * len(sample) ** 2:
            return False
    return True


def _summed(keys: np.ndarray, amounts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each distinct key its first row and its sum of `amounts`; and each row's key number."""
    _, firsts, numbers = np.unique(keys, return_index=True, return_inverse=True)
    return firsts, np.column_stack([np.bincount(numbers, column) for column in amounts.T]), numbers


def _eligible(
    labels: np.ndarray, amounts: np.ndarray, sizes: np.ndarray, groups: np.ndarray | None
) -> np.ndarray:
    if groups is None:
        return sizes[None]
    own = np.zeros((groups.max() + 1, len(sizes)))
    np.add.at(own, (groups[:, None], labels[:, None] + np.arange(amounts.shape[1])), amounts)
    return sizes - own


def voters_among(
    metric: WeightedMetric, rows: np.ndarray, target: Target, groups: np.ndarray | None
) -> tuple[Voters, np.ndarray, Groups]:
    """The voters, their rows, and the groups of both sides. A voter of several groups has -1."""
    if target.classes is None:
        labels = np.zeros(len(rows), np.intp)
        amounts = np.column_stack([np.ones(len(rows)), target.exact_parts()])
        sizes = amounts.sum(axis=0)
    else:
        labels, amounts = np.array(target.values, np.intp), np.ones((len(rows), 1))
        sizes = np.bincount(labels, minlength=target.classes).astype(np.float64)
    counts_rest = metric.formula == MISMATCHES and not len(metric.coded)
    eligible = _eligible(labels, amounts, sizes, groups) if counts_rest else _NO_TALLIES
    voters = Voters(labels, amounts, sizes, _NO_PARTS, _NO_TALLIES, eligible)
    if not has_many_copies(rows):
        return voters, rows, NO_GROUPS if groups is None else (groups, groups)

    firsts, merged, numbers = _summed(row_hashes(rows) + labels.astype(np.uint64), amounts)
    voters = voters._replace(labels=labels[firsts], amounts=merged, merged=True)
    if groups is None:
        return voters, rows[firsts], NO_GROUPS
    part_keys = numbers << GROUP_BITS | groups
    part_firsts, part_amounts, _ = _summed(part_keys, amounts)
    voters = voters._replace(part_keys=part_keys[part_firsts], part_amounts=part_amounts)
    in_one_group = np.bincount(numbers[part_firsts]) == 1
    return voters, rows[firsts], (np.where(in_one_group, groups[firsts], -1), groups)
