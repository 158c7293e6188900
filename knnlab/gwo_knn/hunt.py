"""The hunts of GWO-KNN as studies run them, on the compiled form of algorithm3.py."""

from collections.abc import Sequence

import numpy as np

from knnlab._fast.distances import FORMULAS, SIGNED_SUM
from knnlab._fast.hunt import RENEWED, run_hunts, start_at
from knnlab._fast.pack import Rules
from knnlab.core.hashing import by_appearance, copy_numbers, first_copies, row_hashes
from knnlab.core.metrics import Metric
from knnlab.core.parallel import blocks, each
from knnlab.core.target import Target, Votes, padded_lists
from knnlab.gwo_knn.reading import Reading
from knnlab.knn.distances import embed, reduced_distances, true_distances, zoom_for
from knnlab.knn.vote import TieBreaker


def _tallies(copies: np.ndarray, voters: np.ndarray, target: Target) -> np.ndarray:
    """(queries, hunts, slots): each class's share among a voter's copies, or their mean value."""
    chosen, places = np.unique(copies[voters], return_inverse=True)
    rows = np.flatnonzero(np.isin(copies, chosen))
    rows = rows[np.argsort(target.values[rows])]  # so that sums do not depend on the rows' order
    owners, values = np.searchsorted(chosen, copies[rows]), target.values[rows]
    sums: np.ndarray
    if target.classes is None:
        sums = np.bincount(owners, values)[:, None]
    else:
        sums = np.zeros((len(chosen), target.classes))
        np.add.at(sums, (owners, values), 1)
    return (sums / np.bincount(owners)[:, None])[places.reshape(voters.shape)]


def _running_means(tallies: np.ndarray, weights: np.ndarray, ks: Sequence[int]) -> np.ndarray:
    """(ks, queries, slots): the weighted means of the first k tallies."""
    last = np.subtract(ks, 1)
    sums = (tallies * weights[..., None]).cumsum(axis=1)[:, last]
    with np.errstate(invalid="ignore"):
        return (sums / weights.cumsum(axis=1)[:, last, None]).transpose(1, 0, 2)


def count_votes(
    rows: np.ndarray,
    copies: np.ndarray,
    target: Target,
    queries: np.ndarray,
    voters: np.ndarray,
    distances: np.ndarray | None,
    ks: Sequence[int],
) -> Votes:
    """Count the votes of each query's `voters`, which are (queries, hunts).

    A hunt cannot tell a row from its copies, so they share its vote. Equal votes go to the class
    that voted first, and then as in classic KNN. With `distances`, votes weigh 1 / distance.
    """
    tallies = _tallies(copies, voters, target)
    if distances is None:
        means = _running_means(tallies, np.ones(voters.shape), ks)
    else:
        touching = _running_means(tallies, distances == 0, ks)
        others = _running_means(tallies, 1 / np.clip(distances, 1e-200, 1e200), ks)
        means = np.where(np.isnan(touching), others, touching)
    if target.classes is None:
        return Votes(means[..., 0], None)

    first_votes = (tallies > 0).argmax(axis=1)
    tie_breaker, shares = TieBreaker(rows, target), np.ascontiguousarray(means)
    return tie_breaker.votes(shares, first_votes, lambda _, query: row_hashes(queries[query]))


class Hunts:
    """The hunts of one pack, whose wolves start at the training `rows`.

    Wolves that tie rank in an order that is drawn from the seed and their values, so that the
    order of the rows favours no class.
    """

    def __init__(
        self,
        rows: np.ndarray,
        metric: Metric,
        reading: Reading,
        iterations: int,
        a_range: tuple[float, float],
        seed: int,
    ) -> None:
        self.metric, self.zoom = metric, zoom_for(metric, rows)
        self.rows = embed(metric, rows, self.zoom)
        self.seed, self.copies = seed, copy_numbers(self.rows, seed)
        signed = metric.name == "manhattan" and reading.manhattan == "signed"
        self.rules = Rules(
            formula=SIGNED_SUM if signed else FORMULAS[metric.name],
            p=float(metric.p),
            iterations=int(iterations),
            a_min=float(min(a_range)),
            a_max=float(max(a_range)),
            centred=reading.coefficient == "centred",
            absolute=reading.difference == "absolute",
            r1_renewed=RENEWED[reading.draw],
            r2_renewed=RENEWED[reading.draw if reading.draw_r2 == "same" else reading.draw_r2],
            reset_each_hunt=reading.reset == "hunt",
            prey_moves=reading.prey == "moves",
            remember_leaders=reading.leaders == "so-far",
            row_votes=reading.vote == "nearest-row",
        )
        self.own_draws = reading.draw == "wolf"

    def predict(
        self, queries: np.ndarray, ks: Sequence[int], target: Target, weights: str = "uniform"
    ) -> Votes:
        """Hunt once for the largest of the rising `ks`, then vote for each."""
        queries = embed(self.metric, queries, self.zoom)
        voters = self._voters(queries, ks[-1])
        distances = self._distances(queries, voters) if weights == "distance" else None
        return count_votes(self.rows, self.copies, target, queries, voters, distances, ks)

    def voters(self, queries: np.ndarray, k: int) -> np.ndarray:
        """The row (queries, k) that votes after each of the first k hunts, for all its copies."""
        return self._voters(embed(self.metric, queries, self.zoom), k)

    def neighbours(self, queries: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        """The voters and their distances. Each is followed by its copies, which share its vote."""
        queries = embed(self.metric, queries, self.zoom)
        order = np.argsort(self.copies, kind="stable")
        copies = np.split(order, np.bincount(self.copies).cumsum()[:-1])
        voted = self.copies[self._voters(queries, k)].tolist()
        found = padded_lists(
            [np.concatenate([copies[n] for n in dict.fromkeys(own)]) for own in voted]
        )
        return found, self._distances(queries, found) / self.zoom

    def widths(self, query: np.ndarray) -> np.ndarray:
        """The pack's relative width after each iteration of one query's first hunt."""
        start = start_at(self.rows[self.wolves(1)], self.seed)
        query = embed(self.metric, query[None], self.zoom)
        _, widths = run_hunts(self.rules, self.own_draws, start, query, 1, traced=True)
        return np.nan_to_num(widths)

    def wolves(self, k: int) -> np.ndarray:
        """Each wolf's row. Copies that share their draws never part, so k + 2 stand for all."""
        return first_copies(self.copies, len(self.rows) if self.own_draws else k + 2)

    def _distances(self, queries: np.ndarray, voters: np.ndarray) -> np.ndarray:
        reduced = reduced_distances(self.metric, self.rows[voters], queries)
        return true_distances(self.metric, reduced, self.rows.shape[1])

    def _voters(self, queries: np.ndarray, k: int) -> np.ndarray:
        places, firsts = by_appearance(row_hashes(queries))
        distinct, wolves = queries[firsts], self.wolves(k)
        start = start_at(self.rows[wolves], self.seed)
        voters = each(
            lambda block: run_hunts(self.rules, self.own_draws, start, distinct[block], k)[0],
            blocks(len(distinct), k * self.rules.iterations * start.positions.size),
        )
        return wolves[np.vstack(voters)[places]]
