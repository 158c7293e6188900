import math
import struct
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from helpers import blobs, read
from hypothesis import given
from hypothesis import strategies as st

import knnlab
from knnlab.core.metrics import Metric
from knnlab.gwo_knn.algorithm3 import Algorithm3
from knnlab.gwo_knn.hunt import Hunts
from knnlab.gwo_knn.reading import READINGS, SWITCHES, Reading
from knnlab.knn.distances import term

ROWS = blobs(40, 3)[0]
TRAIN, QUERIES = ROWS[3:], ROWS[:3]
PAPER = {"dataset": "iris", "stratify": False, "scale": "none"}


class Regrouped(Algorithm3):
    """The same move for one shared A and C, in the order that docs/method.md fixes."""

    def move(self, X, leaders, A, C):
        mean = (leaders[0] + leaders[1] + leaders[2]) / 3
        if self.reading.difference == "signed":
            return A * X + (mean - A * C * mean)
        gaps = abs(C * leaders - X)
        return mean - A / 3 * (gaps[0] + gaps[1] + gaps[2])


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


def reduced(metric, wolves, point):
    """The distances before their final root, summed column by column as a hunt does."""
    gaps = wolves - point
    terms = gaps if metric == "signed" else term(Metric(metric), gaps)
    return terms.max(axis=1) if metric == "chebyshev" else terms.cumsum(axis=1)[:, -1]


def readable(form, reading, metric, wolves, query, iterations, a_range, seed):
    if metric == "manhattan" and reading.manhattan == "signed":
        metric = "signed"

    distance = partial(reduced, metric)
    return form(reading, iterations, distance, draws(reading, seed, query, wolves), *a_range)


def agree(form, reading, metric, k, iterations, a_range=(0, 2), seed=7, rows=TRAIN, count=3):
    hunts = Hunts(rows, Metric(metric), reading, iterations, a_range, seed)
    wolves = hunts.wolves(len(rows))
    for query, voters in zip(QUERIES, hunts.voters(QUERIES[:count], k), strict=False):
        slow = readable(form, reading, metric, len(rows), query, iterations, a_range, seed)
        with np.errstate(all="ignore"):
            assert np.array_equal(
                rows[voters], rows[wolves][list(slow.voters(rows[wolves], query, k))]
            )
    return hunts


def test_the_draws_are_splitmix64():
    # The generator's first outputs from state 0, as its reference implementation gives them.
    assert [splitmix(0, n) for n in range(2)] == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4]


@pytest.mark.parametrize("name", READINGS)
@pytest.mark.parametrize(
    ("switch", "value"), [(s, v) for s, values in SWITCHES.items() for v in values]
)
def test_every_switch_agrees_with_the_equations(name, switch, value):
    reading = replace(READINGS[name], **{switch: value})
    metric = "manhattan" if switch == "manhattan" else "euclidean"
    hunts = agree(Algorithm3, reading, metric, 2, 3, (0.5, 2))
    slow = readable(Algorithm3, reading, metric, len(TRAIN), QUERIES[0], 3, (0.5, 2), 7)
    *_, (X, _) = slow.hunt(
        np.vstack([TRAIN[hunts.wolves(1)], QUERIES[0]]), list(range(len(TRAIN))), 0
    )
    pack = X[:-1]
    assert hunts.widths(QUERIES[0])[-1] == pytest.approx(
        (np.ptp(pack, axis=0) / np.abs(pack).max(axis=0)).max(), rel=1e-6
    )


@pytest.mark.parametrize("metric", ["chebyshev", "minkowski", "hamming"])
def test_other_metrics_agree_with_the_equations(metric):
    agree(Algorithm3, Reading(), metric, 4, 5)


shared = st.builds(
    Reading,
    **{s: st.sampled_from([v for v in values if v != "wolf"]) for s, values in SWITCHES.items()},
)


