"""How far an estimate can be from a distance, so that rounding never rules out a neighbour."""

import math
from typing import NamedTuple

from knnlab._fast.distances import (
    ABSOLUTES,
    CUBES,
    LARGEST,
    MISMATCHES,
    PAIRS,
    POWERS,
    WeightedMetric,
    columns_in_use,
)
from knnlab._fast.jit import inline
from knnlab._fast.layout import SPAN, TINY, Extent, Prefilter, clip_for

NO_LIMIT = 3e38  # Only the infinite estimates of rows that may not vote are above this.
_UNDERFLOW = 1e-35


class ErrorBounds(NamedTuple):
    formula: int
    exact: bool  # whether estimates equal the distances
    close: bool  # whether they are close to the distances, and not just never above them
    summing: float  # the error of a sum, relative to its terms
    shift: float  # how far quantising can move a point, relative to its length
    noise: float  # an error that does not shrink with the values
    longest: float  # of the points
    # An estimate is at most stretch · distance ** power. Both are 1 but for Minkowski distance.
    power: float
    stretch: float


@inline
def error_bounds(metric: WeightedMetric, prefilter: Prefilter, extent: Extent) -> ErrorBounds:
    """Summing n terms in float32 errs by at most (n + 16) 2⁻²⁴ of them, to first order."""
    width, (largest, moved) = len(prefilter.columns), extent
    terms, shift = 2 * (width // (SPAN // 2) + len(metric.coded)) + 16, 2.0**-21
    if prefilter.formula == PAIRS:  # Its sums within a span are exact, but its values are rounded.
        shift += 1.05 * math.sqrt(moved)
    else:
        terms += min(width, SPAN // 2)
    if prefilter.formula == ABSOLUTES:
        shift *= math.sqrt(width)  # This turns a length into a sum of absolute values.
    power = stretch = 1.0
    if metric.formula == POWERS and not prefilter.exact:  # A whole power stood in for p.
        whole = 1 if prefilter.formula == ABSOLUTES else 3 if prefilter.formula == CUBES else 2
        power = whole / metric.p
        stretch = max(1.0, (columns_in_use(metric) + 2 * len(metric.coded)) ** (1 - power))
    below = power != 1 or metric.formula == MISMATCHES or prefilter.projection_error > 0
    return ErrorBounds(
        formula=prefilter.formula,
        exact=prefilter.exact,
        close=prefilter.exact
        or not (below or math.sqrt(largest) > 0.9 * clip_for(prefilter.formula)),
        summing=terms * 2.0**-24 * (1 + terms * 2.0**-21),
        shift=shift,
        noise=prefilter.projection_error + _UNDERFLOW + 2 * metric.least,
        longest=math.sqrt(largest) + TINY,
        power=power,
        stretch=stretch,
    )


@inline
def margin(bounds: ErrorBounds, distance: float, size: float) -> float:
    """How far an estimate can be from a `distance`, for a query q of this `size`.

    Errors grow with |x| + |q|. The triangle inequality bounds that, as does the longest point.
    """
    if bounds.exact:
        return 0.0
    distance, length = abs(distance), math.sqrt(size) + TINY
    rounding = bounds.summing * distance + bounds.noise
    if bounds.formula == MISMATCHES:
        return rounding
    if bounds.formula == ABSOLUTES or bounds.formula == LARGEST:
        return rounding + bounds.shift * length
    if bounds.formula == CUBES:
        shift = bounds.shift * (length + bounds.longest)
        return rounding + 3 * shift * ((distance + rounding) ** (1 / 3) + shift) ** 2
    lengths = length + min(bounds.longest, length + math.sqrt(distance))
    if bounds.formula == PAIRS:
        rounding += bounds.summing * lengths * lengths
    shift = bounds.shift * lengths + TINY
    return rounding + 2 * shift * (math.sqrt(distance + rounding) + shift)


@inline
def safe_gap(bounds: ErrorBounds, estimate: float, size: float) -> float:
    """Two estimates up to `estimate` that differ by more than this are in the right order."""
    return 2.1 * margin(bounds, estimate, size)


@inline
def limit_for(bounds: ErrorBounds, distance: float, size: float) -> float:
    """The largest estimate that a row can have if its distance is at most `distance`."""
    if bounds.power != 1:
        distance = (distance + 1e-300) ** bounds.power * bounds.stretch
    return min(distance + margin(bounds, distance, size), NO_LIMIT)
