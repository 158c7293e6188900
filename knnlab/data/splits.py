"""Which rows are tested. That depends on the labels, the groups and a seed alone."""

import json
import math

import numpy as np


def _shuffled(count: int, seed: int) -> np.ndarray:
    # NumPy promises that a bit generator's raw stream never changes; `permutation` may.
    keys = np.random.PCG64(seed).random_raw(count) >> np.uint64(32) << np.uint64(32)
    return (np.sort(keys | np.arange(count, dtype=np.uint64)) & np.uint64(2**32 - 1)).astype(
        np.intp
    )


def _by_class(labels: np.ndarray, seed: int) -> np.ndarray:
    order = _shuffled(len(labels), seed)
    return order[np.argsort(labels[order].astype(np.min_scalar_type(labels.max())), kind="stable")]


def _strata(labels: np.ndarray, stratify: bool) -> np.ndarray:
    """The labels, if they are classes whose shares are to be kept; else one class for all."""
    if stratify and labels.dtype.kind != "f":
        return labels
    return np.zeros(len(labels), np.intp)


class _Groups:
    """Groups of rows, to be kept whole. Each counts toward the class that it has most of, as a
    share of that class's rows, so that the groups with a rare class are spread evenly."""

    def __init__(self, strata: np.ndarray, groups: np.ndarray) -> None:
        _, self.of_row, self.sizes = np.unique(groups, return_inverse=True, return_counts=True)
        totals = np.bincount(strata)
        pairs, counts = np.unique(self.of_row * len(totals) + strata, return_counts=True)
        group, stratum = np.divmod(pairs, len(totals))
        order = np.lexsort((-counts / totals[stratum], group))
        self.strata = stratum[order][np.unique(group, return_index=True)[1]]


def _uniform(count: int, seed: int) -> np.ndarray:
    """Numbers in [0, 1)."""
    return (np.random.PCG64(seed).random_raw(count) >> np.uint64(11)) * 2.0**-53


def _hold_out_groups(groups: _Groups, share: float, seed: int) -> np.ndarray:
    order = _by_class(groups.strata, seed)
    sizes, strata = groups.sizes[order], groups.strata[order]
    totals = np.bincount(strata, sizes)
    ahead = (
        sizes.cumsum() - sizes - (totals.cumsum() - totals)[strata]
    )  # Rows before it in its class.
    may_go = ahead + sizes < totals[strata]  # A class keeps its last group for training.
    # The group that straddles a class's quota goes by luck, so that the share is right on average.
    luck = _uniform(len(totals), seed + 1)
    tested = may_go & (ahead + sizes * luck[strata] < share * totals[strata])
    if may_go.any() and not tested.any():
        candidates = np.flatnonzero(may_go)
        tested[candidates[_shuffled(len(candidates), seed + 2)[0]]] = True
    return np.isin(groups.of_row, order[tested])


def _group_folds(groups: _Groups, folds: int, seed: int) -> np.ndarray:
    """Groups are assigned roughly by size, so that folds are even and yet each repeat differs."""
    roughly = groups.sizes * (0.5 + _uniform(len(groups.sizes), seed))
    return _in_turn(np.lexsort((roughly, groups.strata)), folds)[groups.of_row]


def _in_turn(order: np.ndarray, folds: int) -> np.ndarray:
    numbers = np.empty(len(order), np.intp)
    numbers[order] = np.arange(len(order)) % folds
    return numbers


def _hold_out_by_class(labels: np.ndarray, wanted: int, seed: int) -> np.ndarray:
    sizes = np.bincount(labels)
    room = np.maximum(sizes - 1, 0)  # A class keeps its last row for training.
    wanted = min(wanted, room.sum())
    due = sizes * wanted / len(labels)
    quotas = np.minimum(due.astype(np.intp), room)
    while (spare := wanted - quotas.sum()) > 0:  # The largest remainders come first.
        order = np.lexsort((_shuffled(len(sizes), seed + 1), quotas - due))
        quotas[order[quotas[order] < room[order]][:spare]] += 1
    place_in_class = np.arange(len(labels)) - np.repeat(sizes.cumsum() - sizes, sizes)
    tested = np.zeros(len(labels), bool)
    tested[_by_class(labels, seed)] = place_in_class < np.repeat(quotas, sizes)
    return tested


def hold_out(
    labels: np.ndarray, share: float, stratify: bool, seed: int, groups: np.ndarray | None = None
) -> np.ndarray:
    """A mask of the test rows: `share` of the rows, rounded up.

    Stratified, each class gets its share to within one row, or to within one of its `groups`.
    """
    strata = _strata(labels, stratify)
    if groups is not None:
        return _hold_out_groups(_Groups(strata, groups), share, seed)
    return _hold_out_by_class(strata, math.ceil(round(len(labels) * share, 9)), seed)


def fold_numbers(
    labels: np.ndarray, folds: int, stratify: bool, seed: int, groups: np.ndarray | None = None
) -> np.ndarray:
    """Each row's fold, from 0. Rows or `groups` take turns, class by class if stratified."""
    strata = _strata(labels, stratify)
    if groups is not None:
        return _group_folds(_Groups(strata, groups), folds, seed)
    return _in_turn(_by_class(strata, seed), folds)


def merge_groups(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Groups that keep together any two rows that share a group in `first` or in `second`."""
    from scipy.sparse import coo_array, csgraph

    offset = first.max() + 1
    size = offset + second.max() + 1
    links = coo_array((np.ones(len(first)), (first, offset + second)), shape=(size, size))
    return csgraph.connected_components(links, directed=False)[1][first].astype(np.intp)


def derive_seed(*content: object) -> int:
    """A seed from what a draw is for, and never from its place in the study."""
    entropy = int.from_bytes(json.dumps(content).encode())
    return int(np.random.SeedSequence(entropy).generate_state(1, np.uint64)[0]) >> 1
