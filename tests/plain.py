"""Slow, plain versions of the algorithms, written from the equations with no library."""

import math
import struct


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


class Draws:
    """The numbers that the kernel draws for one query."""

    def __init__(self, reading, seed, query, wolves):
        self.reading, self.seed, self.width, self.own = reading, seed, len(query), seed
        self.prey = -(-wolves // 16) * 16
        for value in query:
            self.own = splitmix(self.own, struct.unpack("<Q", struct.pack("<d", value + 0.0))[0])

    def __call__(self, which, hunt, j, wolf, leader, f):
        """r1 (`which` is 0) or r2 (1). The prey is wolf None."""
        reading = self.reading
        level = reading.draw_r2 if which and reading.draw_r2 != "same" else reading.draw
        stream = splitmix(
            self.seed if level in ("repeat", "schedule") else self.own,
            hunt if level in ("hunt", "iteration", "wolf") else 0,
        )
        n = 2 * j + which if level in ("iteration", "schedule") else which
        if level == "wolf":
            stream, slot = splitmix(stream, j), 2 * leader + which
            if wolf is None:
                n = (self.prey // 16 * self.width + f) * 96 + slot
            else:
                n = (wolf // 16 * self.width + f) * 96 + slot * 16 + wolf % 16
        return (splitmix(stream, n) >> 11) / 2**53


def literal_move(x, leaders, coefficients, absolute):
    ys = []
    for leader, (A, C) in zip(leaders, coefficients, strict=True):
        D = C * leader - x  # eqs. 9-11
        ys.append(leader - A * (abs(D) if absolute else D))  # eqs. 4-6
    return (ys[0] + ys[1] + ys[2]) / 3  # eq. 3


def regrouped_move(x, leaders, coefficients, absolute):
    """The same move for one shared A and C, in the order that docs/method.md fixes."""
    (A, C), mean = coefficients[0], (leaders[0] + leaders[1] + leaders[2]) / 3
    if not absolute:
        return A * x + (mean - A * C * mean)
    gaps = [abs(C * leader - x) for leader in leaders]
    return mean - A / 3 * (gaps[0] + gaps[1] + gaps[2])


def hunts(reading, metric, p, rows, query, k, iterations, a_range, seed, move=literal_move):
    """Algorithm 3. Returns the row that votes after each hunt, and the pack after the first."""
    metric = "signed" if metric == "manhattan" and reading.manhattan == "signed" else metric
    draw, present = Draws(reading, seed, query, len(rows)), list(range(len(rows)))
    voters, first_pack = [], None

    def ranked(positions, target):
        entries = [(total(metric, p, positions[w], target), w, positions[w]) for w in present]
        return sorted(
            ((math.inf if t != t else t, w, x) for t, w, x in entries), key=lambda e: e[0]
        )

    def moved(position, wolf, leaders, h, j):
        a = a_range[1] - (a_range[1] - a_range[0]) * j / iterations  # eq. 8
        result = []
        for f, x in enumerate(position):
            coefficients = []
            for leader in range(3):
                A = 2 * a * draw(0, h, j, wolf, leader, f)  # eq. 7
                C = 2 * draw(1, h, j, wolf, leader, f)  # eq. 12
                coefficients.append((A - a if reading.coefficient == "centred" else A, C))
            result.append(
                move(
                    x,
                    [entry[2][f] for entry in leaders],
                    coefficients,
                    reading.difference == "absolute",
                )
            )
        return result

    for h in range(k):
        if h == 0 or reading.reset == "hunt":
            pack, prey = rows, query
        leaders = ranked(pack, prey)[:3]
        for j in range(iterations):
            pack = [moved(position, wolf, leaders, h, j) for wolf, position in enumerate(pack)]
            if reading.prey == "moves":
                prey = moved(prey, None, leaders, h, j)
            remembered = leaders if reading.leaders == "so-far" else []
            leaders = sorted(remembered + ranked(pack, prey), key=lambda entry: entry[0])[:3]
        first_pack = first_pack or pack
        if reading.vote == "own-label":
            voters.append(leaders[0][1])
        else:
            voters.append(ranked(rows, leaders[0][2])[0][1])
            present.remove(voters[-1])
    return voters, first_pack
