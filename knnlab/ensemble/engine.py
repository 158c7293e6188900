"""The ensemble's options, its description and its fitted form."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from knnlab.engine import Engine, Fitted, Parser, Training, iterations_option, option
from knnlab.errors import InputError, counted, joined
from knnlab.optimisers.catalog import OPTIMISERS
from knnlab.options import values
from knnlab.options.nodes import Node
from knnlab.options.values import AUTO, K
from knnlab.plugins.installed import installed_engines
from knnlab.records import Records, Selection
from knnlab.selection import catalog as selection
from knnlab.selection.search_engine import BuiltInSearch, Search

if TYPE_CHECKING:
    import numpy as np

    from knnlab.core.target import Votes
    from knnlab.ensemble.members import Committee

AUTO_KS = (1, 3, 5, 9, 15, 25)
NEIGHBOURS_SHOWN = 10  # under k: auto

_SEARCHES = {engine.kind: engine for engine in selection.ENGINES if isinstance(engine, Search)}
_BUILT_IN = {name: replace(_SEARCHES[f"{name}-select"], name=name) for name in OPTIMISERS}


def _find_optimiser(node: Node, own: Mapping[str, Engine]) -> Search:
    """A built-in optimiser, one of the caller's `own`, or one that an installed package offers."""
    known = {name: engine for name, engine in own.items() if isinstance(engine, Search)}
    known = {**_BUILT_IN, **known}
    name = node.text("an optimiser's name")
    if name not in known and (load := installed_engines().get(name)):
        offered = load()
        if isinstance(offered, Search):
            known[name] = offered
    name = values.choice(node, known)
    return replace(known[name], name=name)


def _parse_optimiser(node: Node, own: Mapping[str, Engine]) -> Search:
    """`pso`, or with its options `{name: pso, c1: 1.5}`."""
    if not isinstance(node.value, dict):
        return _find_optimiser(node, own)
    if "name" not in node.value:
        raise InputError(f"{node.place}: optimiser: 'name' is missing. Write {{name: pso, ...}}.")
    search = _find_optimiser(node.value["name"], own)
    options = search.optimiser.options if isinstance(search, BuiltInSearch) else {}
    given = node.fields(["name", *options], f"option of {search.name}")
    chosen = {key: option.parse(given[key]) for key, option in options.items() if key in given}
    return search.with_options(chosen)


@dataclass(frozen=True, kw_only=True)
class Ensemble(Engine):
    iterations: tuple[int, ...] = iterations_option(100)  # of all packs together
    wolves: int = option(10, _SEARCHES["gwo-select"].parsers()["wolves"])
    packs: int = option(6, partial(values.whole, low=1, high=50))
    weights: str = option("distance", partial(values.choice, allowed=["uniform", "distance"]))
    optimiser: Search = field(default=_BUILT_IN["gwo"])  # only its `optimise` runs

    takes_coded = True

    def parsers(self) -> dict[str, Parser]:
        return self.parsers_among({})

    def parsers_among(self, own: Mapping[str, Engine]) -> dict[str, Parser]:
        return {**super().parsers(), "optimiser": partial(_parse_optimiser, own=own)}

    def options(self) -> dict[str, Any]:
        search = self.optimiser
        tuning = search.tuning if isinstance(search, BuiltInSearch) else {}
        written = {"name": search.name, **tuning} if tuning else search.name
        return {**super().options(), "optimiser": written}

    def conflict(self) -> str | None:
        budget = {"name": self.name, "wolves": self.wolves, "iterations": self.iterations}
        return self.optimiser.with_options(budget).conflict()

    @property
    def own_code(self) -> Any:
        return self.optimiser.own_code

    def identity(self) -> list[Any]:
        return [*super().identity(), self.optimiser.identity()]

    def batches(self, ks: tuple[K, ...]) -> list[tuple[K, ...]]:
        return [(k,) for k in ks]

    def rows_needed(self, k: int) -> int:
        return k + 1

    def choose_k(self, training: Training) -> K:
        return AUTO

    def described(self) -> dict[str, Any]:
        described, search = super().described(), self.optimiser
        packs = counted(min(self.packs, max(self.iterations)), "search", "searches")
        title = search.optimiser.title if isinstance(search, BuiltInSearch) else search.name
        method = (
            f"{self.name} is {described['about']}. "
            f"{packs} by {title} spent {joined(self.iterations)} iterations of "
            f"{self.wolves} candidates in all, each on a sample of the training rows. "
            "Members were picked by their leave-one-out squared error on the training rows, from "
            "the best subsets, all features, and the outputs of a ridge regression. "
            "A feature's importance is its part of the members' say, relative to the largest."
        )
        return {**described, "method": method}

    def fit(self, training: Training, ks: Sequence[K]) -> Fitted:
        from knnlab.ensemble.packs import Packs
        from knnlab.ensemble.recipe import build

        (k,) = ks
        most = max(training.fewest_others, 1)
        allowed = [own for own in AUTO_KS if own <= most] if k == AUTO else [k]
        packs = Packs(self.optimiser.optimise, self.packs, self.wolves)
        committee, evaluations = build(training, packs, allowed, self.weights)
        return FittedEnsemble(
            committee, training, NEIGHBOURS_SHOWN if k == AUTO else k, evaluations
        )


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
        import numpy as np

        from knnlab.knn.classic import Knn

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
        importance = self.committee.importance(self.training.origin)
        selection = Selection(importance / importance.max(), graded=True)
        return Records({"evaluations": self.evaluations}, selection=selection)
