"""Which column is the label. It is taken only where that is plain, and otherwise asked."""

import re

from knnlab.data.infer.columns import Values
from knnlab.data.infer.ids import evident_id
from knnlab.data.infer.labels import too_many_for_classes
from knnlab.data.infer.meaning import Meaning
from knnlab.data.questions import Question, Questions
from knnlab.data.table import LABEL_NAMES, RawTable, plain_name

_GENERIC = {"y", "class", "classes"}  # These also name a coordinate, and a class of travel.
_OTHER_ROLE = re.compile(r"\b(train|test|split|fold|set|batch|sex|gender)", re.I)
_MOST_LISTED = 100


def _named(table: RawTable, columns: dict[int, Values]) -> int | None:
    names = {i: plain_name(table.names[i]) for i in columns}
    named = [i for i, name in names.items() if name in LABEL_NAMES]
    named = [i for i in named if names[i] != "y"] or named
    if len(named) != 1 or (names[named[0]] in _GENERIC and named[0] != max(columns)):
        return None
    is_place = names[named[0]] == "y" and "x" in names.values() and len(names) > 2
    return None if is_place else named[0]


def _has_few_values(values: Values) -> bool:
    if values.categories is not None:
        return values.distinct > 1 and not too_many_for_classes(values)
    most = max(3, int(1.5 * len(values.data) ** 0.5))
    return values.is_whole and values.has_over(1) and not values.has_over(most)


def _sole_candidate(table: RawTable, columns: dict[int, Values]) -> int | None:
    """The only column of a few values, if it stands where labels do and holds words or codes."""
    few = [i for i, values in columns.items() if _has_few_values(values)]
    if len(few) != 1:
        return None
    column, values, name = few[0], columns[few[0]], plain_name(table.names[few[0]])
    if name in _GENERIC - {"y"}:
        return column
    is_unnamed = table.is_unnamed(column) or name == "y"
    if column != max(columns) and not (column == min(columns) and is_unnamed):
        return None
    if values.categories is None:
        are_codes = values.levels[0] in (-1, 0, 1) and values.levels[-1] <= values.distinct
        is_label = are_codes and is_unnamed  # Under any other name, 0 and 1 may be a feature.
    else:
        is_label = not (values.gaps or all(map(_OTHER_ROLE.match, values.categories[:2])))
    return column if is_label and not _OTHER_ROLE.search(name) else None


def label_column(so_far: Meaning) -> Meaning:
    """Much depends on the label, so if it is not clear, nothing further is asked."""
    table, columns = so_far.table, so_far.features
    if so_far.label_reason:
        return so_far
    if table.declared.label in columns:
        return so_far.adding(label=table.declared.label, label_reason="declared by the file")
    used = {i: x for i, x in columns.items() if x.count or not table.is_unnamed(i)} or columns
    if (label := _named(table, used)) is not None:
        return so_far.adding(label=label, label_reason="by its name")
    used = {
        i: values for i, values in used.items() if values.count and not evident_id(table, i, values)
    } or used
    if so_far.source.task != "regression" and (label := _sole_candidate(table, used)) is not None:
        return so_far.adding(label=label, label_reason="the only column of a few values")
    listed, problem = list(columns), "the label column is not clear."
    if len(listed) > _MOST_LISTED:
        problem += f" Of {len(listed):,} columns, the first and last ten are listed."
        listed = listed[:10] + listed[-10:]
    question = Question(problem, [table.choice("label", i) for i in listed], has_default=False)
    raise Questions(so_far.source, [*so_far.questions, question])
