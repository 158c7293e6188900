"""A score as reports treat it on one dataset: its direction, its size and its digits."""

import math
from dataclasses import dataclass

import numpy as np

from knnlab.core.scores import Score


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def p_text(p: float) -> str:
    if np.isnan(p):
        return ""
    if p < 0.001:
        return "<0.001"
    return "0.049" if 0.049 < p < 0.05 else f"{p:.3f}"  # never rounded across the line


def p_clause(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p_text(p)}"


@dataclass(frozen=True)
class Measure:
    score: Score
    baseline: float  # the baseline's mean

    @property
    def in_target_units(self) -> bool:
        return self.score.best == 0 and not self.score.unit

    @property
    def point(self) -> float:
        """A hundredth of the score's scale. An error in the target's unit has the baseline's."""
        if self.in_target_units:
            return self.baseline / 100 if self.baseline > 0 else 0.01
        return 1 if self.score.unit == "%" else 0.01

    @property
    def sign(self) -> int:
        """Multiplied by this, higher is better."""
        return 1 if self.score.higher_is_better else -1

    @property
    def title(self) -> str:
        """Its name with its unit, for a table or an axis."""
        return f"{self.score.title} ({self.score.unit})" if self.score.unit else self.score.title

    def number(self, value: float, digits: int = 2, signed: bool = False) -> str:
        """A value with `digits` decimals of a point; empty if it is undefined."""
        if np.isnan(value):
            return ""
        decimals, sign = digits - math.ceil(math.log10(self.point)), "+" if signed else ""
        if not -6 <= decimals <= 8:
            return f"{value:{sign}.{digits + 1}e}"
        return f"{value:{sign}.{max(decimals, 0)}f}"

    def with_spread(self, mean: float, spread: float) -> str:
        if np.isnan(spread):
            return self.number(mean)
        return f"{self.number(mean)} ± {self.number(spread)}"

    def amount(self, value: float, digits: int = 1) -> str:
        """A value within a sentence."""
        return "undefined" if np.isnan(value) else self.number(value, digits) + self.score.unit

    def gap(self, value: float) -> str:
        """The size of a difference within a sentence."""
        digits = 2 if abs(value) < 0.1 * self.point else 1
        return self.number(abs(value), digits) + (" points" if self.score.unit == "%" else "")

    def best_of(self, values: list[float]) -> list[int]:
        """The places of the best values, as they are printed."""
        if np.isnan(values).all():
            return []
        best = self.number(values[np.nanargmax(self.sign * np.array(values))])
        return [place for place, value in enumerate(values) if self.number(value) == best]
