"""The ways to split a dataset into training and test rows. Importing this needs no NumPy."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from knnlab.errors import counted

if TYPE_CHECKING:
    import numpy as np

    from knnlab.data.dataset import Dataset


class Split(NamedTuple):
    training: np.ndarray  # a mask over the dataset's rows
    test_rows: np.ndarray
    test_labels: np.ndarray


class Sizes(NamedTuple):
    """Of the splits of one repeat."""

    least_training: int
    least_tested: int
    most_tested: int


class Splitting(ABC):
    def folds(self) -> list[int | None]:
        """The folds of one repeat, from 1; or None if a repeat is a single split."""
        return [None]

    @abstractmethod
    def split(self, dataset: Dataset, seed: int, fold: int | None) -> Split:
        """The same seed gives the folds of the same repeat."""

    def sizes(self, dataset: Dataset, seed: int) -> Sizes:
        split = self.split(dataset, seed, None)
        return Sizes(int(split.training.sum()), len(split.test_labels), len(split.test_labels))

    @abstractmethod
    def phrase(self, dataset: Dataset) -> str:
        """Ends the sentence "We ran 5 repeats ..."."""

    @abstractmethod
    def resolved(self) -> dict[str, Any]:
        """It in a config's terms."""


def _testing(dataset: Dataset, tested: np.ndarray) -> Split:
    return Split(~tested, dataset.rows.compress(tested, axis=0), dataset.labels[tested])


def _stratified(stratify: bool, dataset: Dataset) -> str:
    return "stratified" if stratify and dataset.classes else "unstratified"


@dataclass(frozen=True)
class HoldOut(Splitting):
    stratify: bool
    share: float

    def split(self, dataset: Dataset, seed: int, fold: int | None) -> Split:
        from knnlab.data.dealing import hold_out

        tested = hold_out(dataset.labels, self.share, self.stratify, seed, dataset.groups)
        return _testing(dataset, tested)

    def phrase(self, dataset: Dataset) -> str:
        kind = _stratified(self.stratify, dataset)
        return f"of {kind} hold-out of {100 * self.share:g}% of the rows"

    def resolved(self) -> dict[str, Any]:
        return {"test_size": self.share, "stratify": self.stratify}


@dataclass(frozen=True)
class CrossValidation(Splitting):
    stratify: bool
    count: int

    def folds(self) -> list[int | None]:
        return list(range(1, self.count + 1))

    def _numbers(self, dataset: Dataset, seed: int) -> np.ndarray:
        from knnlab.data.dealing import fold_numbers

        return fold_numbers(dataset.labels, self.count, self.stratify, seed, dataset.groups)

    def split(self, dataset: Dataset, seed: int, fold: int | None) -> Split:
        return _testing(dataset, self._numbers(dataset, seed) + 1 == fold)

    def sizes(self, dataset: Dataset, seed: int) -> Sizes:
        import numpy as np

        sizes = np.bincount(self._numbers(dataset, seed), minlength=self.count).tolist()
        return Sizes(len(dataset.rows) - max(sizes), min(sizes), max(sizes))

    def phrase(self, dataset: Dataset) -> str:
        return f"of {_stratified(self.stratify, dataset)} {self.count}-fold cross-validation"

    def resolved(self) -> dict[str, Any]:
        return {"folds": self.count, "stratify": self.stratify}


@dataclass(frozen=True)
class GivenTest(Splitting):
    """Train on all rows, and test on the dataset's own test file."""

    def split(self, dataset: Dataset, seed: int, fold: int | None) -> Split:
        import numpy as np

        assert dataset.test
        return Split(np.ones(len(dataset.rows), bool), dataset.test.rows, dataset.test.labels)

    def phrase(self, dataset: Dataset) -> str:
        assert dataset.test
        return f"on one given test set of {counted(len(dataset.test.labels), 'row')}"

    def resolved(self) -> dict[str, Any]:
        return {}
