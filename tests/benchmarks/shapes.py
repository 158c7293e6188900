"""Neighbour search on shapes of many kinds, against the best of faiss, scikit-learn and SciPy.

knnlab's time runs from float64 rows to votes. A peer's covers building its index and searching,
and faiss gets its float32 rows for free. SURVEY_SEED draws the survey's shapes.
"""

import os
import time
from pathlib import Path

import faiss
import numpy as np
import pandas as pd
from harness import CORES, KNNLAB, best_of, command, heading, on_threads, race, row
from scipy.spatial import KDTree
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits

from knnlab.core.metrics import Metric
from knnlab.core.target import Target
from knnlab.knn.classic import Knn
from knnlab.knn.weighted import weighted_votes

EUCLIDEAN = Metric("euclidean")
SURVEY_SHAPES = 36
MOST_VALUES, MOST_STEPS = 2.5e7, 4e10  # keep one shape to a few seconds


def full_rank(rng, count, width):
    return rng.normal(size=(count, width))


def low_rank(rng, count, width, rank=None, noise=None):
    """Points of a random subspace. `noise` is relative to their spread."""
    rank = rank or min(width, log_uniform(rng, 2, 30))
    points = rng.normal(size=(count, rank)) @ rng.normal(size=(rank, width)) / rank**0.5
    return points + rng.normal(0, noise or rng.uniform(0.01, 0.3), points.shape)


def few_levels(rng, count, width):
    levels = rng.integers(3, 11)
    return rng.integers(levels, size=(count, width)) / (levels - 1)


def zeros_and_ones(rng, count, width, share=None):
    return (rng.random((count, width)) < (share or rng.uniform(0.05, 0.5))).astype(float)


def log_uniform(rng, low, high):
    return round(np.exp(rng.uniform(np.log(low), np.log(high))))


def timed(work):
    """The best of several calls, or of two if they are long."""
    time.sleep(0.2)  # for the threads of the library before to stop spinning
    seconds, result = best_of(2, work)
    if seconds < 0.05:
        seconds = min(seconds, best_of(10, work)[0])
    return seconds, result


def best_peer(rows, queries, k):
    """The quickest peer's name and time. One that is far behind on a few queries is not run."""
    rows32, queries32 = rows.astype(np.float32), queries.astype(np.float32)
    times = {"faiss": timed(lambda: faiss.knn(queries32, rows32, k))[0]}
    peers = {
        "scikit-learn": lambda part: (
            NearestNeighbors(n_neighbors=k, algorithm="brute").fit(rows).kneighbors(part)
        )
    }
    if rows.shape[1] <= 100:
        peers["SciPy"] = lambda part: KDTree(rows).query(part, k, workers=CORES)
    for name, search in peers.items():
        fixed, _ = best_of(1, lambda search=search: search(queries[:1]))
        tenth, _ = best_of(1, lambda search=search: search(queries[::10]))
        if fixed + 10 * (tenth - fixed) < 3 * min(times.values()) + 0.1:
            times[name] = timed(lambda search=search: search(queries))[0]
    return min(times.items(), key=lambda entry: entry[1])


def compare(work, data, queries, k):
    """Prints the race, and returns how many times faster knnlab is."""
    rows, queries = data[queries:], data[:queries]
    target = Target(np.random.default_rng(0).integers(3, size=len(rows)), 3)

    def ours(_):
        return timed(lambda: Knn(EUCLIDEAN, rows, target).predict(queries, [k]))

    ((seconds, votes),) = on_threads(ours, [None])
    for query, shares in zip(queries[:3], votes.shares[0], strict=False):
        distances = np.linalg.norm(rows - query, axis=1)
        kth = np.sort(distances)[k - 1]
        tied = np.isclose(distances, kth, rtol=1e-11, atol=0)
        nearer = (distances < kth) & ~tied
        parts = nearer + tied * (k - nearer.sum()) / tied.sum()
        assert np.allclose(shares, np.bincount(target.values, parts, 3) / k)
    peer, theirs = best_peer(rows, queries, k)
    shape = f"{len(queries):,} queries in {len(rows):,} x {rows.shape[1]:,}"
    race(f"{shape}, {work}, k = {k}", peer, theirs, seconds)
    return theirs / seconds


