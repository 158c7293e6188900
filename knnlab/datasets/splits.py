"""The ways to split a dataset into training and test rows. Importing this needs no NumPy."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    import numpy as np

    from knnlab.datasets.dataset import Dataset


class Split(NamedTuple):
    training: np.ndarray  # a mask over the dataset's rows
    test_rows: np.ndarray
    test_labels: np.ndarray


@dataclass(frozen=True)
class Splitting(ABC):
    stratify: bool

    def folds(self) -> list[int | None]:
        """The folds of one repeat, from 1; or None if a repeat is a single split."""
        return [None]

    def split(self, dataset: Dataset, seed: int, fold: int | None) -> Split:
        tested = self.tested(dataset, seed, fold)
        return Split(~tested, dataset.rows.compress(tested, axis=0), dataset.labels[tested])

    def sentence(self) -> str:
        return f"{'stratified' if self.stratify else 'unstratified'} {self.called()}"

    @abstractmethod
    def tested(self, dataset: Dataset, seed: int, fold: int | None) -> np.ndarray:
        """A mask of the test rows."""

    @abstractmethod
    def most_tested(self, dataset: Dataset) -> int:
        """The size of the largest test set; 0 if some split would have none."""

    @abstractmethod
    def called(self) -> str:
        """Its name in a methods paragraph."""

    @abstractmethod
    def resolved(self) -> dict[str, Any]:
        """It in a config's terms."""


@dataclass(frozen=True)
class HoldOut(Splitting):
    share: float

    def tested(self, dataset: Dataset, seed: int, fold: int | None) -> np.ndarray:
        from knnlab.datasets.dealing import hold_out

        return hold_out(dataset.labels, self.share, self.stratify, seed)

    def most_tested(self, dataset: Dataset) -> int:
        return int(self.tested(dataset, 0, None).sum())

    def called(self) -> str:
        return f"hold-out of {100 * self.share:g}% of the rows"

    def resolved(self) -> dict[str, Any]:
        return {"test_size": self.share, "stratify": self.stratify}


@dataclass(frozen=True)
class CrossValidation(Splitting):
    count: int

    def folds(self) -> list[int | None]:
        return list(range(1, self.count + 1))

    def tested(self, dataset: Dataset, seed: int, fold: int | None) -> np.ndarray:
        from knnlab.datasets.dealing import fold_numbers

        return fold_numbers(dataset.labels, self.count, self.stratify, seed) + 1 == fold

    def most_tested(self, dataset: Dataset) -> int:
        rows = len(dataset.rows)
        return -(-rows // self.count) if rows >= self.count else 0

    def called(self) -> str:
        return f"{self.count}-fold cross-validation"

    def resolved(self) -> dict[str, Any]:
        return {"folds": self.count, "stratify": self.stratify}
