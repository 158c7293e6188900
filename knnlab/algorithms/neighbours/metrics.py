"""The names of the metrics. Free of NumPy, so that configs are checked quickly."""

from dataclasses import dataclass

# How a kernel combines the differences between two rows into one number.
# Only the screen uses BITS, on rows of 0 and 1.
SQUARES, ABSOLUTES, LARGEST, POWERS, MISMATCHES, SIGNED_SUM, BITS = range(7)

METRICS = {
    "euclidean": SQUARES,
    "manhattan": ABSOLUTES,
    "chebyshev": LARGEST,
    "minkowski": POWERS,
    "cosine": SQUARES,  # between rows scaled to unit length
    "hamming": MISMATCHES,
}
DEFAULT_P, LARGEST_P = 3.0, 10.0


@dataclass(frozen=True)
class Metric:
    name: str
    p: float = DEFAULT_P  # Minkowski's exponent

    @property
    def formula(self) -> int:
        return METRICS[self.name]

    @property
    def root(self) -> float:
        """A distance is this root of its total, times a constant."""
        return {"euclidean": 2.0, "minkowski": float(self.p)}.get(self.name, 1.0)
