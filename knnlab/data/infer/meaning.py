"""Each column's role and values, with a record of the decisions made on the way."""

from typing import NamedTuple

from knnlab.data.infer.cells import Cells
from knnlab.data.infer.columns import Values, read_column, with_absence
from knnlab.data.infer.label_choice import choose_label
from knnlab.data.infer.labels import read_labels
from knnlab.data.infer.leaks import Leaks
from knnlab.data.infer.marks import Marks, marks_in
from knnlab.data.infer.subjects import group_names, groups_by_stem
from knnlab.data.questions import Question
from knnlab.data.source import Source
from knnlab.data.table import RawTable
from knnlab.errors import InputError, counted


class Meaning(NamedTuple):
    """Columns are known by their place in the table."""

    label: int
    label_reason: str
    labels: Values
    features: dict[int, Values]
    units: dict[int, str]
    dropped: dict[int, str]  # with the reason
    group: int | None
    group_by_stem: bool
    groups: list[str | None] | None  # each row's
    marks: Marks


def _given_roles(table: RawTable, source: Source) -> tuple[int | None, int | None, dict[int, str]]:
    """The label, the group and the dropped columns, as far as the user and the file name them."""
    grouping = source.group or source.group_stem
    label = table.find(source.label) if source.label else None
    group = table.find(grouping) if grouping else None
    asked = table.find_all(source.drop)
    if source.label and (label in asked or label == group):
        other = "the group" if label == group else "dropped"
        called = table.called(table.find(source.label))
        raise InputError(f"{source.label.place}: {called} is both the label and {other}.")
    unused = set(table.declared.unused) - table.find_all(source.keep)
    dropped = dict.fromkeys(unused, "not among the file's inputs") | dict.fromkeys(
        asked, "as asked"
    )
    return label, group, {i: why for i, why in dropped.items() if i not in (label, group)}


def _check_enough(table: RawTable, count: int) -> None:
    if count >= 2:
        return
    advice = "Use --keep for a column that looks like an id and is none."
    if len(table.columns) == 1:
        advice = "Cells may be separated by commas, semicolons, tabs, bars or spaces."
    raise InputError(
        f"{table.path}: a label and at least one feature are needed, "
        f"but it has {counted(count, 'usable column')}. {advice}"
    )


def _screen(table: RawTable, leaks: Leaks, trusted: set[int]) -> dict[int, str]:
    """The columns that are plainly no features. The table gets the questions about the others."""
    dropped = {}
    for column, values in leaks.columns.items():
        verdict = None if column in trusted else leaks.judge(column)
        if isinstance(verdict, str):
            dropped[column] = verdict
        elif isinstance(verdict, Question):
            table.questions.append(verdict)  # its first choice leaves the column out
        else:
            table.questions += values.questions
            table.notes += values.notes
    return dropped


def interpret(table: RawTable, source: Source) -> Meaning:
    """What is not clear is left in `table.questions`."""
    label, group, dropped = _given_roles(table, source)
    categorical = table.find_all(source.categorical)
    used = [i for i in range(len(table.columns)) if i not in dropped and i != group]
    _check_enough(table, len(used))
    cells = {i: Cells(table, i, source.missing) for i in used}
    marks = frozenset({source.decimal}) if source.decimal else marks_in(list(cells.values()))
    columns = {i: read_column(cells[i], marks, i in categorical) for i in used}

    reason = "as asked"
    if label is None:
        label, reason = choose_label(table, columns, source.task == "regression")
    del columns[label]
    labels = read_labels(cells[label], marks, source, label in categorical)

    trusted = table.find_all(source.keep) | categorical
    if table.declared.all_features:
        trusted = set(columns)
    dropped |= {i: "empty" for i, values in columns.items() if values.distinct == 0}
    columns = {i: values for i, values in columns.items() if i not in dropped}
    dropped |= _screen(table, Leaks(table, columns, label, labels, group is not None), trusted)
    features = {i: with_absence(columns[i]) for i in columns if i not in dropped}
    _check_enough(table, len(features) + 1)

    groups, by_stem = None, False
    if group is not None:
        subjects = Cells(table, group, source.missing)
        by_stem = bool(source.group_stem) or groups_by_stem(subjects)
        groups = group_names(subjects, by_stem)
    units = {i: cells[i].unit for i, values in features.items() if values.categories is None}
    units[label] = cells[label].unit
    return Meaning(label, reason, labels, features, units, dropped, group, by_stem, groups, marks)
