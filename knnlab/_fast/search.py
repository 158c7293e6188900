"""One search from start to end: plan it, and then scan the queries in blocks."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from knnlab._fast.distances import weighted_metric
from knnlab._fast.lanes import LANES
from knnlab._fast.layout import tiles_in
from knnlab._fast.plan import NO_GROUPS, Groups, plan_search
from knnlab._fast.scan import TOGETHER, new_scratch, scan, window_for
from knnlab._fast.tree import LEAF
from knnlab._fast.votes import VoteRequest, Voters, has_many_copies, vote_request, voters_among
from knnlab.core.hashing import by_appearance, copy_numbers, first_copies, row_hashes
from knnlab.core.metrics import Metric
from knnlab.core.parallel import each, shared_blocks
from knnlab.core.target import Target


class Search:
    def __init__(self, given: Metric, rows: np.ndarray, coded: np.ndarray | None) -> None:
        self.metric, self.rows = weighted_metric(given, rows.shape[1], coded), rows

    def votes(
        self,
        target: Target,
        queries: np.ndarray,
        ks: Sequence[int],
        root: float,
        groups: Groups | None,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The two results of `vote_shares`, and the winners that need no tie rule."""
        places: Any = slice(None)
        if groups is None and has_many_copies(queries):
            places, firsts = by_appearance(row_hashes(queries))
            queries = queries[firsts]
        voters, rows, both_groups = voters_among(self.rows, target, groups)
        request = vote_request(ks, root, len(queries), len(voters.sizes))
        self._answer(request, rows, queries, both_groups, voters)
        return request.shares[:, places], request.first_ranks[places], request.winners[:, places]

    def neighbours(self, queries: np.ndarray, k: int, ties: bool) -> tuple[np.ndarray, np.ndarray]:
        """As `Knn.neighbours`, with reduced distances."""
        rows, numbers = self.rows, np.arange(len(self.rows))
        if not ties and has_many_copies(rows):
            numbers = np.sort(first_copies(copy_numbers(rows), k))
            rows = rows[numbers]
        nearest, distances = self._listed(rows, queries, k, k + 1 if ties else k)
        while ties and (nearest[:, -1] >= 0).any():
            nearest, distances = self._listed(rows, queries, k, 4 * nearest.shape[1])
        if ties:  # The tied rows come in no order. Unsigned, -1 sorts last.
            order = np.argsort(nearest[:, k:].view(np.uintp), axis=1)
            for listed in nearest, distances:
                listed[:, k:] = np.take_along_axis(listed[:, k:], order, axis=1)
        longest = (nearest >= 0).sum(axis=1).max(initial=k)
        return np.where(nearest < 0, -1, numbers[nearest])[:, :longest], distances[:, :longest]

    def _listed(self, rows: np.ndarray, queries: np.ndarray, k: int, most: int) -> tuple:
        voters, _, _ = voters_among(rows[:1], Target(np.zeros(1), None), None)
        nearest, distances = np.full((len(queries), most), -1), np.zeros((len(queries), most))
        request = vote_request([k], 0.0, 0, 0)._replace(nearest=nearest, distances=distances)
        self._answer(request, rows, queries, NO_GROUPS, voters)
        return nearest, distances

    def _answer(
        self,
        request: VoteRequest,
        rows: np.ndarray,
        queries: np.ndarray,
        groups: Groups,
        voters: Voters,
    ) -> None:
        if not len(queries):
            return
        k = int(request.ks[-1])
        plan, extent = plan_search(self.metric, rows, queries, groups, k)

        def scan_block(tiles: slice) -> None:
            first, last = tiles.start * LANES, min(tiles.stop * LANES, len(queries))
            room = window_for(plan, k) + 4 * k + 2 * LEAF
            while first < last:
                scratch = new_scratch(room, len(voters.sizes))
                first = scan(self.metric, plan, extent, voters, request, first, last, scratch)
                room *= 4

        share = 1 / 16 if len(plan.leaves.lines) else 1  # A tree skips most of the rows.
        steps = share * len(rows) * (plan.tiles.shape[1] + 4) / 4 + 400 * k + 1000
        each(scan_block, shared_blocks(tiles_in(queries), LANES * steps, TOGETHER // LANES))
