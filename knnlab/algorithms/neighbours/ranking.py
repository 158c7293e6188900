"""Exact nearest neighbours, by kd-tree or brute force. Both give the same rows in the same order.

Rows and queries are embedded first (see `distances.embed`). Results are indices and totals, both
(queries, k), nearest first. Equal totals: the earlier row comes first.
"""

from collections.abc import Callable

import numpy as np

from knnlab.algorithms.neighbours import brute
from knnlab.algorithms.neighbours.distances import embed, totals_to
from knnlab.algorithms.neighbours.metrics import ABSOLUTES, LARGEST, POWERS, SQUARES, Metric
from knnlab.algorithms.parallel import blocks, each

Ranking = tuple[np.ndarray, np.ndarray]


def tree_wins(metric: Metric, rows: int, width: int, queries: int) -> bool:
    """Measured on Gaussian data: each feature multiplies the rows that a tree needs to win."""
    growth = 2.1 if metric.formula in (SQUARES, LARGEST) else 2.5
    enough = max(10_000, 1250 * growth ** min(width, 40))
    return metric.name != "hamming" and queries >= 500 and rows >= enough


def nearest(metric: Metric, rows: np.ndarray, queries: np.ndarray, k: int) -> Ranking:
    use_tree = tree_wins(metric, len(rows), rows.shape[1], len(queries))
    return (by_tree if use_tree else brute.by_brute_force)(metric, rows, queries, k)


def nearest_others(
    metric: Metric, rows: np.ndarray, k: int, groups: np.ndarray | None = None
) -> Ranking:
    """Each row's nearest rows outside its own group. Without `groups`, only itself is left out."""
    count, width = rows.shape
    if groups is not None or not tree_wins(metric, count, width, count):
        return brute.by_brute_force(
            metric, rows, rows, k, np.arange(count) if groups is None else groups
        )
    found, totals = by_tree(metric, rows, rows, k + 1)
    others = np.argsort(found == np.arange(count)[:, None], axis=1, kind="stable")[:, :k]
    return np.take_along_axis(found, others, 1), np.take_along_axis(totals, others, 1)


def weighted(rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The columns whose weight is not 0, each times its weight."""
    kept = np.flatnonzero(weights)
    return rows.take(kept, axis=1) * weights[kept]


def weighted_search(
    metric: Metric, rows: np.ndarray, queries: np.ndarray | None, k: int, groups: np.ndarray | None
) -> Callable[[np.ndarray], Ranking]:
    """A function from weightings (count, columns) to rankings (count, queries, k).

    Rows are not yet embedded. With no `queries`, it ranks as `nearest_others` does.
    """
    asked = rows if queries is None else queries
    if metric.name != "cosine" and not tree_wins(metric, len(rows), 2, len(asked)):
        own = np.arange(len(rows)) if groups is None else groups
        return brute.BruteForce(
            metric, embed(metric, rows), embed(metric, asked), k, own if queries is None else None
        )

    def one(weights: np.ndarray) -> Ranking:
        known = embed(metric, weighted(rows, weights))
        if queries is None:
            return nearest_others(metric, known, k, groups)
        return nearest(metric, known, embed(metric, weighted(queries, weights)), k)

    def one_by_one(weightings: np.ndarray) -> Ranking:
        found, totals = zip(*map(one, weightings), strict=True)
        return np.array(found), np.array(totals)

    return one_by_one


def by_tree(metric: Metric, rows: np.ndarray, queries: np.ndarray, k: int) -> Ranking:
    """The tree proposes rows, and our own totals rank them.

    A query is settled once the last row proposed is clearly farther than its k-th. Queries with
    a tie across that edge ask for more rows, and at last go to brute force.
    """
    from scipy.spatial import KDTree

    p = {SQUARES: 2, ABSOLUTES: 1, LARGEST: np.inf, POWERS: metric.p}[metric.formula]
    tree = KDTree(rows, leafsize=24, balanced_tree=False, compact_nodes=False)
    found, totals = np.empty((len(queries), k), np.intp), np.empty((len(queries), k))

    def settle(waiting: np.ndarray) -> np.ndarray:
        for wanted in k + 1, 4 * k + 32:
            if wanted > len(rows) or not len(waiting):
                break
            part = queries[waiting]
            distances, proposed = tree.query(part, wanted, p=p)
            exact = totals_to(metric, rows, part, proposed)
            mixed = np.flatnonzero((exact[:, 1:] <= exact[:, :-1]).any(axis=1))
            order = np.lexsort((proposed[mixed], exact[mixed]))
            proposed[mixed] = np.take_along_axis(proposed[mixed], order, 1)
            exact[mixed] = np.take_along_axis(exact[mixed], order, 1)
            found[waiting], totals[waiting] = proposed[:, :k], exact[:, :k]
            waiting = waiting[distances[:, -1] <= distances[:, k - 1] * (1 + 1e-9) + 1e-30]
        return waiting

    # Queries that lie close together visit the same leaves, so the cache serves them.
    nearby = KDTree(queries, balanced_tree=False, compact_nodes=False).indices
    parts = blocks(len(queries), 250 * k * 2 ** min(rows.shape[1], 16))
    tied = np.concatenate(each(settle, [nearby[part] for part in parts]))
    if len(tied):
        # Tie-heavy data repeats its rows, so search for each distinct query once.
        distinct, inverse = np.unique(queries[tied], axis=0, return_inverse=True)
        found[tied], totals[tied] = (
            x[inverse] for x in brute.by_brute_force(metric, rows, distinct, k)
        )
    return found, totals
