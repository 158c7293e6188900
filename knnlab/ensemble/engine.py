"""gwo-ensemble: many KNN members, on subsets that several packs found, vote together."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from knnlab.core.records import Records, Selection
from knnlab.core.target import Votes
from knnlab.engine import Engine, Fitted, Training
from knnlab.ensemble.members import Committee
from knnlab.ensemble.packs import Packs
from knnlab.ensemble.recipe import build
from knnlab.errors import counted, joined
from knnlab.knn.classic import Knn
from knnlab.optimisers.catalog import OPTIMISERS
from knnlab.options.keys import engine_keys
from knnlab.options.option import Option
from knnlab.options.values import AUTO, K, whole
from knnlab.selection.selectors import too_many_candidates

AUTO_KS = (1, 3, 5, 9, 15, 25)
NEIGHBOURS_SHOWN = 10  # under k: auto


class Ensemble(Engine):
    fits_each_k = takes_coded = True

    def written(self) -> dict[str, Any]:
        name, given = self.settings["optimiser"].name, self.settings["optimiser"].given
        return {**self.settings, "optimiser": {"name": name, **given} if given else name}

    def conflict(self) -> str | None:
        return too_many_candidates(self)

    def rows_needed(self, k: int) -> int:
        return k + 1

    def described(self) -> dict[str, Any]:
        described, settings = super().described(), self.settings
        packs = counted(min(settings["packs"], max(settings["iterations"])), "search", "searches")
        optimiser = settings["optimiser"]
        method = (
            f"{self.name} is {described['about']}. "
            f"{packs} by {optimiser.name if optimiser.own_code else optimiser.title} "
            f"spent {joined(settings['iterations'])} iterations of "
            f"{settings['wolves']} candidates in all, each on a sample of the training rows. "
            "Members were picked by their leave-one-out squared error on the training rows, from "
            "the best subsets, all features, and the outputs of a ridge regression. "
            "A feature's importance is its part of the members' say, relative to the largest."
        )
        return {**described, "method": method}

    def fit(self, training: Training, ks: Sequence[K]) -> Fitted:
        (k,), most = ks, max(training.fewest_others, 1)
        allowed = [own for own in AUTO_KS if own <= most] if k == AUTO else [k]
        packs = Packs(
            *(self.settings[key] for key in ("optimiser", "packs", "wolves", "iterations"))
        )
        committee, evaluations = build(training, packs, allowed, self.settings["weights"])
        shown = NEIGHBOURS_SHOWN if k == AUTO else k
        return FittedEnsemble(committee, training, shown, evaluations)


@dataclass(frozen=True)
class FittedEnsemble(Fitted):
    committee: Committee
    training: Training
    shown: int  # neighbours
    evaluations: int

    def predict(self, queries: np.ndarray) -> Votes:
        return self.committee.predict(queries)

    def neighbours(self, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows that the members most rely on, by their distance over all features."""
        training = self.training
        found = np.full((len(queries), self.shown), -1)
        distances = np.full(found.shape, np.inf)
        for query, rows in enumerate(self.committee.neighbours(queries, self.shown)):
            target = training.target.take(rows)
            knn = Knn(training.metric, training.rows[rows], target, coded=training.coded)
            order, distances[query, : len(rows)] = knn.neighbours(queries[[query]], len(rows))
            found[query, : len(rows)] = rows[order]
        return found, distances

    def records(self, queries: np.ndarray) -> Records:
        importance = self.committee.importance(self.training.feature_of_column)
        selection = Selection(importance / importance.max(), graded=True)
        return Records({"evaluations": self.evaluations}, selection=selection)


ENSEMBLE = Ensemble(
    kind="gwo-ensemble",
    about="a vote of many KNN models, on subsets of features that several searches found",
    options={
        **engine_keys("iterations", "wolves"),
        "packs": Option(whole(1, 50), 6),
        **engine_keys("weights", weights="distance"),
        # It may name the user's own optimiser, so study/engines.py looks the name up.
        "optimiser": Option(lambda node: node, OPTIMISERS["gwo"]),
    },
)
