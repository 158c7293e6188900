"""From columns to their meaning, by an ordered list of rules. docs/data.md states them in words.

A rule takes what is decided so far, and returns it with its own decisions, notes and questions.
After a question, the rules go on as if its first choice had been made, to find the other ones.
"""

from dataclasses import replace

from knnlab.data.infer.cells import cells_of
from knnlab.data.infer.columns import as_feature, read_column
from knnlab.data.infer.decimal_marks import marks_in
from knnlab.data.infer.ids import without_ids
from knnlab.data.infer.label_choice import label_column
from knnlab.data.infer.labels import label_values, labels_vary
from knnlab.data.infer.meaning import Meaning
from knnlab.data.infer.roles import group_values, time_values
from knnlab.data.infer.samples import one_sheet, samples_in_columns, without_totals
from knnlab.data.infer.sentinels import sentinels
from knnlab.data.leaks.check import without_leaks
from knnlab.data.questions import Choice, Question, Questions
from knnlab.data.source import Source
from knnlab.data.table import RawTable
from knnlab.errors import InputError, counted, listed


def plain_numbers(so_far: Meaning) -> Meaning:
    return so_far.adding(cells=cells_of(so_far.table, so_far.source.missing))


def given_roles(so_far: Meaning) -> Meaning:
    """The label, the group and the dropped columns, as far as the user and the file name them."""
    table, source = so_far.table, so_far.source
    grouping = source.group or source.group_stem
    label = table.find(source.label) if source.label else so_far.label
    group = table.find(grouping) if grouping else None
    by_rows = source.time and source.time.text.lower() == "rows" and not table.matches("rows")
    time = table.find(source.time) if source.time and not by_rows else None
    asked = table.find_all(source.drop)
    if source.label and label in (*asked, group, time):
        other = {group: "the group", time: "the time"}.get(label, "dropped")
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
        time=time,
        dropped={i: why for i, why in dropped.items() if i not in (label, group, time)},
        categorical=frozenset(table.find_all(source.categorical)),
    )


def numbers_or_categories(so_far: Meaning) -> Meaning:
    """The table's decimal marks, and the values of each column that could be a feature."""
    unused, given = {*so_far.dropped, so_far.group}, so_far.source.decimal
    unused |= {so_far.time} - so_far.table.find_all(so_far.source.keep)
    used = [cells for cells in so_far.cells if cells.column not in unused]
    marks = frozenset({given}) if given else marks_in(used)
    only = bool(so_far.source.numbers_only)
    features = {x.column: read_column(x, marks, x.column in so_far.categorical, only) for x in used}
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


def without_sentinels(so_far: Meaning) -> Meaning:
    table, source, questions = so_far.table, so_far.source, []
    if not source.is_checked:
        return so_far
    for number, columns in sentinels(so_far.unvouched).items():
        kept = ",".join(table.choice("keep", column).value for column in columns)
        names = listed(map(table.called, columns), 3)
        problem = f"{number:g} lies far from all other values of {names}. It may mark a gap."
        questions.append(
            Question(problem, [Choice("missing", f"{number:.12g}"), Choice("keep", kept)])
        )
        source = replace(source, missing=(*source.missing, f"{number:.12g}"))
    if not questions:
        return so_far
    return numbers_or_categories(plain_numbers(so_far.adding([], questions, source=source)))


def what_features_leave_open(so_far: Meaning) -> Meaning:
    notes = [note for values in so_far.features.values() for note in values.notes]
    questions = [question for values in so_far.features.values() for question in values.questions]
    return so_far.adding(notes, questions)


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
    without_sentinels,
    label_values,
    labels_vary,
    without_empty_columns,
    without_ids,
    without_leaks,
    what_features_leave_open,
    enough_columns,
    ordered_categories,
    group_values,
    time_values,
)


def interpret(table: RawTable, source: Source, measure: bool) -> Meaning:
    """What the table means, with its open questions. Leaks are looked for only with `measure`."""
    meaning = Meaning(source, table, measure=measure)
    try:
        for rule in RULES:
            meaning = rule(meaning)
    except InputError as error:
        # The fault may only follow from a first choice that the user would not make.
        if isinstance(error, Questions) or not meaning.questions:
            raise
        raise Questions(source, meaning.questions) from None
    return meaning
