"""How a study splits, prepares and scores its rows."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from knnlab.core.scores import Score, leading_score
from knnlab.data.splits import derive_seed, fold_numbers, hold_out, merge_groups
from knnlab.errors import counted

if TYPE_CHECKING:
    from knnlab.data.dataset import Dataset


@dataclass(frozen=True)
class Protocol:
    """Its fields are the config's keys. A dataset that has a test file is not split."""

    repeats: int
    test_size: float | None
    folds: int | None
    stratify: bool
    splits: str
    duplicates: str
    scale: str
    score: str | None  # None stands for the one that suits the data.
    decision: str
    seed: int

    @property
    def per_cell(self) -> bool:
        """Whether each cell of a table has splits of its own."""
        return self.splits == "per-cell"

    def fold_count(self, dataset: "Dataset") -> int:
        """How many splits a repeat has."""
        return self.folds if self.folds and not dataset.test else 1

    def _tested_in(self, dataset: "Dataset", repeat: int, cell: tuple) -> np.ndarray:
        """The fold in which each row is tested, from 1. A hold-out gives its training rows 0."""
        draw = self.stratify, derive_seed("split", self.seed, repeat, *cell), dataset.groups
        if self.folds:
            return 1 + fold_numbers(dataset.labels, self.folds, *draw)
        assert self.test_size
        return hold_out(dataset.labels, self.test_size, *draw)

    def tested_rows(self, dataset: "Dataset", repeat: int, cell: tuple = ()) -> list[np.ndarray]:
        """The numbers of the rows that each of a repeat's splits tests."""
        if dataset.test:
            return [np.empty(0, np.intp)]
        if dataset.order and dataset.goes_forward:
            return dataset.order.futures(self.folds, self.test_size)
        folds = self._tested_in(dataset, repeat, cell)
        return [np.flatnonzero(folds == fold + 1) for fold in range(self.fold_count(dataset))]

    def training_rows(self, dataset: "Dataset", held: np.ndarray) -> np.ndarray:
        """The mask of the rows that a split trains on, if it tests those `held` out."""
        mask = np.ones(len(dataset.rows), bool)
        if dataset.order and len(held):
            mask = dataset.order.may_train(held)
            if self._keeps_copies_together(dataset):  # Copies cannot move in time, so they go.
                mask &= ~np.isin(dataset.copies, dataset.copies[held])
        elif dataset.order and dataset.order.forward:  # A test file follows the last row.
            mask = dataset.order.places < len(mask) - dataset.order.gap
        mask[held] = False
        return mask

    def sizes(self, dataset: "Dataset") -> tuple[np.ndarray, np.ndarray]:
        """How many rows its splits train on, and test. Only groups make repeats differ in that."""
        repeats = range(1, self.repeats + 1) if dataset.groups is not None else [1]
        if dataset.order:
            held = [rows for repeat in repeats for rows in self.tested_rows(dataset, repeat)]
            trained = [self.training_rows(dataset, rows).sum() for rows in held]
            return np.array(trained), np.array(list(map(len, held)))
        folds = (self._tested_in(dataset, repeat, ()) for repeat in repeats)
        tested = np.array([np.bincount(own, minlength=1 + (self.folds or 1))[1:] for own in folds])
        return len(dataset.rows) - tested, tested

    def sentence(self, dataset: "Dataset") -> str:
        summary = dataset.summary
        kind = "stratified" if self.stratify and dataset.classes else "unstratified"
        if dataset.test:
            how = f"on one given test set of {counted(len(dataset.test.labels), 'row')}"
        elif dataset.goes_forward:
            future = f"each of {self.folds} later stretches"
            if self.test_size:
                future = f"the last {100 * self.test_size:g}% of the rows"
            how = f"of training on the past by {summary.time} and testing on {future}"
        elif self.test_size:
            how = f"of {kind} hold-out of {100 * self.test_size:g}% of the rows"
        else:
            how = f"of {kind} {self.folds}-fold cross-validation"
        text = f"{counted(self.repeats, 'repeat')} {how}"
        if self.fold_count(dataset) > 1:
            text += ", each scored on its pooled predictions"
        if self.per_cell:
            text += ", drawn anew for each cell"
        if summary.group or summary.blocks:
            each = summary.group or f"of {summary.blocks} blocks of adjacent rows"
            text += f", keeping the rows of each {each} together"
        if summary.gap and (summary.time or not dataset.test):
            text += f", with a gap of {counted(summary.gap, 'row')} between training and test"
        return text

    def leading_score(self, dataset: "Dataset") -> str:
        return leading_score(dataset.target, self.score).name

    def decides_by(self, dataset: "Dataset") -> Score | None:
        """The score that classes are called for: the leading one if it can say, or the default."""
        if not dataset.classes or self.decision == "majority":
            return None
        score = leading_score(dataset.target, self.score)
        return leading_score(dataset.target) if score.power is None else score

    def _keeps_copies_together(self, dataset: "Dataset") -> bool:
        if self.duplicates == "auto":
            return not dataset.summary.copies_are_chance
        return self.duplicates == "together" and dataset.summary.duplicate_rows > 0

    def with_copies_grouped(self, dataset: "Dataset") -> "Dataset":
        if dataset.order or not self._keeps_copies_together(dataset):
            return dataset
        if dataset.groups is None:
            return replace(dataset, groups=dataset.copies)
        return replace(dataset, groups=merge_groups(dataset.groups, dataset.copies))

    def about_copies(self, dataset: "Dataset") -> str:
        """What is done with identical rows and why, as a sentence; empty if there are none."""
        if not (copies := dataset.summary.duplicate_rows):
            return ""
        if self._keeps_copies_together(dataset):
            done, reason = "stay together in every split", "they are too alike to be coincidence"
        else:
            done, reason = "count as ordinary samples", "they can be coincidence"
        if self.duplicates != "auto":
            reason = f"the study sets duplicates: {self.duplicates}"
        return f"Identical rows ({counted(copies, 'copy', 'copies')}) {done}, as {reason}."
