"""Turning ranked neighbours into a prediction, for many k in one pass.

Rows tied at the k-th distance share the votes that remain. Equal votes go to the class with the
nearest neighbour, then to the larger class, and then by a coin that the data's values throw.
"""

from typing import Any, NamedTuple

import numpy as np

from knnlab.algorithms.compiled.jit import inline
from knnlab.algorithms.compiled.lanes import item
from knnlab.algorithms.draws import branch
from knnlab.algorithms.neighbours.target import Target, Votes
from knnlab.algorithms.neighbours.voters import GROUP_BITS, Voters

NEEDS_COIN = -1


class Poll(NamedTuple):
    """What is asked of each query's neighbours, and the room for the answers."""

    ks: np.ndarray  # rising
    every_place: bool  # whether the whole order matters, as it does where a voter is many rows
    root: float  # votes weigh 1 / this root of their total; 0 if they weigh the same
    coins: np.ndarray  # a hash of each query
    shares: np.ndarray  # (ks, queries, slots)
    winners: np.ndarray  # (ks, queries)
    nearest: np.ndarray  # (queries, places): unless empty, it is filled and nobody votes

    def votes(self, target: Target) -> Votes:
        if target.classes is None:
            return Votes(self.shares[..., 1] + self.shares[..., 2], None)
        return Votes(self.winners, self.shares)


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
def _weight(root: float, nearest: float, total: float) -> float:
    """1 / distance, relative to the nearest. So rows at distance 0 leave no vote to the others."""
    if root == 0 or total == nearest:
        return 1.0
    ratio = nearest / total
    return ratio if root == 1 else np.sqrt(ratio) if root == 2 else ratio ** (1 / root)


@inline
def winner(
    shares: np.ndarray, first_votes: np.ndarray, sizes: np.ndarray, keys: np.ndarray, coin: Any
) -> int:
    """The winning class, or NEEDS_COIN if that takes `keys` which are still all alike."""
    best = 0
    for rival in range(1, len(keys)):
        lead = item(shares, rival) - item(shares, best)
        if lead == 0 and item(shares, best) > 0:
            lead = item(first_votes, best) - item(first_votes, rival)
            if lead == 0:
                lead = item(sizes, rival) - item(sizes, best)
            if lead == 0 and item(keys, rival) == item(keys, best):
                return NEEDS_COIN
            if lead == 0:
                heads = branch(coin ^ item(keys, rival), 0) > branch(coin ^ item(keys, best), 0)
                lead = 1.0 if heads else -1.0
        best = rival if lead > 0 else best
    return best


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
def _add_the_rest(voters: Voters, found: np.ndarray, group: int, tally: np.ndarray) -> float:
    """Fill an empty tally with all rows that may vote and were not found. Returns how many."""
    for place in range(len(found)):
        _add_voter(voters, item(found, place), group, tally)
    rows = 0.0
    for slot in range(len(tally)):
        tally[slot] = item(voters.eligible, max(group, 0) * len(tally) + slot) - tally[slot]
        if slot == 0 or len(voters.class_keys):
            rows += tally[slot]
    return rows


@inline
def vote(
    poll: Poll,
    voters: Voters,
    found: np.ndarray,
    totals: np.ndarray,
    query: int,
    group: int,
    tallies: np.ndarray,
) -> None:
    """Answer the poll for one query. `found` holds its voters by rising `totals`. If `voters` has
    `eligible` tallies, all other rows lie at the total that follows those.

    Voters are counted a *ring* at a time: all those at one distance. A tally of the ring and one of
    the `nearer` rings give the shares, in whole numbers until the last division.
    """
    nearer, ring, first_votes = tallies[0], tallies[1], tallies[2]
    slots, columns = len(ring), voters.amounts.shape[1]
    for slot in range(slots):
        nearer[slot], ring[slot], first_votes[slot] = 0.0, 0.0, len(found)
    begin = end = 0  # of the ring, in `found`
    last = len(found) if len(voters.eligible) else len(found) - 1
    counted = nearer_weight = ring_size = weight = 0.0
    for i in range(len(poll.ks)):
        k = item(poll.ks, i)
        while counted + ring_size < k and end <= last:
            for place in range(begin, end):
                label = item(voters.labels, item(found, place))
                for slot in range(label, label + columns):
                    nearer[np.uint64(slot)] += weight * item(ring, slot)
                    ring[np.uint64(slot)] = 0.0
            counted += ring_size
            nearer_weight += weight * ring_size
            begin, ring_size = end, 0.0
            weight = _weight(poll.root, item(totals, 0), item(totals, begin))
            if begin == len(found):
                end, ring_size = end + 1, _add_the_rest(voters, found, group, ring)
            while end < len(found) and item(totals, end) == item(totals, begin):
                label, rows = _add_voter(voters, item(found, end), group, ring)
                first_votes[np.uint64(label)] = min(item(first_votes, label), float(begin))
                end, ring_size = end + 1, ring_size + rows

        remaining, sharers = min(k - counted, ring_size), max(ring_size, 1.0)
        whole = (nearer_weight + weight * remaining) * sharers
        shares = poll.shares[i, query]
        for slot in range(slots):
            shares[slot] = (nearer[slot] * sharers + weight * remaining * ring[slot]) / whole
        coin = item(poll.coins, query)
        poll.winners[i, query] = winner(shares, first_votes, voters.sizes, voters.class_keys, coin)
