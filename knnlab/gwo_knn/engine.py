"""The GWO-KNN engines: hunt once for the largest k, then vote for every k."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from knnlab.core.records import Records
from knnlab.core.target import Votes
from knnlab.engine import Fitted, Training
from knnlab.errors import joined
from knnlab.gwo_knn.reading import READINGS, SWITCHES, Reading
from knnlab.knn.engine import FittedKnn, KnnEngine
from knnlab.options.keys import engine_keys
from knnlab.options.option import Option
from knnlab.options.values import one_of

if TYPE_CHECKING:
    from knnlab.gwo_knn.hunt import Hunts


class Hybrid(KnnEngine):
    @property
    def reading(self) -> Reading:
        return Reading(**{switch: self.settings[switch] for switch in SWITCHES})

    def conflict(self) -> str | None:
        if self.reading.draw == "wolf" and self.reading.draw_r2 != "same":
            return "draw_r2 cannot go with 'draw: wolf'. Allowed there: same."
        return None

    def rows_needed(self, k: int) -> int:
        return self.reading.rows_needed(k)

    def phrases(self) -> list[str]:
        (low, high), iterations = self.settings["a_range"], joined(self.settings["iterations"])
        return [f"{iterations} iterations", f"the parameter a falling from {high:g} to {low:g}"]

    def described(self) -> dict[str, Any]:
        return {**super().described(), "signed_sum": self.reading.manhattan == "signed"}

    def fit(self, training: Training, ks: Sequence[int]) -> Fitted:
        from knnlab.gwo_knn.hunt import Hunts  # This loads numba.

        steps = self.settings["iterations"], self.settings["a_range"]
        hunts = Hunts(training.rows, training.metric, self.reading, *steps, training.seed)
        return FittedHybrid(self.knn(training), ks, hunts, self.settings["weights"])


@dataclass(frozen=True)
class FittedHybrid(FittedKnn):
    """Hunting for every training row would take long, so classic KNN gives its held-out votes."""

    hunts: "Hunts"
    weights: str

    def predict(self, queries: np.ndarray) -> Votes:
        return self.hunts.predict(queries, self.ks, self.knn.target, self.weights)

    def neighbours(self, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.hunts.neighbours(queries, self.ks[-1])

    def records(self, queries: np.ndarray) -> Records:
        return Records(curves={"width": self.hunts.widths(queries[0])})


def _hybrid(kind: str, about: str) -> Hybrid:
    """Each switch is an option, whose default is that of the named reading."""
    options = engine_keys("iterations", "weights", "a_range", iterations=(25,))
    for switch, default in asdict(READINGS[kind]).items():
        options[switch] = Option(one_of(*SWITCHES[switch]), default)
    return Hybrid(kind=kind, about=about, options=options)


_ABOUT = {
    "gwo-knn": "the GWO-KNN hybrid, repaired so that it remembers its best wolves",
    "gwo-knn-printed": "the GWO-KNN hybrid as Prokop (2022) prints it",
    "gwo-knn-reconstructed": "the printed hybrid with a moving prey, fitted to the paper's values",
    "gwo-knn-fixed-c": "a closer fit to the paper, which draws the random C once for each run",
}
HYBRIDS = [_hybrid(kind, about) for kind, about in _ABOUT.items()]
