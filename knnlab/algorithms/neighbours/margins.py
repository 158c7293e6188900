"""How far the screen can be trusted. It rules a row out only where rounding cannot explain the gap.

A point's *size* is its squared length, once centred.
"""

import math
from typing import NamedTuple

from knnlab.algorithms.compiled.jit import inline
from knnlab.algorithms.neighbours.distances import Ruler, columns_in_use
from knnlab.algorithms.neighbours.layout import SPAN, TINY, Extent, Screen, clip_for
from knnlab.algorithms.neighbours.metrics import (
    ABSOLUTES,
    CUBES,
    LARGEST,
    MISMATCHES,
    PAIRS,
    POWERS,
)

NO_LIMIT = 3e38  # above every estimate, but for the infinite ones of rows that may not vote
_UNDERFLOW = 1e-35


class Errors(NamedTuple):
    formula: int
    exact: bool  # whether estimates equal the totals
    sharp: bool  # whether they are close to the totals, and not just never above them
    summing: float  # the error of a sum, relative to its terms
    blur: float  # how far narrowing can move a point, relative to its length
    noise: float  # an error that does not shrink with the values
    longest: float  # of the points
    power: float  # a total to this power,
    stretch: float  # times this, is at least what the screen estimates


@inline
def errors_of(ruler: Ruler, screen: Screen, extent: Extent) -> Errors:
    """Summing n terms in float32 errs by at most (n + 16) 2⁻²⁴ of them, to first order."""
    width, (largest, moved) = len(screen.columns), extent
    terms, blur = 2 * (width // (SPAN // 2) + len(ruler.coded)) + 16, 2.0**-21
    if screen.formula == PAIRS:  # Its sums within a span are exact, but its values are rounded.
        blur += 1.05 * math.sqrt(moved)
    else:
        terms += min(width, SPAN // 2)
    if screen.formula == ABSOLUTES:
        blur *= math.sqrt(width)  # from a length to a sum of absolute values
    power = stretch = 1.0
    if ruler.formula == POWERS and not screen.exact:  # screened by a whole power
        whole = 1 if screen.formula == ABSOLUTES else 3 if screen.formula == CUBES else 2
        power = whole / ruler.p
        stretch = max(1.0, (columns_in_use(ruler) + 2 * len(ruler.coded)) ** (1 - power))
    below = power != 1 or ruler.formula == MISMATCHES or screen.lost > 0
    return Errors(
        formula=screen.formula,
        exact=screen.exact,
        sharp=screen.exact or not (below or math.sqrt(largest) > 0.9 * clip_for(screen.formula)),
        summing=terms * 2.0**-24 * (1 + terms * 2.0**-21),
        blur=blur,
        noise=screen.lost + _UNDERFLOW,
        longest=math.sqrt(largest) + TINY,
        power=power,
        stretch=stretch,
    )


@inline
def margin(errors: Errors, total: float, size: float) -> float:
    """How far an estimate can be from a `total`, for a query q of the given `size`.

    Errors grow with |x| + |q|, which the triangle inequality bounds, and so does the longest point.
    """
    if errors.exact:
        return 0.0
    total, length = abs(total), math.sqrt(size) + TINY
    rounding = errors.summing * total + errors.noise
    if errors.formula == MISMATCHES:
        return rounding
    if errors.formula == ABSOLUTES or errors.formula == LARGEST:
        return rounding + errors.blur * length
    if errors.formula == CUBES:
        blur = errors.blur * (length + errors.longest)
        return rounding + 3 * blur * ((total + rounding) ** (1 / 3) + blur) ** 2
    lengths = length + min(errors.longest, length + math.sqrt(total))
    if errors.formula == PAIRS:
        rounding += errors.summing * lengths * lengths
    blur = errors.blur * lengths + TINY
    return rounding + 2 * blur * (math.sqrt(total + rounding) + blur)


@inline
def apart(errors: Errors, estimate: float, size: float) -> float:
    """Estimates further apart than this, the smaller at most `estimate`, have totals in order."""
    return 2.1 * margin(errors, estimate, size)


@inline
def limit_for(errors: Errors, total: float, size: float) -> float:
    """The largest estimate that a row can have if its total is at most `total`."""
    if errors.power != 1:
        total = (total + 1e-300) ** errors.power * errors.stretch
    return min(total + margin(errors, total, size), NO_LIMIT)
