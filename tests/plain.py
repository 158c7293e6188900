"""Slow, plain versions of the algorithms, written from the equations."""

import math
import struct

import numpy as np


def totals(metric, rows, point):
    """The distances before their final root, summed column by column. Minkowski's p is 3."""
    gaps = np.subtract(rows, point)
    if metric == "chebyshev":
        return abs(gaps).max(axis=1)
    terms = {
        "euclidean": lambda d: d * d,
        "manhattan": abs,
        "signed": lambda d: d,
        "minkowski": lambda d: abs(d * d * d),
        "hamming": lambda d: d != 0,
    }[metric](gaps)
    return terms.cumsum(axis=1, dtype=float)[:, -1]


def rounded_totals(metric, rows, query):
    """To 36 bits."""
    fractions, exponents = np.frexp(totals(metric, rows, query))
    return np.ldexp(np.floor(fractions * 2**36 + 0.5), exponents)


def neighbours(metric, rows, query, k, ties=False):
    """By their rounded totals, and then in row order."""
    rounded = rounded_totals(metric, rows, query)
    order = np.argsort(rounded, kind="stable")
    return order[: (rounded <= rounded[order[k - 1]]).sum() if ties else k].tolist()


def parts(metric, rows, query, ks, weights):
    """Each row's part (ks, rows) of the vote, for rows whose totals are whole numbers."""
    root = {"euclidean": 2, "minkowski": 3}.get(metric, 1)
    distances, result = totals(metric, rows, query) ** (1 / root), []
    for k in np.minimum(ks, len(rows)):
        kth = np.sort(distances)[k - 1]
        nearer, tied = distances < kth, distances == kth
        votes = nearer + tied * (k - nearer.sum()) / tied.sum()
        if weights == "distance":
            votes = votes / distances if distances.min() > 0 else votes * (distances == 0)
        result.append(votes / votes.sum())
    return np.array(result)


def majority(labels):
    """Equal votes go to the class that voted first."""
    return max(labels, key=labels.count)


def splitmix(stream, n):
    z = (stream + 0x9E3779B97F4A7C15 * (n + 1)) % 2**64
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9 % 2**64
    z = (z ^ (z >> 27)) * 0x94D049BB133111EB % 2**64
    return z ^ (z >> 31)


def draws(reading, seed, query, wolves):
    """The numbers that the kernel draws for one query, as `Algorithm3` takes them."""
    own = seed
    for value in query:
        own = splitmix(own, struct.unpack("<Q", struct.pack("<d", value + 0.0))[0])

    def uniform(stream, n):
        return (splitmix(stream, n) >> 11) / 2**53

    def shared(level, which, h, j):
        stream = seed if level in ("repeat", "schedule") else own
        stream = splitmix(stream, h if level in ("hunt", "iteration") else 0)
        return uniform(stream, 2 * j + which if level in ("iteration", "schedule") else which)

    def draw(h, j):
        if reading.draw == "wolf":
            stream, shape = splitmix(splitmix(own, h), j), (len(query), wolves + 1, 3, 2)
            return np.reshape([uniform(stream, n) for n in range(math.prod(shape))], shape).T
        r2_level = reading.draw if reading.draw_r2 == "same" else reading.draw_r2
        return shared(reading.draw, 0, h, j), shared(r2_level, 1, h, j)

    return draw
