"""The search under many weightings of the columns: the fitness of every feature search."""

import threading

import numpy as np

from knnlab._fast.distances import BITS, CUBES, WeightedMetric, weighted_metric
from knnlab._fast.jit import kernel
from knnlab._fast.lanes import LANES, item, put
from knnlab._fast.layout import (
    CATEGORIES,
    Points,
    Prefilter,
    SearchPlan,
    aligned,
    clip_for,
    padded,
    prefilter_formula,
    tiled,
    tiles_in,
)
from knnlab._fast.plan import NO_TREE, find_centre, is_binary
from knnlab._fast.quantise import quantise
from knnlab._fast.query_copies import QueryCopies, copy_answers, new_query_copies, pick_firsts
from knnlab._fast.scan import Scratch, new_scratch, scan
from knnlab._fast.tree import LEAF
from knnlab._fast.votes import VoteRequest, Voters, vote_request, voters_among
from knnlab.core.metrics import Metric
from knnlab.core.target import Target


@kernel
def _scan_each(
    metrics: WeightedMetric,
    whole: SearchPlan,
    voters: Voters,
    request: VoteRequest,
    copies: QueryCopies,
    scratch: Scratch,
) -> None:
    """`metrics` has a row of weights for each weighting, and `request` room for its answer."""
    unweighted, rows, queries, tiles, leaves = whole
    exact_formula, p, least, weightings, coded, coded_weights = metrics
    for i in range(len(weightings)):
        weights, width = weightings[i], 0
        metric = WeightedMetric(exact_formula, p, least, weights, coded, coded_weights[i])
        for f in range(len(weights)):
            put(unweighted.columns, width, f)
            width += item(weights, f) != 0
        columns, exact = unweighted.columns[:width], unweighted.exact and is_binary(weights)
        binary = exact and unweighted.formula == BITS
        formula = prefilter_formula(metric, width, binary, len(leaves.lines) > 0)

        numbers = queries.numbers
        if len(copies.cell_hashes):
            numbers = copies.distinct[: pick_firsts(copies, columns)]
        values, seen, groups, _, first_tile, unused = queries
        asked = Points(values, seen, groups, numbers, first_tile, unused)
        prefilter = Prefilter(formula, columns, unweighted.centre, exact, 0.0)
        plan = SearchPlan(prefilter, rows, asked, tiles, leaves)
        first = rows.first_tile  # This is 0, but a literal would compile both kernels again.
        extent = quantise(metric, plan, first, first_tile + (len(numbers) + LANES - 1) // LANES)

        ks, root, shares, first_ranks, winners, nearest, distances = request
        first_ranks = first_ranks[i * len(values) :]
        answers = VoteRequest(ks, root, shares[i:], first_ranks, winners[i:], nearest, distances)
        scan(metric, plan, extent, voters, answers, first, len(numbers), scratch)
        if len(copies.cell_hashes):
            copy_answers(copies, answers)


def _row_points(rows: np.ndarray, groups: np.ndarray, centre: np.ndarray) -> Points:
    points = Points(rows, rows, groups, np.arange(len(rows)), 0)
    centred = rows[padded(points.numbers, LANES)] - centre
    if np.abs(centred).max(initial=0) > clip_for(CUBES):
        return points
    return points._replace(unweighted=tiled(centred.astype(np.float32)))


class WeightedSearch:
    """With `groups`, the queries are the rows themselves."""

    def __init__(
        self,
        given: Metric,
        rows: np.ndarray,
        coded: np.ndarray | None,
        target: Target,
        queries: np.ndarray,
        groups: np.ndarray | None,
    ) -> None:
        self.metric, self.queries = weighted_metric(given, rows.shape[1], coded), queries
        self.voters, self.rows, self.groups = voters_among(
            rows, target, None if groups is None else (groups, groups)
        )
        # Two queries that look alike get one answer only if the same votes are barred for both.
        if groups is None:
            self.left_out = np.zeros(len(queries))
        else:
            self.left_out = target.values if groups.max() == len(groups) - 1 else groups
        self.by_thread: dict[int, tuple[SearchPlan, QueryCopies, Scratch]] = {}

    def _working_space(self) -> tuple[SearchPlan, QueryCopies, Scratch]:
        metric, rows, queries, groups = self.metric, self.rows, self.queries, self.groups
        copies = new_query_copies(queries, self.left_out, not len(metric.coded))
        centre, binary, exact = find_centre(metric, rows, queries)
        formula = prefilter_formula(metric, len(centre), binary, False)
        shares_tiles = queries is rows and not len(copies.cell_hashes)
        first_tile = 0 if shares_tiles else tiles_in(rows)
        plan = SearchPlan(
            Prefilter(formula, np.empty(len(centre), np.intp), centre, exact, 0.0),
            _row_points(rows, groups[0], centre),
            Points(queries, queries, groups[1], np.arange(len(queries)), first_tile),
            aligned((first_tile + tiles_in(queries), CATEGORIES + len(centre), LANES), np.float32),
            NO_TREE,
        )
        # With this much room, a scan never runs out.
        return plan, copies, new_scratch(2 * (len(rows) + LEAF), len(self.voters.sizes))

    def votes(self, weightings: np.ndarray, k: int, root: float) -> tuple[np.ndarray, ...]:
        """As `Search.votes`, with a set of votes for each weighting."""
        _, _, _, ordinary, coded, coded_weights = self.metric
        if weightings.shape[1] != len(ordinary):
            raise ValueError("A weighting needs one weight for each column.")
        if (thread := threading.get_ident()) not in self.by_thread:
            self.by_thread[thread] = self._working_space()
        plan, copies, scratch = self.by_thread[thread]
        weights = np.multiply(weightings, ordinary, order="C")
        metrics = self.metric._replace(
            weights=weights, coded_weights=weightings.take(coded, axis=1) * coded_weights
        )
        request = vote_request([k], root, len(self.queries), len(self.voters.sizes), len(weights))
        _scan_each(metrics, plan, self.voters, request, copies, scratch)
        return request.shares, request.first_ranks.reshape(request.shares.shape), request.winners