@given(shared, st.sampled_from([(2, 70), (17, 9), (18, 40)]), st.integers(0, 2**62))
def test_any_mix_of_switches_agrees_to_the_bit_through_collapse(reading, size, seed):
    """The plain version takes none of the kernel's short cuts."""
    agree(Regrouped, reading, "euclidean", *size, seed=seed, rows=TRAIN[:20], count=1)


@pytest.mark.parametrize("seed", range(3))
def test_a_collapsed_pack_keeps_enough_wolves_for_those_that_leave(seed):
    reading = replace(READINGS["gwo-knn-printed"], vote="nearest-row")
    agree(Regrouped, reading, "euclidean", 30, 24, (0, 0.6), seed, TRAIN[:32])


@given(shared, st.integers(0, 2**62))
def test_leaving_out_most_copies_of_a_row_changes_no_vote(reading, seed):
    agree(Regrouped, reading, "euclidean", 3, 4, seed=seed, rows=np.repeat(TRAIN[:3], 9, axis=0))


@pytest.mark.parametrize("name", READINGS)
def test_a_pack_that_overflows_still_votes_as_the_equations_do(name):
    agree(Regrouped, READINGS[name], "euclidean", 1, 200, (99, 100))


def test_regrouping_the_equations_does_not_move_the_collapse():
    """How often a hunt still finds the nearest row at 75 iterations, where about half collapse."""
    rng, rows, count = np.random.default_rng(0), read("iris").rows, 1500
    queries = rows[rng.integers(150, size=count)] + rng.normal(0, 0.1, (count, 4))
    nearest = ((rows - queries[:, None]) ** 2).sum(axis=2).argmin(axis=1)
    pack = np.concatenate([np.broadcast_to(rows, (count, 150, 4)), queries[:, None]], axis=1)
    reading = READINGS["gwo-knn-reconstructed"]
    move = Algorithm3(reading, 75, None, None).move
    for j in range(76):
        order = ((pack[:, :-1] - pack[:, -1:]) ** 2).sum(axis=2).argsort(axis=1, kind="stable")
        leaders = [pack[np.arange(count), order[:, rank], None] for rank in range(3)]
        r1, r2 = rng.random((2, count, 1, 1))
        pack = move(pack, np.array(leaders), 2 * (2 - 2 * j / 75) * r1, 2 * r2)
    hunts = Hunts(rows, Metric("euclidean"), reading, 75, (0, 2), 1)
    literal = (order[:, 0] == nearest).mean()
    ours = (hunts.voters(queries, 1)[:, 0] == nearest).mean()
    assert 0.2 < literal < 0.8
    assert ours == pytest.approx(literal, abs=0.06)


@pytest.mark.parametrize("name", READINGS)
def test_hunts_depend_on_neither_later_hunts_nor_other_queries(name):
    hunts = Hunts(TRAIN, Metric("euclidean"), READINGS[name], 60, (0, 2), 3)
    assert np.array_equal(
        hunts.voters(QUERIES, 20)[::-1, :4], hunts.voters(QUERIES[::-1].copy(), 4)
    )


@pytest.mark.parametrize("seed", [1, 20270102])
def test_the_readings_behave_as_documented(seed):
    engines = ["classic-knn", *READINGS]
    runs = knnlab.run(
        {
            **PAPER,
            "engines": engines,
            "iterations": [100, 25, 50, 1000],
            "repeats": 20,
            "k": [1, 2, 5],
            "seed": seed,
        }
    )
    cells = (
        runs.fillna({"iterations": 0})
        .groupby(["engine", "metric", "iterations", "k"])["accuracy"]
        .mean()
    )
    assert min(cells["classic-knn"].min(), cells["gwo-knn"].min()) >= 90
    assert abs(cells["classic-knn"].mean() - cells["gwo-knn"].mean()) < 1.5
    fitted = cells["gwo-knn-reconstructed"]
    assert fitted["euclidean", 25].min() >= 90
    assert (
        max(
            fitted["euclidean", 1000].max(),
            fitted["manhattan"].max(),
            cells["gwo-knn-printed"].mean(),
        )
        < 45
    )
