"""Columns that may give the label away, and so are neither used nor dropped without a word."""

import numpy as np

from knnlab.data.infer.columns import Values
from knnlab.data.infer.ids import doubtful_id, evident_id
from knnlab.data.infer.label_choice import named_like_label
from knnlab.data.infer.subjects import repeated_subjects, shared_stems
from knnlab.data.questions import Question
from knnlab.data.table import RawTable


class Leaks:
    """Judges the `columns` that could be features. `grouped`: the rows already have groups."""

    def __init__(
        self, table: RawTable, columns: dict[int, Values], label: int, labels: Values, grouped: bool
    ) -> None:
        self.table, self.columns, self.label, self.labels = table, columns, label, labels
        self.grouped = grouped
        changes = np.mean(labels.present[1:] != labels.present[:-1])
        self.sorted_labels = changes < 0.25 * labels.share_that_differ and len(columns) > 1

    def _ask(self, column: int, problem: str, *keys: str) -> Question:
        choices = [self.table.choice(key, column) for key in (*keys, "drop", "keep")]
        return Question(f"{self.table.called(column)} {problem}.", choices)

    def _ask_to_group(self, column: int, reason: str, key: str) -> Question:
        if self.grouped:
            return self._ask(column, reason)
        self.grouped = True
        advice = "If these are subjects, each one's rows must stay on one side of every split"
        return self._ask(column, f"{reason}. {advice}", key)

    def _copies_label(self, values: Values) -> bool:
        """Whether a column is the label again, perhaps under other names."""
        labels = self.labels
        if values.distinct != labels.distinct or labels.count < 20:
            return False
        known = ~np.isnan(values.data + labels.data)
        own, theirs = values.data[known], labels.data[known]
        if labels.categories is None:
            return bool(np.array_equal(own, theirs))
        return len(np.unique(own + 1j * theirs)) == labels.distinct

    def judge(self, column: int) -> Question | str | None:
        """The question that a column raises, or why it is plainly no feature, or else None."""
        table, values = self.table, self.columns[column]
        classes = len(self.labels.categories or [])
        if not self.grouped and (reason := shared_stems(values, classes)):
            return self._ask_to_group(column, reason, "group_stem")
        if reason := evident_id(table, column, values):
            # Measurements that are stored as text differ in every row too.
            return None if values.questions and reason.startswith("different") else reason
        if self._copies_label(values):
            if not classes or named_like_label(table.names[column], table.names[self.label]):
                return self._ask(column, "is the label under another name")
            table.notes.append(f"{table.called(column)} alone gives the class away")
        if reason := repeated_subjects(table, column, self.columns, self.labels):
            return self._ask_to_group(column, reason, "group")
        if reason := doubtful_id(table, column, values, self.sorted_labels):
            return self._ask(column, reason)
        return None
