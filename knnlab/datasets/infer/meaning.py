"""Each column's role and values, with a record of the decisions made on the way."""

from typing import Any, NamedTuple

from knnlab.datasets.infer.columns import (
    Cells,
    Values,
    as_categories,
    checked_numbers,
    decimal_marks,
    overview,
)
from knnlab.datasets.infer.ids import doubtful_id, evident_id
from knnlab.datasets.infer.label_choice import choose_label, copies_label, named_like_label
from knnlab.datasets.infer.labels import read_labels
from knnlab.datasets.source import Source
from knnlab.datasets.table import RawTable
from knnlab.errors import InputError, counted


class Meaning(NamedTuple):
    label: int
    labels: Values
    features: dict[int, Values]  # by their place in the table
    units: dict[int, str]
    decisions: dict[str, Any]


def _ask_about_leaks(
    table: RawTable, columns: dict[int, Values], label: int, labels: Values
) -> None:
    """Stop at columns that may give the class away."""
    doubts = []
    for i, values in columns.items():
        reason = doubtful_id(table, i, values)
        doubt = reason and f"may be an id, as {reason}"
        if copies_label(values, labels):
            if named_like_label(table.names[i], table.names[label]):
                doubt = "is the label under another name"
            else:
                table.notes.append(f"{table.called(i)} alone gives the class away")
        if doubt:
            options = f"{table.option('drop', i)} or {table.option('keep', i)}"
            doubts.append(f"{table.called(i)} {doubt}: add {options}.")
    if doubts:
        raise InputError(f"{table.path}: " + "\n".join(doubts[:10]))


def _feature_values(cells: Cells, marks: set[str], exact: bool) -> Values:
    table, kind = cells.table, cells.table.declared_kinds.get(cells.column)
    if exact or kind == "categorical" or not (cells.is_numeric or kind == "numeric"):
        return as_categories(cells, exact or kind == "categorical")
    options = (table.option(flag, cells.column) for flag in ("categorical", "drop"))
    advice = "If the column holds no measurements, add {} or {}.".format(*options)
    return checked_numbers(cells, marks, advice)


def interpret(table: RawTable, source: Source) -> Meaning:
    keep, categorical = table.find_all(source.keep), table.find_all(source.categorical)
    dropped = dict.fromkeys(set(table.declared_unused) - keep, "not among the file's inputs")
    asked = table.find_all(source.drop)
    dropped |= dict.fromkeys(asked, "as asked")
    label, reason = table.find(source.label) if source.label else None, "as asked"
    if source.label and label in asked:
        raise InputError(
            f"{source.label.place}: {table.called(label)} is both the label and dropped."
        )
    dropped.pop(label, None)  # type: ignore[arg-type]

    cells = {i: Cells(table, i) for i in range(len(table.columns)) if i not in dropped}
    marks = decimal_marks(list(cells.values()), source.decimal)
    seen = {i: overview(column, marks) for i, column in cells.items()}
    trusted = keep | categorical | {label, table.declared_label if label is None else None}
    dropped |= {i: why for i in seen if i not in trusted and (why := evident_id(table, i, seen[i]))}
    seen = {i: values for i, values in seen.items() if i not in dropped}
    if len(seen) < 2:
        raise InputError(
            f"{table.path}: a label and at least one feature are needed, "
            f"but it has {counted(len(seen), 'usable column')}. "
            "Cells may be separated by commas, semicolons, tabs, bars or spaces."
        )
    if label is None:
        label, reason = choose_label(table, seen)
    del seen[label]
    features = {i: _feature_values(cells[i], marks, i in categorical) for i in seen}
    labels = read_labels(cells[label], marks, label in categorical)
    _ask_about_leaks(table, {i: seen[i] for i in seen if i not in trusted}, label, labels)
    decisions = {
        "header": table.header is not None,
        "decimal": "comma" if marks == {"comma"} else "point",
        "label": table.names[label],
        "label_reason": reason,
        "dropped": {table.names[i]: dropped[i] for i in sorted(dropped)},
        "notes": table.notes,
    }
    return Meaning(label, labels, features, {i: cells[i].unit for i in features}, decisions)
