"""What each training row adds to a vote."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from knnlab.algorithms.neighbours.copies import (
    copy_numbers,
    equals_before,
    has_many_copies,
    row_keys,
)
from knnlab.algorithms.neighbours.target import Target

GROUP_BITS = 32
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
    class_keys: np.ndarray  # a hash of each class's rows, once `with_coins` has made it
    # Where copies are merged and have groups: what each group adds to each voter.
    part_keys: np.ndarray  # voter << GROUP_BITS | group, rising
    part_amounts: np.ndarray
    eligible: np.ndarray  # (groups, slots): the tally of all rows outside each; may be empty


@lru_cache(16)
def _ones(count: int) -> np.ndarray:
    return np.ones((count, 1))


def _exact_parts(values: np.ndarray) -> list[np.ndarray]:
    """Two arrays that add up to `values`, each on a grid so coarse that its sums are exact."""
    bits = 52 - max(20, len(values).bit_length())
    exponent = int(np.frexp(np.abs(values).max())[1]) - bits
    high = np.ldexp(np.ldexp(values, -exponent).round(), exponent)
    low = np.ldexp(np.ldexp(values - high, bits - exponent).round(), exponent - bits)
    return [high, low]


def class_keys(rows: np.ndarray, labels: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Only classes of equal size need one. Those with the very same rows get different ones."""
    keys = np.zeros(len(sizes), np.uint64)
    if len(set(sizes.tolist())) == len(sizes):
        return keys
    np.add.at(keys, labels, row_keys(rows))
    order = np.argsort(keys, kind="stable")
    keys[order] += equals_before(keys[order]).astype(np.uint64)
    return keys


def with_coins(
    voters: Voters, rows: np.ndarray, target: Target, queries: np.ndarray
) -> tuple[Voters, np.ndarray]:
    """The voters with their class keys, and a coin for each query. Hashing wide rows is slow."""
    if target.classes:
        voters = voters._replace(class_keys=class_keys(rows, target.values, voters.sizes))
    if voters.class_keys.any():
        return voters, row_keys(queries)
    return voters, np.zeros(len(queries), np.uint64)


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


def enrol(
    rows: np.ndarray, target: Target, groups: np.ndarray | None, count_rest: bool
) -> tuple[Voters, np.ndarray, np.ndarray | None]:
    """The voters, their rows, and their groups: -1 for one that has rows in several."""
    if target.classes is None:
        labels = np.zeros(len(rows), np.intp)
        amounts = np.column_stack([np.ones(len(rows)), *_exact_parts(target.values.astype(float))])
        sizes, keys = amounts.sum(axis=0), np.zeros(0, np.uint64)
    else:
        labels, amounts = np.array(target.values, np.intp), _ones(len(rows))
        sizes = np.bincount(labels, minlength=target.classes).astype(np.float64)
        keys = np.zeros(len(sizes), np.uint64)
    eligible = _eligible(labels, amounts, sizes, groups) if count_rest else _NO_TALLIES
    voters = Voters(labels, amounts, sizes, keys, _NO_PARTS, _NO_TALLIES, eligible)
    if not has_many_copies(rows):
        return voters, rows, groups

    firsts, merged, numbers = _summed(copy_numbers(rows) * len(sizes) + labels, amounts)
    voters = voters._replace(labels=labels[firsts], amounts=merged)
    if groups is None:
        return voters, rows[firsts], None
    part_keys = numbers << GROUP_BITS | groups
    part_firsts, part_amounts, _ = _summed(part_keys, amounts)
    voters = voters._replace(part_keys=part_keys[part_firsts], part_amounts=part_amounts)
    in_one_group = np.bincount(numbers[part_firsts]) == 1
    return voters, rows[firsts], np.where(in_one_group, groups[firsts], -1)
