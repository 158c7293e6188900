"""Queries that become identical once columns are dropped, and so need only one answer.

On data with few values to a column they are most of the queries. They are told by a 64-bit hash.
"""

from typing import NamedTuple

import numpy as np

from knnlab._fast.jit import inline
from knnlab._fast.lanes import item
from knnlab._fast.votes import VoteRequest
from knnlab.core.hashing import branch, cell_hashes


class QueryCopies(NamedTuple):
    cell_hashes: np.ndarray  # (columns, queries); no columns where copies are not looked for
    left_out: np.ndarray  # a hash of the rows that may not vote on each query
    keys: np.ndarray  # a hash of each query's kept columns
    table: np.ndarray  # of queries by hash; -1 where free
    firsts: np.ndarray  # each query's first copy, which may be itself
    distinct: np.ndarray  # the queries that are their own first copy


def _has_few_values(queries: np.ndarray) -> bool:
    sample = np.sort(queries, axis=0)
    return (sample[1:] == sample[:-1]).sum() >= 0.75 * sample.size


def new_query_copies(queries: np.ndarray, left_out: np.ndarray, possible: bool) -> QueryCopies:
    count, width = queries.shape
    few_values = possible and width <= 128 and _has_few_values(queries)
    return QueryCopies(
        cell_hashes(queries).T.copy() if few_values else np.empty((0, count), np.uint64),
        branch(left_out.astype(np.float64).view(np.uint64), np.full(1, width)),
        np.empty(count, np.uint64),
        np.empty(2 << count.bit_length(), np.intp),
        np.empty(count, np.intp),
        np.empty(count, np.intp),
    )


@inline
def pick_firsts(copies: QueryCopies, columns: np.ndarray) -> int:
    """List the first of each set of queries that are alike in these `columns`, and count them."""
    cells, left_out, keys, table, firsts, distinct = copies
    for query in range(len(keys)):
        keys[query] = 0
    for i in range(len(columns)):
        start = item(columns, i) * len(keys)
        for query in range(len(keys)):
            keys[query] += item(cells, start + query)
    for slot in range(len(table)):
        table[slot] = -1

    count = 0
    for query in range(len(keys)):
        key = item(keys, query) + item(left_out, query)
        slot = int(key >> np.uint64(32)) & (len(table) - 1)
        first = item(table, slot)
        while first >= 0 and item(keys, first) + item(left_out, first) != key:
            slot = (slot + 1) & (len(table) - 1)
            first = item(table, slot)
        if first < 0:
            first = table[slot] = distinct[count] = query
            count += 1
        firsts[query] = first
    return count


@inline
def copy_answers(copies: QueryCopies, request: VoteRequest) -> None:
    for query in range(len(copies.firsts)):
        first = item(copies.firsts, query)
        request.winners[0, query] = request.winners[0, first]
        for slot in range(request.shares.shape[2]):
            request.shares[0, query, slot] = request.shares[0, first, slot]
            request.first_ranks[query, slot] = request.first_ranks[first, slot]