def named_shapes():
    rng = np.random.default_rng(0)
    compare("rank 20 plus noise", low_rank(rng, 33_000, 784, 20, 0.2), 3000, 15)
    compare("rank 20 plus noise", low_rank(rng, 105_000, 128, 20, 0.2), 5000, 15)
    compare("near a 3-dimensional plane", low_rank(rng, 220_000, 16, 3, 0.01), 20_000, 15)
    compare("full rank", full_rank(rng, 35_000, 24), 5000, 200)
    compare("sparse 0/1", zeros_and_ones(rng, 35_000, 100, 0.05), 5000, 15)
    compare("full rank", full_rank(rng, 250, 20_000), 50, 5)
    compare("20 distinct rows", rng.random((20, 6))[rng.integers(20, size=202_000)], 2000, 15)


def wide_fitness():
    """Leave-one-out on a table with the shape and the three levels of the leukemia benchmark."""
    rng = np.random.default_rng(0)
    rows, labels = rng.integers(3, size=(57, 7070)) / 2, rng.integers(2, size=57)
    subsets = rng.random((200, 7070)) < 1 / 3
    votes = weighted_votes(EUCLIDEAN, rows, Target(labels, 2), "uniform", 5)

    def by_numpy(subset):
        kept = rows[:, subset]
        totals = np.einsum("ij,ij->i", kept, kept) - 2 * (kept @ kept.T)
        np.fill_diagonal(totals, np.inf)
        return labels[totals.argpartition(5)[:, :5]].sum(axis=1) > 2

    with threadpool_limits(1):
        theirs, expected = timed(lambda: [by_numpy(subset) for subset in subsets])
        ours, found = timed(lambda: [votes(subset[None]).predictions[0] for subset in subsets])
    assert np.equal(found, expected).mean() > 0.95  # NumPy does not share ties
    work = "200 fitness evaluations on 57 x 7,070, a third kept, one core"
    race(work, "NumPy's matrix product", theirs, ours)


def text_column():
    rng = np.random.default_rng(0)
    heading("`sweep-k` on 30,000 rows of 5 numbers and a text column", "Cost")
    for values in 10, 11_000:
        table = pd.DataFrame(rng.normal(size=(30_000, 5)).round(4)).add_prefix("x")
        table["town"] = [f"town {number:x}z" for number in rng.integers(values, size=30_000)]
        table["class"] = rng.choice(["yes", "no"], 30_000)
        table.to_csv(Path("towns.csv"), index=False)
        row(
            f"{values:,} values", command(KNNLAB, "sweep-k", "towns.csv", "--keep", "town", count=2)
        )


def survey(seed):
    rng, ratios = np.random.default_rng(seed), []
    heading(f"Survey, seed {seed}", "Best peer", "Peer's time", "knnlab", "Ratio")
    while len(ratios) < SURVEY_SHAPES:
        count, width = log_uniform(rng, 100, 300_000), log_uniform(rng, 2, 20_000)
        if count * width > MOST_VALUES:
            continue
        queries = min(count // 4, 10_000, int(MOST_STEPS / count / (width + 30)))
        k = log_uniform(rng, 1, min(200, count // 2))
        kind = [full_rank, low_rank, few_levels, zeros_and_ones][len(ratios) % 4]
        data = kind(rng, count + queries, width)
        ratios.append(compare(kind.__name__.replace("_", " "), data, queries, k))
    row("Geometric mean", "", "", "", f"{np.exp(np.log(ratios).mean()):.1f}x")
    row("Range", "", "", "", f"{min(ratios):.2f}x to {max(ratios):.1f}x")


def main():
    faiss.omp_set_num_threads(CORES)
    heading("Work", "Best peer", "Peer's time", "knnlab", "Ratio")
    named_shapes()
    wide_fitness()
    text_column()
    survey(int(os.environ.get("SURVEY_SEED", "0")))
