"""How the ensemble is built: packs hunt for subsets, and members are picked from their leaders."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from knnlab.core.metrics import Metric
from knnlab.core.scores import Tested, perfect_answers, residuals
from knnlab.core.target import Votes
from knnlab.data.splits import fold_numbers
from knnlab.engine import Training
from knnlab.ensemble import picking
from knnlab.ensemble.members import Committee, Space, Subset
from knnlab.ensemble.packs import Hunt, Packs
from knnlab.ensemble.views import View, fit_axes, fit_ranks
from knnlab.selection.engine import WIDE

PICKS = 8
MOST_JUDGED_ROWS = 4000
AXIS_FOLDS = 10


class Member(NamedTuple):
    space: Space
    kept: bytes  # a boolean for each of the space's columns
    k: int


def build(
    training: Training, packs: Packs, ks: Sequence[int], weights: str
) -> tuple[Committee, Tested, list[Hunt]]:
    """The committee, whose members take their k from `ks`, its held-out votes, and the hunts."""
    hunts = packs.hunt(training, _search_spaces(training), weights)
    validation, axes = _Validation(training, ks, weights), _axes(training)
    picked, errors = [], []
    for hunt in hunts:
        subsets = [(hunt.space, leader[training.feature_of_column]) for leader in hunt.leaders]
        subsets += [(space, np.ones(space.rows.shape[1], bool)) for space in (hunt.space, axes)]
        candidates, their_errors = validation.candidates(subsets)
        chosen = picking.pick(their_errors, PICKS)
        picked.append([candidates[place] for place in chosen])
        errors.append(their_errors[chosen].mean(axis=0))

    kept = picking.worth_keeping(np.array(errors))
    members = [member for pack in kept for member in picked[pack]]
    shares = (np.array(errors)[kept].mean(axis=0) + perfect_answers(validation.truth)).clip(0)[None]
    held_out = training.tested(Votes(shares.argmax(axis=2), shares), validation.judged)
    return Committee(_by_subset(members), training.target, weights), held_out, hunts


def _amounts(training: Training) -> np.ndarray:
    """The columns that do not hold category numbers."""
    if training.categorical is None:
        return np.arange(len(training.feature_of_column))
    numbered = training.categorical & (np.bincount(training.feature_of_column) == 1)
    return np.flatnonzero(~numbered[training.feature_of_column])


def _search_spaces(training: Training) -> list[Space]:
    plain = Space(View(), training.rows, training.metric, training.coded)
    if training.features > WIDE:
        return [plain]
    ranks = fit_ranks(training.rows, _amounts(training))
    return [plain, replace(plain, view=ranks, rows=ranks.see(training.rows))]


def _axes(training: Training) -> Space:
    target = training.target
    folds = fold_numbers(target.values, AXIS_FOLDS, True, training.seed, training.groups)
    axes, places = fit_axes(training.rows, _amounts(training), perfect_answers(target), folds)
    return Space(axes, places, Metric("euclidean"))


class _Validation:
    """Tries members on the training rows, or on a sample of many. No row votes on its own group."""

    def __init__(self, training: Training, ks: Sequence[int], weights: str) -> None:
        self.training, self.ks, self.weights = training, ks, weights
        self.judged = training.sample(MOST_JUDGED_ROWS, training.seed)
        self.truth = training.target.take(self.judged)
        self.groups = None if training.groups is None else training.groups[self.judged]
        self.known: dict[tuple[Space, bytes], np.ndarray] = {}

    def candidates(
        self, subsets: list[tuple[Space, np.ndarray]]
    ) -> tuple[list[Member], np.ndarray]:
        """A member for each subset and k, and their residuals."""
        members = [Member(space, kept.tobytes(), k) for space, kept in subsets for k in self.ks]
        return members, np.concatenate([self._errors(space, kept) for space, kept in subsets])

    def _errors(self, space: Space, kept: np.ndarray) -> np.ndarray:
        key = space, kept.tobytes()
        if key not in self.known:
            part = space.part(self.judged, kept)
            votes = part.knn(self.truth, self.weights).predict_own(self.ks, self.groups)
            self.known[key] = residuals(*votes, self.truth)
        return self.known[key]


def _by_subset(members: list[Member]) -> list[Subset]:
    """Every pick has an equal weight."""
    member_weights: dict[tuple[Space, bytes], dict[int, float]] = defaultdict(dict)
    for (space, kept, k), picks in Counter(members).items():
        member_weights[space, kept][k] = picks / len(members)
    return [
        Subset(space, np.frombuffer(kept, bool), own)
        for (space, kept), own in member_weights.items()
    ]
