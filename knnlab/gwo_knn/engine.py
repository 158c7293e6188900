"""GWO-KNN: hunt once for the largest k, then vote for every k."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Self

from knnlab.engine import (
    Engine,
    Fitted,
    Parser,
    Training,
    iterations_option,
    option,
    weights_option,
)
from knnlab.gwo_knn.reading import READINGS, SWITCHES, Reading
from knnlab.options import values
from knnlab.records import Records

if TYPE_CHECKING:
    import numpy as np

    from knnlab.core.target import Votes
    from knnlab.gwo_knn.hunt import Hunts


@dataclass(frozen=True, kw_only=True)
class Hybrid(Engine):
    iterations: tuple[int, ...] = iterations_option(25)
    weights: str = weights_option()
    a_range: tuple[float, float] = option((0.0, 2.0), values.a_range)
    reading: Reading  # each of its switches is an option too

    def parsers(self) -> dict[str, Parser]:
        switches = {key: partial(values.choice, allowed=names) for key, names in SWITCHES.items()}
        return {**super().parsers(), **switches}

    def options(self) -> dict[str, Any]:
        return {"weights": self.weights, "a_range": self.a_range, **asdict(self.reading)}

    def with_options(self, options: Mapping[str, Any]) -> Self:
        switches = {key: value for key, value in options.items() if key in SWITCHES}
        others = {key: value for key, value in options.items() if key not in SWITCHES}
        return replace(self, reading=replace(self.reading, **switches), **others)

    def conflict(self) -> str | None:
        if self.reading.draw == "wolf" and self.reading.draw_r2 != "same":
            return "draw_r2 cannot go with 'draw: wolf'. Allowed there: same."
        return None

    def rows_needed(self, k: int) -> int:
        return self.reading.rows_needed(k)

    def settings(self) -> list[str]:
        low, high = self.a_range
        return [*super().settings(), f"the parameter a falling from {high:g} to {low:g}"]

    def described(self) -> dict[str, Any]:
        return {**super().described(), "signed_sum": self.reading.manhattan == "signed"}

    def fit(self, training: Training, ks: Sequence[int]) -> Fitted:
        return FittedHybrid(self, training, ks)


@dataclass(frozen=True)
class FittedHybrid(Fitted):
    engine: Hybrid
    training: Training
    ks: Sequence[int]

    @cached_property
    def hunts(self) -> Hunts:
        from knnlab.gwo_knn.hunt import Hunts

        engine, training = self.engine, self.training
        assert training.iterations
        return Hunts(
            training.rows,
            training.metric,
            engine.reading,
            training.iterations,
            engine.a_range,
            training.seed,
        )

    def predict(self, queries: np.ndarray) -> Votes:
        return self.hunts.predict(queries, self.ks, self.training.target, self.engine.weights)

    def neighbours(self, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.hunts.neighbours(queries, self.ks[-1])

    def records(self, queries: np.ndarray) -> Records:
        return Records(curves={"width": self.hunts.widths(queries[0])})


_ABOUT = {
    "gwo-knn": "the GWO-KNN hybrid, repaired so that it remembers its best wolves",
    "gwo-knn-printed": "the GWO-KNN hybrid as Prokop (2022) prints it",
    "gwo-knn-reconstructed": "the printed hybrid with a moving prey, fitted to the paper's values",
    "gwo-knn-fixed-c": "a closer fit to the paper, which draws the random C once for each run",
}
ENGINES = [Hybrid(kind=kind, about=about, reading=READINGS[kind]) for kind, about in _ABOUT.items()]
