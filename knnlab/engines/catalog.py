"""The engines by name: their options, defaults and descriptions."""

from dataclasses import asdict, dataclass, field
from typing import Any

from knnlab.algorithms.gwo_knn.reading import READINGS, SWITCHES, Reading

AUTO = 0  # the k that stands for `k: auto`
MOST_ITERATIONS = 1_000_000


@dataclass(frozen=True)
class Kind:
    family: str
    defaults: dict[str, Any]  # every option that the engine has
    about: str


_VOTES = {"weights": "uniform"}
_HYBRID = {**_VOTES, "iterations": (25,), "a_range": (0.0, 2.0)}
_SEARCH = {**_VOTES, "iterations": (100,), "wolves": 10, "inner": "loo"}
_READINGS = {
    "gwo-knn": "the GWO-KNN hybrid, with the steps of the 2014 Grey Wolf Optimizer",
    "gwo-knn-printed": "the GWO-KNN hybrid as Prokop (2022) prints it",
    "gwo-knn-reconstructed": "a reading of GWO-KNN fitted to the figures in Prokop (2022)",
}
KINDS = {
    "classic-knn": Kind("classic", _VOTES, "exact k-nearest neighbours"),
    **{
        name: Kind("hybrid", {**_HYBRID, **asdict(READINGS[name])}, about)
        for name, about in _READINGS.items()
    },
    "gwo-select": Kind(
        "search", {**_SEARCH, "form": "fresh"}, "KNN on features chosen by binary GWO"
    ),
    "gwo-weights": Kind("search", _SEARCH, "KNN with feature weights found by GWO"),
    "random-select": Kind("search", _SEARCH, "KNN on features chosen by random search"),
}
EXTERNAL = Kind("external", {}, "a scikit-learn classifier, which ignores k and the metric")


@dataclass(frozen=True)
class Engine:
    """An engine as one study uses it."""

    name: str
    engine: str
    family: str
    iterations: tuple[int, ...]  # empty if it has none
    options: dict[str, Any]
    classifier: Any = field(default=None, compare=False)

    @property
    def reading(self) -> Reading:
        return Reading(**{switch: self.options[switch] for switch in SWITCHES})

    def batches(self, ks: tuple[int, ...]) -> list[tuple[int, ...]]:
        """The values of k that one computation serves. A feature search depends on its k."""
        return [(k,) for k in ks] if self.family == "search" else [ks]

    def rows_needed(self, k: int) -> int:
        """The fewest training rows that this engine can work with."""
        k, spare = (1, 1) if k == AUTO else (k, 0)
        if self.family == "hybrid":
            return self.reading.rows_needed(k)
        if self.family != "search":
            return 1 if self.family == "external" else k + spare
        inner = self.options["inner"]
        if inner == "loo":
            return k + 1
        held = inner if inner < 1 else 1 / inner
        return max(int(k / (1 - held)) + 1, int(inner))

    def seconds(self, train: int, test: int, width: int, k: int, iterations: int) -> float:
        """A rough time for one task on one core."""
        if self.family == "search":
            evaluation = 1e-4 + train * (4e-7 + train * (width / 2 + 2) * 5e-11)
            return iterations * self.options["wolves"] * evaluation
        if self.family == "hybrid":
            step = 10 if self.options["draw"] == "wolf" else 1
            return 5e-4 + test * k * iterations * (4e-8 + train * width * 2e-10 * step)
        if self.family == "external":
            return 0.05 + train * width * 1e-6
        return 4e-4 + train * width * 1e-8 + test * (k * 2e-7 + train * (width + 2) * 4e-11)

    def resolved(self) -> dict[str, Any]:
        iterations = {"iterations": list(self.iterations)} if self.iterations else {}
        return {"engine": self.engine, "name": self.name, **iterations, **self.options}

    def described(self) -> dict[str, Any]:
        """What reports need to know of it."""
        kind = KINDS.get(self.engine, EXTERNAL)
        changed = [
            f"{key}: {value}" for key, value in self.options.items() if value != kind.defaults[key]
        ]
        about = kind.about + (f" ({', '.join(changed)})" if changed else "")
        if self.classifier is not None:
            about += ": " + " ".join(repr(self.classifier).split())
        return {"about": about, "signed_sum": self.options.get("manhattan") == "signed"}
