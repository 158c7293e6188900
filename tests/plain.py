"""Slow, plain versions of the algorithms, written from the equations."""

import math
import struct

import numpy as np


def total(metric, p, x, y):
    gaps = [a - b for a, b in zip(x, y, strict=True)]
    if metric == "chebyshev":
        return max(map(abs, gaps))
    term = {
        "euclidean": lambda d: d * d,
        "manhattan": abs,
        "signed": lambda d: d,
        "minkowski": lambda d: math.prod([abs(d)] * int(p)) if p == int(p) else abs(d) ** p,
        "hamming": lambda d: float(d != 0),
    }[metric]
    result = 0.0
    for gap in gaps:
        result += term(gap)
    return result


def neighbours(metric, p, rows, query, k, allowed=None):
    places = range(len(rows)) if allowed is None else allowed
    return sorted(places, key=lambda i: (total(metric, p, rows[i], query), i))[:k]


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
