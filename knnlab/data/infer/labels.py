"""The label column: classes, or a quantity to predict."""

import re

import numpy as np

from knnlab.core.hashing import by_appearance
from knnlab.data.infer.cells import Cells
from knnlab.data.infer.columns import (
    Values,
    as_categories,
    as_numbers,
    missing_choice,
    word_problem,
)
from knnlab.data.infer.marks import Marks
from knnlab.data.questions import Choice, Question
from knnlab.data.source import Source
from knnlab.errors import InputError, counted, quoted

_CODE = re.compile(r"0\d+")  # 01 and 001 are two codes, not one number
_MANY_CLASSES = 20


def too_many_for_classes(values: Values) -> bool:
    rows = values.count
    if values.is_whole:
        return values.distinct > max(_MANY_CLASSES, rows / (2 if values.categories else 5))
    return values.distinct > min(10, rows / 2)


def _tally(cells: Cells, values: Values) -> str:
    rows = counted(values.count, "row")
    column = cells.table.called(cells.column)
    return f"the label, {column}, has {values.distinct:,} different values in {rows}"


def _is_quantity(cells: Cells, numbers: Values, task: str | None) -> bool:
    if task:
        return task == "regression"
    if not too_many_for_classes(numbers):
        if numbers.distinct > _MANY_CLASSES:
            note = "its numbers are read as classes; if they are amounts, add --task regression"
            cells.table.notes.append(f"{_tally(cells, numbers)}: {note}")
        return False
    repeats = numbers.distinct <= min(_MANY_CLASSES, numbers.count / 2)
    if numbers.is_whole or repeats:
        problem = f"{_tally(cells, numbers)}, which could be amounts or classes."
        choices = [Choice("task", "regression"), Choice("task", "classification")]
        cells.table.questions.append(Question(problem, choices))
    return True


def _quantity(cells: Cells, numbers: Values) -> Values:
    table = cells.table
    if cells.words:
        if not missing_choice(cells) or numbers.distinct < 2:
            raise InputError(f"{table.path}, {cells.cell(cells.words[0])} is no number to predict.")
        problem = f"{word_problem(cells)} Correct it, unless it marks a missing value."
        numbers.questions.append(Question(problem, missing_choice(cells)))
    return numbers


def _numbered_classes(cells: Cells, numbers: Values, given_mark: bool) -> Values:
    """Classes by value, so that 1 and 1.0 are one. Each is named as it first appears."""
    if any(map(_CODE.fullmatch, cells.texts)):
        return _named_classes(cells)
    rows = np.flatnonzero(~np.isnan(numbers.data))
    codes, firsts = by_appearance(numbers.data[rows])
    data = np.full(len(numbers.data), np.nan)
    data[rows] = codes
    names = [cells.texts[place] for place in cells.places[rows[firsts]]]
    classes = Values(data, names, numbers.questions)
    if not (numbers.is_whole or given_mark):
        respelled = cells.places[rows] != cells.places[rows[firsts]][codes]
        for row in rows[respelled & (numbers.data[rows] % 1 != 0)][:1]:
            cell, other = cells.table.cell(row, cells.column), quoted(names[int(data[row])])
            mark = "comma" if "," in other else "point"
            apart = cells.table.choice("categorical", cells.column, "two classes")
            problem = f"{cell} is the same number as {other}, but they could be two codes."
            question = Question(problem, [apart, Choice("decimal", mark, "one class")])
            classes = as_categories(cells, exact=True)
            classes.questions = [question]
    return classes


def _named_classes(cells: Cells) -> Values:
    """'NA' on a few rows is a missing label. On many it may be a class, such as North America."""
    questions = []
    doubtful = np.flatnonzero(cells.gaps & ~cells.blanks).tolist()
    for place in [] if cells.table.declared.kinds.get(cells.column) else doubtful:
        count = int((cells.places == place).sum())
        if count <= max(2, len(cells.places) / 20):
            cells.blanks[place] = True
            continue
        choices = [
            cells.table.choice("categorical", cells.column, "it is a class"),
            Choice("missing", cells.texts[place], "those rows have no label"),
        ]
        questions.append(Question(f"{cells.cell(place)} is the label of {count:,} rows.", choices))
    classes = as_categories(cells, exact=False)
    classes.questions += questions
    return classes


def _read(cells: Cells, marks: Marks, source: Source, categorical: bool) -> Values:
    declared = categorical or cells.kind == "categories"
    if declared and source.task != "regression":
        return as_categories(cells, exact=True)
    numbers = as_numbers(cells, marks)
    if source.task == "regression" or cells.holds_numbers:
        # A word among a few numbers is one more class. Among measurements, it spoils them.
        may_be_quantity = not cells.words or source.task or too_many_for_classes(numbers)
        if may_be_quantity and _is_quantity(cells, numbers, source.task):
            return _quantity(cells, numbers)
    if not cells.words:
        return _numbered_classes(cells, numbers, given_mark=bool(source.decimal))
    classes = _named_classes(cells)
    if too_many_for_classes(classes) and not source.task:
        problem = f"{_tally(cells, classes)}. Check that these are classes."
        classes.questions.append(Question(problem, [Choice("task", "classification")]))
    return classes


def read_labels(cells: Cells, marks: Marks, source: Source, categorical: bool) -> Values:
    """A quantity, or classes numbered by first appearance, so that their names never matter."""
    table, where = cells.table, f"{cells.table.path}, {cells.table.called(cells.column)}"
    if cells.kind == "lists":
        raise InputError(f"{where}: it holds lists, and a label is one value. Check --label.")
    labels = _read(cells, marks, source, categorical)
    for question in labels.questions:
        choices = [choice for choice in question.choices if choice.key != "drop"]
        if not choices:
            raise InputError(f"{table.path}, {question.problem}")
        table.questions.append(Question(question.problem, choices))
    table.notes += labels.notes
    if labels.distinct == 0:
        raise InputError(f"{where}: every row's label is missing. Check --label.")
    if labels.distinct == 1:
        found = "1 class" if labels.categories else "1 value"
        raise InputError(
            f"{where}: the label is constant, with {found}, so there is nothing to predict. "
            "Check --label."
        )
    return labels
