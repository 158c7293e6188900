"""From columns to their meaning, by an ordered list of rules. docs/data.md states them in words.

A rule takes what is decided so far, and returns it with its own decisions, notes and questions.
After a question, the rules go on as if its first choice had been made, to find the other ones.
"""

from knnlab.data.infer.cells import cells_of
from knnlab.data.infer.columns import as_feature, read_column
from knnlab.data.infer.decimal_marks import marks_in
from knnlab.data.infer.label_choice import label_column
from knnlab.data.infer.labels import label_values, labels_vary
from knnlab.data.infer.leaks import without_leaks
from knnlab.data.infer.meaning import Meaning
from knnlab.data.infer.samples import one_sheet, samples_in_columns, without_totals
from knnlab.data.infer.subjects import group_values
from knnlab.data.questions import Questions
from knnlab.data.source import Source
from knnlab.data.table import RawTable
from knnlab.errors import InputError, counted


def plain_numbers(so_far: Meaning) -> Meaning:
    return so_far.adding(cells=cells_of(so_far.table, so_far.source.missing))


def given_roles(so_far: Meaning) -> Meaning:
    """The label, the group and the dropped columns, as far as the user and the file name them."""
    table, source = so_far.table, so_far.source
    grouping = source.group or source.group_stem
    label = table.find(source.label) if source.label else so_far.label
    group = table.find(grouping) if grouping else None
    asked = table.find_all(source.drop)
    if source.label and (label in asked or label == group):
        other = "the group" if label == group else "dropped"
        raise InputError(
            f"{source.label.place}: {table.called(label)} is both the label and {other}."
        )
    unused = set(table.declared.unused) - table.find_all(source.keep)
    dropped = {
        i: "as asked" if i in asked else "not among the file's inputs" for i in unused | asked
    }
    return so_far.adding(
        label=label,
        label_reason="as asked" if source.label else "",
        group=group,
        dropped={i: why for i, why in dropped.items() if i not in (label, group)},
        categorical=frozenset(table.find_all(source.categorical)),
    )


def numbers_or_categories(so_far: Meaning) -> Meaning:
    """The table's decimal marks, and the values of each column that could be a feature."""
    unused, given = {*so_far.dropped, so_far.group}, so_far.source.decimal
    used = [cells for cells in so_far.cells if cells.column not in unused]
    marks = frozenset({given}) if given else marks_in(used)
    features = {x.column: read_column(x, marks, x.column in so_far.categorical) for x in used}
    return so_far.adding(marks=marks, features=features)


def enough_columns(so_far: Meaning) -> Meaning:
    count = len(so_far.features) + bool(so_far.labels.count)
    if count >= 2:
        return so_far
    advice = "Use --keep for a column that looks like an id and is none."
    if len(so_far.table.columns) == 1:
        advice = "Cells may be separated by commas, semicolons, tabs, bars or spaces."
    raise InputError(
        f"{so_far.table.path}: a label and at least one feature are needed, "
        f"but it has {counted(count, 'usable column')}. {advice}"
    )


def without_empty_columns(so_far: Meaning) -> Meaning:
    return so_far.dropping({i: "empty" for i, x in so_far.features.items() if not x.count})


def ordered_categories(so_far: Meaning) -> Meaning:
    return so_far.adding(features={i: as_feature(x) for i, x in so_far.features.items()})


RULES = (
    samples_in_columns,
    one_sheet,
    plain_numbers,
    without_totals,
    given_roles,
    numbers_or_categories,
    enough_columns,
    label_column,
    label_values,
    labels_vary,
    without_empty_columns,
    without_leaks,
    enough_columns,
    ordered_categories,
    group_values,
)


def interpret(table: RawTable, source: Source) -> Meaning:
    """Raises `Questions` if the table leaves any open."""
    meaning = Meaning(source, table)
    try:
        for rule in RULES:
            meaning = rule(meaning)
    except InputError:
        # The fault may only follow from a first choice that the user would not make.
        if not meaning.questions:
            raise
    if meaning.questions:
        raise Questions(source, meaning.questions)
    return meaning
