"""How a study splits, prepares and scores its rows."""

from dataclasses import dataclass, replace
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from knnlab.core.scores import leading_score
from knnlab.data.splits import derive_seed, fold_numbers, hold_out, merge_groups
from knnlab.errors import counted

if TYPE_CHECKING:
    from knnlab.data.dataset import Dataset


class Split(NamedTuple):
    training: np.ndarray  # a mask over the dataset's rows
    test_rows: np.ndarray
    test_labels: np.ndarray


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
    seed: int

    @property
    def per_cell(self) -> bool:
        """Whether each cell of a table has splits of its own."""
        return self.splits == "per-cell"

    def rounds(self, has_test_file: bool) -> list[tuple[int, int | None]]:
        """Each repeat and fold, from 1. A repeat that is a single split has no fold."""
        folds = range(1, self.folds + 1) if self.folds and not has_test_file else [None]
        return list(product(range(1, self.repeats + 1), folds))

    def _tested_in(self, dataset: "Dataset", repeat: int, cell: tuple) -> np.ndarray:
        """The fold in which each row is tested, from 1. A hold-out gives its training rows 0."""
        draw = self.stratify, derive_seed("split", self.seed, repeat, *cell), dataset.groups
        if self.folds:
            return 1 + fold_numbers(dataset.labels, self.folds, *draw)
        assert self.test_size
        return hold_out(dataset.labels, self.test_size, *draw)

    def split(self, dataset: "Dataset", repeat: int, fold: int | None, cell: tuple = ()) -> Split:
        if dataset.test:
            return Split(np.ones(len(dataset.rows), bool), dataset.test.rows, dataset.test.labels)
        tested = self._tested_in(dataset, repeat, cell) == (fold or 1)
        return Split(~tested, dataset.rows.compress(tested, axis=0), dataset.labels[tested])

    def tested_sizes(self, dataset: "Dataset") -> np.ndarray:
        """How many rows its splits test. Repeats differ in that only where there are groups."""
        repeats = range(1, self.repeats + 1) if dataset.groups is not None else [1]
        folds = (self._tested_in(dataset, repeat, ()) for repeat in repeats)
        return np.array([np.bincount(own, minlength=1 + (self.folds or 1))[1:] for own in folds])

    def sentence(self, dataset: "Dataset") -> str:
        kind = "stratified" if self.stratify and dataset.classes else "unstratified"
        if dataset.test:
            how = f"on one given test set of {counted(len(dataset.test.labels), 'row')}"
        elif self.test_size:
            how = f"of {kind} hold-out of {100 * self.test_size:g}% of the rows"
        else:
            how = f"of {kind} {self.folds}-fold cross-validation"
        text = f"{counted(self.repeats, 'repeat')} {how}"
        if self.per_cell:
            text += ", drawn anew for each cell"
        if group := dataset.summary.group:
            text += f", keeping the rows of each {group} together"
        return text

    def leading_score(self, dataset: "Dataset") -> str:
        return leading_score(dataset.target, self.score).name

    def _keeps_copies_together(self, dataset: "Dataset") -> bool:
        if self.duplicates == "auto":
            return not dataset.summary.copies_are_chance
        return self.duplicates == "together" and dataset.summary.duplicate_rows > 0

    def with_copies_grouped(self, dataset: "Dataset") -> "Dataset":
        if not self._keeps_copies_together(dataset):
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
