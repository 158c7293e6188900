"""The peer for the hybrid: NumPy that advances many hunts in one array, in place and in cache.

It takes knnlab's draws and order of operations, so the two must give the very same votes.
"""

import numpy as np

from knnlab.core.hashing import branch

BATCH_CELLS = 250_000  # the fastest of 15,000 to 1,000,000 on the machine in docs/performance.md


def _totals(metric, pack, target, absent, scratch):
    gaps = np.subtract(pack, target[:, :, None], out=scratch)
    if metric == "euclidean":
        totals = np.einsum("fhw,fhw->hw", gaps, gaps)
    else:
        totals = (gaps if metric == "signed" else np.abs(gaps, out=gaps)).sum(axis=0)
    return totals if absent is None else np.add(totals, absent, out=totals)


def _best_three(totals, pack):
    hunts, wolves, scores = np.arange(len(totals)), [], []
    for _ in range(3):
        wolves.append(totals.argmin(axis=1))
        scores.append(totals[hunts, wolves[-1]])
        totals[hunts, wolves[-1]] = np.inf
    return wolves[0], np.array(scores), pack[:, hunts, np.array(wolves)]


def _hunt(reading, metric, pack, prey, absent, streams, iterations):
    """A hunt for each stream. `pack` is (features, hunts, wolves) and `prey` (features, hunts)."""
    r = (branch(streams, np.arange(2 * iterations)[:, None]) >> np.uint64(11)) * 2.0**-53
    scratch, spare, hunts = np.empty_like(pack), np.empty_like(pack), np.arange(len(streams))
    alpha, scores, leaders = _best_three(_totals(metric, pack, prey, absent, scratch), pack)
    for j in range(iterations):
        a = 2.0 - 2.0 * j / iterations
        A, C = 2.0 * a * r[2 * j] - a * (reading.coefficient == "centred"), 2.0 * r[2 * j + 1]
        mean = (leaders[:, 0] + leaders[:, 1] + leaders[:, 2]) / 3.0
        if reading.difference == "signed":
            shift = mean - A * C * mean
            pack *= A[:, None]
            pack += shift[:, :, None]
            prey = A * prey + shift if reading.prey == "moves" else prey
        else:
            aims = (C * leaders)[..., None]
            np.abs(np.subtract(aims[:, 0], pack, out=spare), out=spare)
            for rank in 1, 2:
                spare += np.abs(np.subtract(aims[:, rank], pack, out=scratch), out=scratch)
            spare *= (A / 3.0)[:, None]
            np.subtract(mean[:, :, None], spare, out=pack)
        alpha, now, places = _best_three(_totals(metric, pack, prey, absent, scratch), pack)
        if reading.leaders == "so-far":
            both = np.concatenate([scores, now])
            order = both.argsort(axis=0, kind="stable")[:3]
            now, places = (
                both[order, hunts],
                np.concatenate([leaders, places], axis=1)[:, order, hunts],
            )
        scores, leaders = now, places
    return alpha, leaders[:, 0]


def voters(reading, metric, rows, queries, k, iterations, seed):
    """The row (queries, k) that votes after each hunt, for one of the three named readings."""
    metric = "signed" if metric == "manhattan" and reading.manhattan == "signed" else metric
    streams = np.full(len(queries), seed, np.uint64)
    for column in (queries + 0.0).view(np.uint64).T:
        streams = branch(streams, column)
    streams = branch(streams[:, None], np.arange(k))
    if reading.reset == "hunt" and reading.vote == "own-label":  # independent, so all go at once
        queries, streams = np.repeat(queries, k, axis=0), streams.reshape(-1, 1)
    found, size = np.empty(streams.shape, int), max(1, BATCH_CELLS // rows.size)
    for start in range(0, len(queries), size):
        part = slice(start, start + size)
        prey = queries[part].T.copy()
        home = np.repeat(rows.T[:, None], prey.shape[1], axis=1)
        absent = np.zeros(home.shape[1:]) if reading.vote == "nearest-row" else None
        for h in range(streams.shape[1]):
            if h == 0 or reading.reset == "hunt":
                pack = home.copy()
            voter, place = _hunt(reading, metric, pack, prey, absent, streams[part, h], iterations)
            if absent is not None:
                voter = _totals(metric, home, place, absent, pack).argmin(axis=1)
                absent[np.arange(len(voter)), voter] = np.inf
            found[part, h] = voter
    return found.reshape(-1, k)
