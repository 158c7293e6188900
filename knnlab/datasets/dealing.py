"""Dealing rows out to be tested. That depends on the labels' pattern and a seed alone."""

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


def test_count(labels: np.ndarray, share: float, stratify: bool) -> int:
    """The share of the rows, rounded up; less if a class would lose its last training row."""
    wanted = math.ceil(round(len(labels) * share, 9))
    return min(
        wanted, len(labels) - (int(np.count_nonzero(np.bincount(labels))) if stratify else 0)
    )


def hold_out(labels: np.ndarray, share: float, stratify: bool, seed: int) -> np.ndarray:
    """A mask of the test rows. Stratified, each class gets its share to within one row."""
    wanted = test_count(labels, share, stratify)
    tested = np.zeros(len(labels), bool)
    if not stratify:
        tested[_shuffled(len(labels), seed)[:wanted]] = True
        return tested
    sizes = np.bincount(labels)
    due = sizes * wanted / len(labels)
    room = np.maximum(sizes - 1, 0)
    quotas = np.minimum(due.astype(np.intp), room)
    luck = _shuffled(len(sizes), seed + 1)
    while (spare := wanted - quotas.sum()) > 0:  # largest remainders first, equal ones by luck
        order = np.lexsort((luck, quotas - due))
        quotas[order[quotas[order] < room[order]][:spare]] += 1
    place_in_class = np.arange(len(labels)) - np.repeat(sizes.cumsum() - sizes, sizes)
    tested[_by_class(labels, seed)] = place_in_class < np.repeat(quotas, sizes)
    return tested


def fold_numbers(labels: np.ndarray, folds: int, stratify: bool, seed: int) -> np.ndarray:
    """Each row's fold, from 0. Rows are dealt in turn, class by class if stratified."""
    order = _by_class(labels, seed) if stratify else _shuffled(len(labels), seed)
    numbers = np.empty(len(labels), np.intp)
    numbers[order] = np.arange(len(labels)) % folds
    return numbers
