"""Studies of two engines on fresh datasets, in which the truth is known.

Each engine is KNN on its own view of the rows. If both views tell the same amount, the engines
are equally good, and every difference that a test finds is false.
"""

from dataclasses import dataclass

import numpy as np
from scipy.signal import lfilter

from knnlab.core.metrics import Metric
from knnlab.core.scores import SCORES, Tested
from knnlab.core.target import Target
from knnlab.data.order import Order
from knnlab.engine import Training
from knnlab.stats.statistics import ALPHA, Sample, fold_values
from knnlab.study.engines import ENGINES

KS = (1, 3, 15)
WEAK, STRONG = 0.5, 2.0  # how far apart the classes' means are, in each telling feature


@dataclass(frozen=True)
class Design:
    signals: tuple[float, float] = (WEAK, WEAK)  # of each engine's view
    folds: int | None = None  # None holds out a fifth
    group_size: int = 1
    rows: int = 100
    noise: int = 0  # more features, which tell nothing

    @property
    def labels(self):
        return np.arange(self.rows) // self.group_size % 2

    @property
    def test_to_train(self):
        return 1 / ((self.folds or 5) - 1)

    def view(self, rng, side):
        """Rows of one group lie close together."""
        centres = rng.normal(size=(self.rows // self.group_size, 2 + self.noise))
        rows = np.repeat(centres, self.group_size, axis=0)
        rows[:, :2] += self.signals[side] * self.labels[:, None]
        return rows + rng.normal(0, 0.3, rows.shape) if self.group_size > 1 else rows

    def splits(self, rng, count):
        """Which rows each split tests on: (count, rows). Stratified, with groups kept whole."""
        parts, groups = self.folds or 5, self.rows // self.group_size
        repeats = -(-count // self.folds) if self.folds else count
        dealt = rng.permuted(np.tile(np.arange(groups // 2) % parts, (repeats, 2, 1)), axis=2)
        part = np.repeat(dealt.swapaxes(1, 2).reshape(repeats, groups), self.group_size, axis=1)
        tested = part[:, None] == np.arange(self.folds or 1)[:, None]
        return tested.reshape(-1, self.rows)[:count]


def knn_hits(rows, labels, held):
    """Whether KNN gets each test row right: (KS, splits, test rows). Plain, for two classes."""
    order = ((rows[:, None] - rows) ** 2).sum(axis=2).argsort(axis=1)
    queries = np.nonzero(held)[1].reshape(len(held), -1)
    near = order[:, : max(KS) + queries.shape[1]][queries]  # which leaves enough that train
    trains = ~np.take_along_axis(held, near.reshape(len(held), -1), 1).reshape(near.shape)
    voters = labels[near[trains & (trains.cumsum(axis=2, dtype=np.int8) <= max(KS))]]
    ayes = voters.reshape(*queries.shape, -1).cumsum(axis=2)
    return np.array([(2 * ayes[..., k - 1] > k) == labels[queries] for k in KS])


def knn_gaps(design, studies, splits, seed=0):
    """The first engine's accuracy less the second's: (KS, studies, splits)."""
    rng, gaps = np.random.default_rng(seed), []
    for _ in range(studies):
        held = design.splits(rng, splits)
        first, second = (knn_hits(design.view(rng, side), design.labels, held) for side in (0, 1))
        gaps.append(100 * (first.mean(axis=2) - second.mean(axis=2)))
    return np.stack(gaps, axis=1)


def pooled_rates(design, studies, repeats, names, k=3, seed=0):
    """How often the test on pooled folds sees a difference, for each of the named scores."""
    rng, found = np.random.default_rng(seed), {name: [] for name in names}
    for _ in range(studies):
        held = design.splits(rng, repeats * design.folds).reshape(repeats, design.folds, -1)
        folds, labels = held.argmax(axis=1), design.labels
        views = [design.view(rng, side) for side in (0, 1)]
        for name in names:
            is_amount = SCORES[name].task == "regression"
            truth = Target(labels * 1.0, None) if is_amount else Target(labels, 2)
            values = []
            for own in folds:
                ayes = np.array([_votes_from_other_folds(rows, labels, own, k) for rows in views])
                tested = (
                    Tested(ayes, None, truth)
                    if is_amount
                    else Tested(1 * (ayes > 0.5), np.stack([1 - ayes, ayes], 2), truth, 1)
                )
                without = SCORES[name].without_each(tested, own).T
                values.append(fold_values(SCORES[name].function(tested)[:, None], without))
            gaps = np.subtract(*np.hstack(values))[None]
            groups = design.rows // design.group_size if design.group_size > 1 else np.inf
            found[name].append(
                Sample(gaps, design.test_to_train, groups=groups).estimate().p < ALPHA
            )
    return {name: np.mean(seen) for name, seen in found.items()}


def _votes_from_other_folds(rows, labels, folds, k):
    distances = ((rows[:, None] - rows) ** 2).sum(axis=2)
    distances[folds[:, None] == folds] = np.inf
    return labels[distances.argpartition(k)[:, :k]].mean(axis=1)


def per_cell_rates(design, studies, splits, cells, seed=0):
    """How often the overall test sees a difference when each cell has splits of its own, and how
    often it would if it took the spread from the cells' mean."""
    gaps = knn_gaps(design, studies, splits * cells, seed).reshape(len(KS), studies, cells, splits)
    own = gaps[np.arange(cells) % len(KS), :, np.arange(cells)].swapaxes(0, 1)
    samples = [Sample(study, design.test_to_train, per_cell=True) for study in own]
    ours = np.mean([sample.averaged().estimate().p < ALPHA for sample in samples])
    return ours, rates(own.mean(axis=1), design)[0]


def search_gaps(design, studies, splits, same_view, seed=0):
    """The same for two runs of gwo-select with different draws: (studies, splits)."""
    rng, labels, gaps = np.random.default_rng(seed), design.labels, np.zeros((studies, splits))
    for study in range(studies):
        views = [design.view(rng, 0)] * 2 if same_view else [design.view(rng, i) for i in (0, 1)]
        for split, held in enumerate(design.splits(rng, splits)):
            first, second = (_searched(rows, labels, held, rng) for rows in views)
            gaps[study, split] = first - second
    return gaps


def _searched(rows, labels, held, rng):
    training = Training(
        rows=rows[~held],
        target=Target(labels[~held], 2),
        feature_of_column=np.arange(rows.shape[1]),
        metric=Metric("euclidean"),
        seed=int(rng.integers(2**31)),
        score=SCORES["accuracy"],
    )
    votes = (
        ENGINES["gwo-select"]
        .with_settings({"iterations": 10})
        .fit(training, [3])
        .predict(rows[held])
    )
    return 100 * (votes.predictions[0] == labels[held]).mean()


def rates(gaps, design):
    """How often knnlab's test and the published one see a difference, in gaps (studies, splits)."""
    groups = design.rows // design.group_size if design.group_size > 1 else np.inf
    sample = Sample(gaps, design.test_to_train, groups=groups)
    return (sample.estimate().p < ALPHA).mean(), (sample.nadeau_bengio().p < ALPHA).mean()


def rate_on_a_test_file(rows, errors, rare, studies, seed=0):
    """How often the jackknife sees a difference in balanced accuracy between two fixed models,
    wrong on a row with the chances `errors`, when a share `rare` of the rows is one class."""
    rng, parts = np.random.default_rng(seed), min(rows, 100)
    chances = np.array(errors)[:, None, None]
    hits = rng.random((2, studies, rows)) > chances
    gaps = 100.0 * hits[0] - 100.0 * hits[1]
    classes = np.arange(rows) < rare * rows
    kept = np.vstack([np.full(rows, True), np.arange(rows) % parts != np.arange(parts)[:, None]])
    recalls = [gaps @ (kept & own).T / (kept & own).sum(axis=1) for own in (classes, ~classes)]
    balanced = np.mean(recalls, axis=0)
    return (Sample(balanced[:, :1], 1, balanced[:, 1:]).estimate().p < ALPHA).mean()


def forward_rate(memory, horizon, signal, folds, studies, rows=400, seed=0):
    """How often the test finds a gap on forward splits, between engines on equal views.

    Each feature keeps the share `memory` of its last value. The label tells whether noise over the
    next `horizon` rows, plus `signal` times a feature of each view, is above 0.
    """
    rng, order = np.random.default_rng(seed), Order(np.arange(rows), horizon, True)
    futures = order.futures(folds, 0.2)
    tested = np.concatenate(futures)
    blocks = order.stretches(tested)
    shocks = rng.normal(size=(studies, 2, 3, rows + 300)) * (1 - memory**2) ** 0.5
    views = lfilter([1], [1, -memory], shocks)[..., 300:]
    noise = lfilter(np.ones(horizon), [horizon**0.5], rng.normal(size=(studies, rows + horizon)))
    labels = noise[:, horizon:] + signal * views[:, :, 0].sum(axis=1) > 0
    hits = []
    for held in futures:
        past = order.may_train(held)
        queries, known = views[..., held], views[..., past]
        distances = (known**2).sum(axis=2)[:, :, None] - 2 * queries.swapaxes(2, 3) @ known
        nearest = np.argpartition(distances, 5, axis=3)[..., :5]
        votes = np.take_along_axis(labels[:, None, None, past], nearest, axis=3)
        hits.append((votes.mean(axis=3) > 0.5) == labels[:, None, held])
    gaps = 100.0 * np.diff(np.concatenate(hits, axis=2).astype(int), axis=1)[:, 0]
    left_out = np.array([gaps[:, blocks != block].mean(axis=1) for block in set(blocks)])
    sample = Sample(gaps.mean(axis=1, keepdims=True), 1, left_out.T, forward=True)
    return (sample.estimate().p < ALPHA).mean()
