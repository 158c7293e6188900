"""`vote_shares` of knn/vote.py for kernels, which serves many k in one pass."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from knnlab._fast.jit import inline
from knnlab._fast.lanes import item
from knnlab._fast.plan import NO_GROUPS, Groups
from knnlab.core.hashing import equals_before, row_hashes
from knnlab.core.target import TIED, Target

GROUP_BITS, _SAMPLE = 32, 256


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


def voters_among(
    rows: np.ndarray, target: Target, groups: Groups | None
) -> tuple[Voters, np.ndarray, Groups]:
    """The voters, their rows, and the groups of both sides. A voter of several groups has -1."""
    if target.classes is None:
        labels = np.zeros(len(rows), np.intp)
        amounts = np.column_stack([np.ones(len(rows)), target.exact_parts()])
        sizes = amounts.sum(axis=0)
    else:
        labels, amounts = np.array(target.values, np.intp), np.ones((len(rows), 1))
        sizes = np.bincount(labels, minlength=target.classes).astype(np.float64)
    voters = Voters(labels, amounts, sizes, np.empty(0, np.int64), np.empty((0, 0)))
    if not has_many_copies(rows):
        return voters, rows, groups or NO_GROUPS

    firsts, merged, numbers = _summed(row_hashes(rows) + labels.astype(np.uint64), amounts)
    voters = voters._replace(labels=labels[firsts], amounts=merged, merged=True)
    if groups is None:
        return voters, rows[firsts], NO_GROUPS
    of_rows, of_queries = groups
    part_keys = numbers << GROUP_BITS | of_rows
    part_firsts, part_amounts, _ = _summed(part_keys, amounts)
    voters = voters._replace(part_keys=part_keys[part_firsts], part_amounts=part_amounts)
    in_one_group = np.bincount(numbers[part_firsts]) == 1
    return voters, rows[firsts], (np.where(in_one_group, of_rows[firsts], -1), of_queries)


class VoteRequest(NamedTuple):
    """What is asked of each query's neighbours, and the room for the answers."""

    ks: np.ndarray  # rising
    root: float  # Votes weigh 1 / this root of their distance, or all the same if it is 0.
    shares: np.ndarray  # (ks, queries, slots)
    first_ranks: np.ndarray  # (queries, slots): how near each class's nearest row is
    winners: np.ndarray  # (ks, queries)
    # Unless these (queries, places) are empty, the neighbours are listed and nobody votes.
    nearest: np.ndarray
    distances: np.ndarray


def vote_request(
    ks: Sequence[int], root: float, queries: int, slots: int, times: int = 1
) -> VoteRequest:
    """With room to be answered so many `times`."""
    shares = np.empty((times * len(ks), queries, slots))
    first_ranks, winners = np.empty((times * queries, slots)), np.empty(shares.shape[:2], np.intp)
    no_list = np.empty((0, 0), np.intp), np.empty((0, 0))
    return VoteRequest(np.array(ks, np.intp), root, shares, first_ranks, winners, *no_list)


@inline
def _own_part(part_keys: np.ndarray, voter: int, group: int) -> int:
    """Where a group's part of a voter stands, or -1."""
    key, low, high = voter << GROUP_BITS | group, 0, len(part_keys)
    while low < high:
        middle = (low + high) >> 1
        if item(part_keys, middle) == key:
            return middle
        if item(part_keys, middle) < key:
            low = middle + 1
        else:
            high = middle
    return -1


@inline
def _weight(root: float, nearest: float, distance: float) -> float:
    """1 / distance, relative to the nearest. So rows at distance 0 leave no vote to the others."""
    if root == 0 or distance == nearest:
        return 1.0
    ratio = nearest / distance
    return ratio if root == 1 else np.sqrt(ratio) if root == 2 else ratio ** (1 / root)


@inline
def _clear_winner(shares: np.ndarray, first_ranks: np.ndarray, sizes: np.ndarray) -> int:
    """The winning class, or TIED where it takes the coin."""
    best, is_tied = 0, False
    for slot in range(1, len(shares)):
        lead = item(shares, slot) - item(shares, best)
        if lead == 0:
            lead = item(first_ranks, best) - item(first_ranks, slot)
        if lead == 0:
            lead = item(sizes, slot) - item(sizes, best)
        if lead >= 0:
            best, is_tied = slot, lead == 0
    return TIED if is_tied else best


@inline
def _add_voter(voters: Voters, voter: int, group: int, tally: np.ndarray) -> tuple[int, float]:
    """Add all but the `group`'s own part. Returns the voter's label and the rows added."""
    label, columns = item(voters.labels, voter), voters.amounts.shape[1]
    own, before = _own_part(voters.part_keys, voter, group), item(tally, label)
    for column in range(columns):
        amount = item(voters.amounts, voter * columns + column)
        if own >= 0:
            amount -= item(voters.part_amounts, own * columns + column)
        tally[np.uint64(label + column)] += amount
    return label, item(tally, label) - before


@inline
def vote(
    request: VoteRequest,
    voters: Voters,
    found: np.ndarray,
    distances: np.ndarray,
    query: int,
    group: int,
    tallies: np.ndarray,
) -> None:
    """Answer the request for one query, whose voters are `found` by rising `distances`.

    All voters at one distance are counted together, into the tally `tied`.
    """
    nearer, tied, first_ranks = tallies[0], tallies[1], request.first_ranks[query]
    slots, columns = len(tied), voters.amounts.shape[1]
    for slot in range(slots):
        nearer[slot], tied[slot], first_ranks[slot] = 0.0, 0.0, len(found)
    begin = end = 0  # These bound the tied voters in `found`.
    counted = nearer_weight = tied_rows = weight = 0.0
    for i in range(len(request.ks)):
        k = item(request.ks, i)
        while counted + tied_rows < k and end < len(found):
            for place in range(begin, end):
                label = item(voters.labels, item(found, place))
                for slot in range(label, label + columns):
                    nearer[np.uint64(slot)] += weight * item(tied, slot)
                    tied[np.uint64(slot)] = 0.0
            counted += tied_rows
            nearer_weight += weight * tied_rows
            begin, tied_rows = end, 0.0
            weight = _weight(request.root, item(distances, 0), item(distances, begin))
            while end < len(found) and item(distances, end) == item(distances, begin):
                label, rows = _add_voter(voters, item(found, end), group, tied)
                first_ranks[np.uint64(label)] = min(item(first_ranks, label), float(begin))
                end, tied_rows = end + 1, tied_rows + rows

        remaining, divisor = min(k - counted, tied_rows), max(tied_rows, 1.0)
        whole = (nearer_weight + weight * remaining) * divisor
        shares = request.shares[i, query]
        for slot in range(slots):
            shares[slot] = (nearer[slot] * divisor + weight * remaining * tied[slot]) / whole
        request.winners[i, query] = _clear_winner(shares, first_ranks, voters.sizes)
