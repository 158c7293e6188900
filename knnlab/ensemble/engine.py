"""gwo-ensemble: many KNN members, on subsets that several packs found, vote together."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

import numpy as np

from knnlab.core.records import Records, Selection
from knnlab.core.scores import Tested
from knnlab.core.target import Votes, padded_lists
from knnlab.engine import Engine, Fitted, Training
from knnlab.ensemble.members import Committee
from knnlab.ensemble.packs import Hunt, Packs
from knnlab.ensemble.recipe import build
from knnlab.errors import counted, joined
from knnlab.knn.classic import Knn
from knnlab.optimisers.catalog import OPTIMISERS
from knnlab.options.keys import engine_keys
from knnlab.options.option import Option
from knnlab.options.values import AUTO, K, whole
from knnlab.selection.engine import WIDE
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

    def fit(self, training: Training, ks: Sequence[K]) -> Fitted:
        (k,), most = ks, max(training.fewest_others, 1)
        allowed = [own for own in AUTO_KS if own <= most] if k == AUTO else [k]
        packs = Packs(
            *itemgetter("optimiser", "packs", "wolves", "iterations", "aids")(self.settings)
        )
        committee, held_out, hunts = build(training, packs, allowed, self.settings["weights"])
        importance = committee.importance(training.feature_of_column)
        records = Records(
            {"evaluations": sum(hunt.evaluations for hunt in hunts)},
            selection=Selection(importance / importance.max(), graded=True),
            steps=self._steps(training, hunts, allowed),
        )
        shown = NEIGHBOURS_SHOWN if k == AUTO else k
        return FittedEnsemble(committee, training, shown, held_out, records)

    def _steps(self, training: Training, hunts: list[Hunt], ks: Sequence[K]) -> tuple[str, ...]:
        settings, optimiser = self.settings, self.settings["optimiser"]
        title = f"{optimiser.title} ({optimiser.in_words()})".removesuffix(" ()")
        seen = "the best features by ANOVA" if training.features > WIDE else "values or ranks"
        return (
            f"spent {settings['iterations']} iterations of {settings['wolves']} candidates on "
            f"{counted(len(hunts), 'search', 'searches')} by {title}",
            f"ran each search on a sample of the training rows, seen as {seen}, "
            f"with {hunts[0].aids or 'no aids'}",
            f"picked members with k = {joined(ks)} by their {training.leaving_out} squared error "
            "on the training rows, "
            "from the best subsets, all features, and the outputs of a ridge regression",
            "gave each feature its part of the members' weights as its importance",
        )


@dataclass(frozen=True)
class FittedEnsemble(Fitted):
    committee: Committee
    training: Training
    shown: int  # neighbours
    own_votes: Tested
    found: Records

    def predict(self, queries: np.ndarray) -> Votes:
        return self.committee.predict(queries)

    def neighbours(self, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows that the members most rely on, by their distance over all features."""
        found, distances = [], []
        for query, rows in zip(
            queries, self.committee.neighbours(queries, self.shown), strict=True
        ):
            near = self.training.take(rows)
            knn = Knn(near.metric, near.rows, near.target, coded=near.coded)
            (order,), (own,) = knn.neighbours(query[None], len(rows))
            found.append(rows[order])
            distances.append(own)
        return padded_lists(found), padded_lists(distances, np.inf)

    def held_out(self, training: Training) -> Tested:
        return self.own_votes

    def records(self, queries: np.ndarray) -> Records:
        return self.found


ENSEMBLE = Ensemble(
    kind="gwo-ensemble",
    about="a vote of many KNN models, on subsets of features that several searches found",
    options={
        **engine_keys("iterations", "wolves", "aids"),
        "packs": Option(whole(1, 50), 6),
        **engine_keys("weights", weights="distance"),
        # It may name the user's own optimiser, so study/engines.py looks the name up.
        "optimiser": Option(lambda node: node, OPTIMISERS["gwo"]),
    },
)
