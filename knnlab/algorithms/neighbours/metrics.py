"""The names of the metrics. Free of NumPy, so that configs are checked quickly."""

from dataclasses import dataclass

# How a kernel combines the differences between two rows into one number.
SQUARES, ABSOLUTES, LARGEST, POWERS, MISMATCHES, SIGNED_SUM = range(6)
# The screen's own: Minkowski's default, squares by 16-bit dot products, and rows of 0 and 1.
CUBES, PAIRS, BITS = range(6, 9)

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
