"""What has been decided about a table. Each rule in `rules.py` adds to it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from knnlab.data.infer.cells import Cells
from knnlab.data.infer.columns import Values
from knnlab.data.infer.decimal_marks import DecimalMarks
from knnlab.data.questions import Question
from knnlab.data.source import Source
from knnlab.data.table import RawTable


@dataclass(frozen=True)
class Meaning:
    """Columns are known by their place in the table."""

    source: Source
    table: RawTable
    cells: list[Cells] = field(default_factory=list)
    measure: bool = False  # Leaks are measured for a study, and not for a single model.
    marks: DecimalMarks = frozenset()
    features: dict[int, Values] = field(default_factory=dict)  # Rules take columns out of these.
    dropped: dict[int, str] = field(default_factory=dict)  # Each has its reason.
    ids: dict[int, Values] = field(default_factory=dict)  # These are among the dropped.
    doubts: dict[int, str] = field(default_factory=dict)  # Why a feature may be none.
    categorical: frozenset[int] = frozenset()  # The user says that these are categories.
    label: int = -1
    label_reason: str = ""  # It is empty until the label is known.
    labels: Values = field(default_factory=lambda: Values(np.empty(0)))
    group: int | None = None
    group_by_stem: bool = False
    groups: list[str | None] | None = None  # Each row has its group's name, or None.
    time: int | None = None
    times: np.ndarray | None = None  # Each row has a number that grows with its time.
    notes: tuple[str, ...] = ()
    questions: tuple[Question, ...] = ()

    @property
    def unvouched(self) -> dict[int, Values]:
        """The features that the user has not vouched for."""
        vouched = self.table.find_all(self.source.keep) | self.categorical
        return {i: values for i, values in self.features.items() if i not in vouched}

    def adding(
        self, notes: Iterable[str] = (), questions: Iterable[Question] = (), **decisions: Any
    ) -> "Meaning":
        notes, questions = (*self.notes, *notes), (*self.questions, *questions)
        return replace(self, notes=notes, questions=questions, **decisions)

    def dropping(self, reasons: dict[int, str]) -> "Meaning":
        features = {i: values for i, values in self.features.items() if i not in reasons}
        return replace(self, features=features, dropped=self.dropped | reasons)
