"""`vote_shares` of knn/vote.py for kernels, which serves many k in one pass."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from knnlab._fast.jit import inline
from knnlab._fast.lanes import item
from knnlab._fast.voters import GROUP_BITS, Voters
from knnlab.core.target import TIED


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
def _add_the_rest(voters: Voters, found: np.ndarray, group: int, tally: np.ndarray) -> None:
    """Fill an empty tally with all rows that may vote and were not found."""
    for place in range(len(found)):
        _add_voter(voters, item(found, place), group, tally)
    for slot in range(len(tally)):
        tally[slot] = item(voters.eligible, max(group, 0) * len(tally) + slot) - tally[slot]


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

    All voters at one distance are counted together, into the tally `tied`. If `voters` has
    `eligible` tallies, the rows that were not found lie at the distance that follows.
    """
    nearer, tied, first_ranks = tallies[0], tallies[1], request.first_ranks[query]
    slots, columns = len(tied), voters.amounts.shape[1]
    for slot in range(slots):
        nearer[slot], tied[slot], first_ranks[slot] = 0.0, 0.0, len(found)
    begin = end = 0  # These bound the tied voters in `found`.
    eligible = 0.0  # If these rows are counted, it is how many may vote.
    if len(voters.eligible):
        for slot in range(slots // columns):
            eligible += voters.eligible[max(group, 0), slot]
    counted = nearer_weight = tied_rows = weight = 0.0
    for i in range(len(request.ks)):
        k = item(request.ks, i)
        while counted + tied_rows < k and (end < len(found) or counted + tied_rows < eligible):
            for place in range(begin, end):
                label = item(voters.labels, item(found, place))
                for slot in range(label, label + columns):
                    nearer[np.uint64(slot)] += weight * item(tied, slot)
                    tied[np.uint64(slot)] = 0.0
            counted += tied_rows
            nearer_weight += weight * tied_rows
            begin, tied_rows = end, 0.0
            weight = _weight(request.root, item(distances, 0), item(distances, begin))
            if begin == len(found):
                _add_the_rest(voters, found, group, tied)
                tied_rows = eligible - counted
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
