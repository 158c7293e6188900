"""Columns that may give the label away, and so are neither used nor dropped without a word."""

import numpy as np

from knnlab.data.infer.columns import Values
from knnlab.data.infer.ids import doubtful_id, evident_id
from knnlab.data.infer.label_choice import named_like_label
from knnlab.data.infer.meaning import Meaning
from knnlab.data.infer.subjects import repeated_subjects, shared_stems
from knnlab.data.questions import Question


def _copies_label(values: Values, labels: Values) -> bool:
    """Whether a column is the label again, perhaps under other names."""
    if values.has_over(labels.distinct) or values.distinct < labels.distinct or labels.count < 20:
        return False
    known = ~np.isnan(values.data + labels.data)
    own, theirs = values.data[known], labels.data[known]
    if labels.categories is None:
        return bool(np.array_equal(own, theirs))
    return len(np.unique(own + 1j * theirs)) == labels.distinct


def _judge(so_far: Meaning, column: int, grouped: bool, in_runs: bool) -> Question | str | None:
    """The question that a column raises, or why it is plainly no feature, or else None."""
    table, values, labels = so_far.table, so_far.features[column], so_far.labels

    def ask(problem: str, *keys: str) -> Question:
        if keys:
            problem += (
                ". If these are subjects, each one's rows must stay on one side of every split"
            )
        choices = [table.choice(key, column) for key in (*keys, "drop", "keep")]
        return Question(f"{table.called(column)} {problem}.", choices)

    if not grouped and (reason := shared_stems(values, len(labels.categories or []))):
        return ask(reason, "group_stem")
    if reason := evident_id(table, column, values):
        # Measurements that are stored as text differ in every row too.
        return None if values.questions and reason.startswith("different") else reason
    if _copies_label(values, labels) and (
        not labels.categories or named_like_label(table.names[column], table.names[so_far.label])
    ):
        return ask("is the label under another name")
    if reason := repeated_subjects(table, column, so_far.features, labels):
        return ask(reason) if grouped else ask(reason, "group")
    reason = doubtful_id(table, column, values, in_runs)
    return ask(reason) if reason else None


def without_leaks(so_far: Meaning) -> Meaning:
    table, labels, features = so_far.table, so_far.labels, so_far.features
    trusted = table.find_all(so_far.source.keep) | so_far.categorical
    changes = np.mean(labels.present[1:] != labels.present[:-1])
    in_runs = changes < 0.25 * labels.share_that_differ and len(features) > 1
    grouped = so_far.group is not None
    dropped, notes, questions = {}, [], []
    for column, values in features.items():
        judged = column not in trusted and not table.declared.all_features
        verdict = _judge(so_far, column, grouped, in_runs) if judged else None
        if isinstance(verdict, str):
            dropped[column] = verdict
        elif isinstance(verdict, Question):
            questions.append(verdict)
            grouped |= verdict.choices[0].key != "drop"
        else:
            if judged and _copies_label(values, labels):
                notes.append(f"{table.called(column)} alone gives the class away")
            notes += values.notes
            questions += values.questions
    return so_far.adding(notes, questions).dropping(dropped)
