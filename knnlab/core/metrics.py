"""The names of the metrics. knn/distances.py has their formulas."""

from dataclasses import dataclass

METRICS = ("euclidean", "manhattan", "chebyshev", "minkowski", "cosine", "hamming")
DEFAULT_P, LARGEST_P = 3.0, 10.0


@dataclass(frozen=True)
class Metric:
    name: str
    p: float = DEFAULT_P  # Minkowski's exponent

    @property
    def root(self) -> float:
        """Which root the distance takes of its sum over the columns."""
        return {"euclidean": 2.0, "minkowski": float(self.p)}.get(self.name, 1.0)

    @property
    def least(self) -> float:
        """A smaller reduced distance counts as 0. Rounding parts parallel rows by less."""
        return 1e-26 if self.name == "cosine" else 0.0
