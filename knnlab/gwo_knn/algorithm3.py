"""The paper's Algorithm 3, written to be read. The kernel in _fast/hunt.py is tested against it.

`X` (wolves + 1, features) holds the wolves' positions, and the prey's in its last row.
`distance(wolves, point)` is eq. 1 or 2 for each wolf. `draw(h, j)` gives r1 and r2 for iteration j
of hunt h: two numbers for the whole pack, or two arrays (leaders, wolves + 1, features).
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from knnlab.gwo_knn.reading import Reading


class Leader(NamedTuple):
    distance: float
    wolf: int
    position: np.ndarray


@dataclass
class Algorithm3:
    reading: Reading
    iterations: int
    distance: Callable[[np.ndarray, np.ndarray], np.ndarray]
    draw: Callable[[int, int], Any]
    a_min: float = 0.0
    a_max: float = 2.0

    def voters(self, rows: np.ndarray, query: np.ndarray, k: int) -> Iterator[int]:
        """The row that votes after each of k hunts."""
        pack = list(range(len(rows)))
        for h in range(k):
            if h == 0 or self.reading.reset == "hunt":
                X = np.vstack([rows, query])
            X, (alpha, _, _) = list(self.hunt(X, pack, h))[-1]
            voter = alpha.wolf
            if self.reading.vote == "nearest-row":
                voter = self.nearest(rows, pack, alpha.position)[0].wolf
                pack.remove(voter)
            yield voter

    def hunt(self, X: np.ndarray, pack: list[int], h: int) -> Iterator[tuple[np.ndarray, list]]:
        """The positions and the leaders α, β and δ after each iteration."""
        leaders = self.nearest(X, pack, X[-1])
        for j in range(self.iterations):
            a = self.a_max - (self.a_max - self.a_min) * j / self.iterations  # eq. 8
            r1, r2 = self.draw(h, j)
            A = 2 * a * r1  # eq. 7
            if self.reading.coefficient == "centred":
                A = A - a
            C = 2 * r2  # eq. 12
            prey = X[-1]
            X = self.move(X, np.array([[leader.position] for leader in leaders]), A, C)
            if self.reading.prey == "stays":
                X[-1] = prey
            remembered = leaders if self.reading.leaders == "so-far" else []
            rivals = remembered + self.nearest(X, pack, X[-1])
            leaders = sorted(rivals, key=lambda leader: leader.distance)[:3]
            yield X, leaders

    def move(self, X: np.ndarray, X_leaders: np.ndarray, A: Any, C: Any) -> np.ndarray:
        D = C * X_leaders - X  # eqs. 9-11
        if self.reading.difference == "absolute":
            D = abs(D)
        Y_alpha, Y_beta, Y_delta = X_leaders - A * D  # eqs. 4-6
        return (Y_alpha + Y_beta + Y_delta) / 3  # eq. 3

    def nearest(self, X: np.ndarray, pack: list[int], point: np.ndarray) -> list[Leader]:
        """The pack's three wolves nearest `point`. Those whose distance overflows rank last."""
        distances = np.fmin(self.distance(X[pack], point), np.inf)
        order = np.argsort(distances, kind="stable")[:3]
        return [Leader(distances[i], pack[i], X[pack[i]]) for i in order]
