from dataclasses import replace

import numpy as np
import plain
import pytest
from helpers import blobs, read
from hypothesis import given
from hypothesis import strategies as st

import knnlab
from knnlab.algorithms.gwo_knn.hunt import Hunts
from knnlab.algorithms.gwo_knn.reading import READINGS, SWITCHES, Reading
from knnlab.algorithms.neighbours.metrics import Metric

ROWS = blobs(40, 3)[0]
TRAIN, QUERIES = ROWS[3:], ROWS[:3]
PAPER = {"dataset": "iris", "stratify": False, "scale": "none"}


def both(reading, metric, k, iterations, seed=7, a_range=(0.0, 2.0), **options):
    hunts = Hunts(TRAIN, Metric(metric), reading, iterations, a_range, seed)
    slow = [
        plain.hunts(reading, metric, 3, TRAIN.tolist(), q, k, iterations, a_range, seed, **options)
        for q in QUERIES.tolist()
    ]
    return hunts, slow


def test_the_draws_are_splitmix64():
    # The generator's first outputs from state 0, as its reference implementation gives them.
    assert [plain.splitmix(0, n) for n in range(2)] == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4]


@pytest.mark.parametrize("name", READINGS)
@pytest.mark.parametrize(
    ("switch", "value"), [(s, v) for s, values in SWITCHES.items() for v in values]
)
def test_every_switch_agrees_with_the_equations(name, switch, value):
    reading = replace(READINGS[name], **{switch: value})
    hunts, slow = both(
        reading, "manhattan" if switch == "manhattan" else "euclidean", 2, 3, a_range=(0.5, 2.0)
    )
    assert hunts.voters(QUERIES, 2).tolist() == [voters for voters, _ in slow]
    pack = np.array(slow[0][1])
    assert hunts.widths(QUERIES[0])[-1] == pytest.approx(
        (np.ptp(pack, axis=0) / np.abs(pack).max(axis=0)).max(), rel=1e-6
    )


@pytest.mark.parametrize("metric", ["chebyshev", "minkowski", "hamming"])
def test_other_metrics_agree_with_the_equations(metric):
    hunts, slow = both(Reading(), metric, 4, 5)
    assert hunts.voters(QUERIES, 4).tolist() == [voters for voters, _ in slow]


shared = st.builds(
    Reading,
    **{s: st.sampled_from([v for v in values if v != "wolf"]) for s, values in SWITCHES.items()},
)


@given(shared, st.sampled_from([(2, 70), (17, 9)]), st.integers(0, 2**62))
def test_any_mix_of_switches_agrees_to_the_bit_through_collapse(reading, size, seed):
    """The plain version takes none of the kernel's short cuts."""
    k, iterations = size
    hunts = Hunts(TRAIN[:20], Metric("euclidean"), reading, iterations, (0.0, 2.0), seed)
    slow, _ = plain.hunts(
        reading,
        "euclidean",
        3,
        TRAIN[:20].tolist(),
        QUERIES[0].tolist(),
        k,
        iterations,
        (0.0, 2.0),
        seed,
        plain.regrouped_move,
    )
    assert hunts.voters(QUERIES[:1], k)[0].tolist() == slow


@pytest.mark.parametrize("name", READINGS)
def test_a_pack_that_overflows_still_votes_as_the_equations_do(name):
    hunts, slow = both(
        READINGS[name], "euclidean", 1, 200, a_range=(99.0, 100.0), move=plain.regrouped_move
    )
    assert hunts.voters(QUERIES, 1).tolist() == [voters for voters, _ in slow]


def test_regrouping_the_equations_does_not_move_the_collapse():
    """How often a hunt still finds the nearest row at 75 iterations, where about half collapse."""
    rng, rows, count = np.random.default_rng(0), read("iris").rows, 1500
    queries = rows[rng.integers(150, size=count)] + rng.normal(0, 0.1, (count, 4))
    nearest = ((rows - queries[:, None]) ** 2).sum(axis=2).argmin(axis=1)
    pack = np.concatenate([np.broadcast_to(rows, (count, 150, 4)), queries[:, None]], axis=1)
    for j in range(76):
        order = ((pack[:, :-1] - pack[:, -1:]) ** 2).sum(axis=2).argsort(axis=1, kind="stable")
        leaders = [pack[np.arange(count), order[:, rank], None] for rank in range(3)]
        r1, r2 = rng.random((2, count, 1, 1))
        pack = plain.literal_move(pack, leaders, [(2 * (2 - 2 * j / 75) * r1, 2 * r2)] * 3, False)
    hunts = Hunts(rows, Metric("euclidean"), READINGS["gwo-knn-reconstructed"], 75, (0, 2), 1)
    literal, ours = (
        (order[:, 0] == nearest).mean(),
        (hunts.voters(queries, 1)[:, 0] == nearest).mean(),
    )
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
