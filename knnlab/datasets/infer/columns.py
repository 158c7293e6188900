"""What each column holds: numbers, or categories."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from knnlab.datasets.infer.cells import Cells
from knnlab.datasets.infer.marks import Marks, numbers_in
from knnlab.datasets.questions import Choice, Question
from knnlab.datasets.table import spelling
from knnlab.errors import quoted

LARGEST_VALUE = 1e30
_FEW_VALUES, _FEW_WORDS = 10, 5


@dataclass
class Values:
    """A column as its numbers, or as places in `categories`. NaN is a missing value.

    `questions` and `notes` matter only if the column is used.
    """

    data: np.ndarray
    categories: list[str] | None = None
    questions: list[Question] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @cached_property
    def gaps(self) -> int:
        return int(np.count_nonzero(np.isnan(self.data))) if self.data.dtype.kind == "f" else 0

    @property
    def present(self) -> np.ndarray:
        return self.data[~np.isnan(self.data)] if self.gaps else self.data

    @property
    def levels(self) -> np.ndarray:
        ordered = np.sort(self.present)
        return np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])

    @cached_property
    def distinct(self) -> int:
        return len(self.levels)

    @cached_property
    def is_whole(self) -> bool:
        present = self.present
        return present.dtype.kind != "f" or bool((present == np.floor(present)).all())


def by_appearance(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A number from 0 for each key, in order of first appearance, and where each first stands."""
    _, firsts, codes = np.unique(keys, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[codes], np.sort(firsts)


def missing_choice(cells: Cells) -> list[Choice]:
    """The option that makes the column's words missing values, if they are few enough to list."""
    words = [cells.texts[place] for place in cells.words[: _FEW_WORDS + 1]]
    if len(words) > _FEW_WORDS or not all("," not in x and x.isprintable() for x in words):
        return []
    return [Choice("missing", ",".join(words))]


def as_numbers(cells: Cells, marks: Marks) -> Values:
    """The column's numbers, with any words as missing values."""
    data, question = numbers_in(cells, marks)
    for word in cells.missing:
        with suppress(ValueError):  # a number such as -999, however it is spelled
            if (found := data == float(word)).any():
                data = np.where(found, np.nan, data)
    values = Values(data, questions=[question] if question else [])
    if data.dtype.kind == "f" and len(huge := np.flatnonzero(np.abs(data) > LARGEST_VALUE)):
        problem = (
            f"{cells.table.cell(huge[0], cells.column)} is too large to measure distances with. "
            f"The limit is ±{LARGEST_VALUE:g}."
        )
        choices = [cells.table.choice("drop", cells.column)]
        if len(np.unique(data[huge])) == 1:
            choices.insert(0, Choice("missing", str(data[huge[0]])))
        values.questions.append(Question(problem, choices))
        values.data = np.where(np.abs(data) > LARGEST_VALUE, np.nan, data)
    return values


def as_categories(cells: Cells, exact: bool) -> Values:
    """The column's categories, numbered by first appearance.

    Unless `exact`, `Rose` and `rose.` are one category. Codes such as `Aa` and `AA`
    may well be two, so they raise a question.
    """
    seen: dict[str, int] = {}
    categories: list[str] = []
    codes = np.full(len(cells.texts), np.nan)
    for place in np.flatnonzero(~cells.blanks).tolist():
        text = cells.texts[place]
        codes[place] = code = seen.setdefault(text if exact else spelling(text), len(seen))
        if code == len(categories):
            categories.append(text)
        elif len(text) < 3 and text != text.swapcase() and text.lower() not in ("no", "na"):
            problem = (
                f"{cells.cell(place)} differs from {quoted(categories[code])} only in letter case. "
                "Spell them alike, unless they are two categories."
            )
            apart = as_categories(cells, exact=True)
            apart.questions = [Question(problem, [cells.table.choice("categorical", cells.column)])]
            return apart
    values = Values(codes[cells.places], categories)
    if len(categories) < np.count_nonzero(~cells.blanks):
        values.notes.append(
            f"letter case and final full stops ignored in {cells.table.called(cells.column)}"
        )
    return values


def word_problem(cells: Cells) -> str:
    return f"{cells.cell(cells.words[0])} is not a number, but the column holds numbers."


def _numbers_with_words(cells: Cells, marks: Marks) -> Values:
    """Codes such as 2, 3 and 5more, or measurements with a remark such as n.d."""
    categorical, drop = (cells.table.choice(key, cells.column) for key in ("categorical", "drop"))
    numbers = as_numbers(cells, marks)
    if numbers.is_whole and len(cells.texts) <= _FEW_VALUES and cells.kind != "numbers":
        values = as_categories(cells, exact=True)
        choices = [categorical, *missing_choice(cells), drop]
    else:
        values = numbers
        choices = [*missing_choice(cells), drop, categorical]
    values.questions.insert(
        0, Question(f"{word_problem(cells)} Correct it if it is wrong.", choices)
    )
    return values


def _declared_text(cells: Cells, marks: Marks) -> Values:
    """Text is never a number, but measurements stored as text make poor categories."""
    values = as_categories(cells, exact=False)
    if cells.holds_numbers and values.distinct > 1:
        numbers = as_numbers(cells, marks)
        if not numbers.is_whole or numbers.distinct > 2 * _FEW_VALUES:
            problem = (
                f"{cells.table.called(cells.column)} holds numbers that are stored as text. "
                "If they are measurements, convert the column to numbers."
            )
            choices = [cells.table.choice(key, cells.column) for key in ("drop", "categorical")]
            values.questions = [Question(problem, choices)]
    return values


def read_column(cells: Cells, marks: Marks, categorical: bool) -> Values:
    """The column's values. `categorical` is the user's word that they are categories."""
    if cells.kind == "lists":
        problem = f"{cells.table.called(cells.column)} holds lists. Give each value a column."
        question = Question(problem, [cells.table.choice("drop", cells.column)])
        return Values(np.zeros(len(cells.raw)), questions=[question])
    if categorical or cells.kind == "categories":
        return as_categories(cells, exact=True)
    if cells.kind == "text":
        return _declared_text(cells, marks)
    if not cells.words:
        return as_numbers(cells, marks)
    if cells.holds_numbers or cells.kind == "numbers":
        return _numbers_with_words(cells, marks)
    return as_categories(cells, exact=False)


def with_absence(cells: Cells, values: Values) -> Values:
    """A feature in which absence is a category, named "", wherever filling it in would erase it.

    That holds for categories, and for a tick: one number, or else nothing.
    """
    if not values.gaps or (values.categories is None and values.distinct != 1):
        return values
    codes, firsts = by_appearance(values.data)
    if values.categories is None:
        names = [cells.texts[place] for place in cells.places[firsts]]
    else:
        names = [values.categories[int(code)] for code in np.nan_to_num(values.data[firsts])]
    names[codes[np.isnan(values.data).argmax()]] = ""
    return Values(codes, names)
