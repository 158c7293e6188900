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
from knnlab.data.infer.decimal_marks import DecimalMarks
from knnlab.data.infer.meaning import Meaning
from knnlab.data.questions import Choice, Question
from knnlab.data.source import Source
from knnlab.data.table import plain_name
from knnlab.errors import InputError, counted, quoted

_CODE = re.compile(r"0\d+")  # 01 and 001 are two codes, not one number
_FEW_CLASSES, _MANY_CLASSES = 10, 20
_EVERY, _NONE = re.compile(".*"), re.compile("(?!)")


def too_many_for_classes(values: Values) -> bool:
    return values.distinct > max(_MANY_CLASSES, values.count / 2)


def _task(name: str, numbers: Values) -> str | None:
    """What a label of numbers is for, or None if it could be classes or amounts."""
    distinct, rows = numbers.distinct, numbers.count
    if distinct <= (_FEW_CLASSES if numbers.is_whole else min(_FEW_CLASSES, rows) / 2):
        return "classification"
    if not numbers.is_whole or distinct > max(_MANY_CLASSES, rows / 2):
        return None if distinct <= min(_MANY_CLASSES, rows / 2) else "regression"
    # Codes of classes count up from 0 or 1 and are about equally common, unlike amounts.
    counts = np.unique(numbers.present, return_counts=True)[1]
    count_up = numbers.levels[0] in (0, 1) and numbers.levels[-1] - numbers.levels[0] < distinct
    are_even = 4 * counts.min() >= counts.max() > 1
    named = "class" in plain_name(name) and distinct <= rows / 5
    if count_up and (are_even or named):
        return "classification"
    return None if count_up or are_even or named or distinct <= _MANY_CLASSES else "regression"


def _tally(cells: Cells, values: Values) -> str:
    rows = counted(values.count, "row")
    column = cells.table.called(cells.column)
    return f"the label, {column}, has {values.distinct:,} different values in {rows}"


def _quantity(cells: Cells, numbers: Values, numbers_only: bool | None) -> Values:
    if cells.words and not (numbers_only and numbers.distinct > 1):
        if not cells.holds_numbers:
            place = f"{cells.table.path}, {cells.cell(cells.words[0])}"
            raise InputError(f"{place} is no number to predict.")
        problem = f"{word_problem(cells)} Correct it, unless it marks a missing value."
        numbers.questions.append(Question(problem, [missing_choice(cells)]))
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


def _with_or_without_case(cells: Cells, ignore_case: bool | None) -> Values:
    """Classes that differ in letter case are merged unasked only where a few cells are mistyped."""
    merged, apart = (as_categories(cells, False, doubted) for doubted in (_NONE, _EVERY))
    if ignore_case or not apart.questions:
        return merged
    # Typing gives yes, Yes and YES. It does not give hid and hId, or codes such as Aa and AA.
    as_typed = all(x in (x.lower(), x.upper(), x.title(), x.capitalize()) for x in cells.texts)
    as_typed &= not as_categories(cells, exact=False).questions
    spellings, usual = apart.present.astype(np.intp), np.zeros(merged.distinct)
    np.maximum.at(usual, merged.present.astype(np.intp), np.bincount(spellings)[spellings])
    if as_typed and merged.count - usual.sum() <= merged.count / 20:
        return merged
    problem, (as_written,), _ = apart.questions[0]
    classes, choices = apart, [as_written, Choice("ignore_case", remark="one class")]
    if as_typed:
        classes, choices = merged, choices[::-1]
    classes.questions = [Question(problem, choices)]
    return classes


def _named_classes(cells: Cells, ignore_case: bool | None = None) -> Values:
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
    classes = _with_or_without_case(cells, ignore_case)
    classes.questions += questions
    return classes


def _read(cells: Cells, marks: DecimalMarks, source: Source, categorical: bool) -> Values:
    declared = categorical or cells.kind == "categories"
    if declared and source.task != "regression":
        return as_categories(cells, exact=True)
    numbers = as_numbers(cells, marks)
    # A word among a few numbers is one more class. Among measurements, it spoils them.
    task = source.task or "classification"
    if cells.holds_numbers and not source.task:
        task = _task(cells.table.names[cells.column], numbers) or ""
    if not task:
        problem = f"{_tally(cells, numbers)}, which could be amounts or classes."
        choices = [Choice("task", "regression"), Choice("task", "classification")]
        numbers.questions.insert(0, Question(problem, choices, has_default=False))
    if task != "classification":
        return _quantity(cells, numbers, source.numbers_only)
    if not cells.words or (source.numbers_only and cells.holds_numbers):
        return _numbered_classes(cells, numbers, given_mark=bool(source.decimal))
    classes = _named_classes(cells, source.ignore_case)
    if too_many_for_classes(classes) and not source.task:
        problem = f"{_tally(cells, classes)}. Check that these are classes."
        classes.questions.append(Question(problem, [Choice("task", "classification")]))
    return classes


def _label_error(so_far: Meaning, problem: str) -> InputError:
    table = so_far.table
    return InputError(f"{table.path}, {table.called(so_far.label)}: {problem}. Check --label.")


def label_values(so_far: Meaning) -> Meaning:
    """A quantity, or classes numbered by first appearance, so that their names never matter."""
    cells = so_far.cells[so_far.label]
    if cells.kind == "lists":
        raise _label_error(so_far, "it holds lists, and a label is one value")
    labels = _read(cells, so_far.marks, so_far.source, so_far.label in so_far.categorical)
    questions = []
    for question in labels.questions:
        choices = [choice for choice in question.choices if choice.key != "drop"]
        if not choices:
            raise InputError(f"{so_far.table.path}, {question.problem}")
        questions.append(question._replace(choices=choices))
    features = {i: values for i, values in so_far.features.items() if i != so_far.label}
    return so_far.adding(labels.notes, questions, labels=labels, features=features)


def labels_vary(so_far: Meaning) -> Meaning:
    if so_far.labels.distinct == 0:
        raise _label_error(so_far, "every row's label is missing")
    if so_far.labels.distinct == 1:
        found = "1 class" if so_far.labels.categories else "1 value"
        problem = f"the label is constant, with {found}, so there is nothing to predict"
        raise _label_error(so_far, problem)
    return so_far
