"""What each column holds: numbers, or categories."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress

import numpy as np

from knnlab.data.infer.cells import MANY_TEXTS, Cells
from knnlab.data.infer.decimal_marks import DecimalMarks, numbers_in
from knnlab.data.numbers import LARGEST_VALUE
from knnlab.data.questions import Choice, Question
from knnlab.data.table import as_text, coded, spelling
from knnlab.errors import quoted

_FEW_VALUES, _FEW_WORDS = 10, 5
_LARGEST_WHOLE = 1e21  # every larger float is whole, and no id is so long
# Short codes and genotypes such as AaBb, in which letter case has a meaning.
_CASED_CODE = re.compile(r"(?!no$|na$)(.{1,2}|(([a-z])/?\3+[ ;]?)+)")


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
    def count(self) -> int:
        return len(self.data) - self.gaps

    @property
    def present(self) -> np.ndarray:
        return self.data[~np.isnan(self.data)] if self.gaps else self.data

    @cached_property
    def distinct(self) -> int:
        if self.categories is not None:
            return len(self.categories)
        if self.data.dtype == np.int16:  # Counting is much quicker than sorting.
            return int(np.count_nonzero(np.bincount(self.data.view(np.uint16))))
        return len(self.levels)

    def has_over(self, count: int) -> bool:
        """Whether it has more different values than that. The first rows settle most columns."""
        firsts = self.data[:200]
        return len(set(firsts[firsts == firsts].tolist())) > count or self.distinct > count

    @cached_property
    def levels(self) -> np.ndarray:
        return np.unique(self.present)

    @cached_property
    def is_whole(self) -> bool:
        if self.data.dtype.kind != "f":
            return True
        parts = self.data[:100], self.data  # a few rows settle most columns
        return not any(((x > np.floor(x)) | (np.abs(x) > _LARGEST_WHOLE)).any() for x in parts)


def missing_choice(cells: Cells) -> Choice:
    """The option that makes the column's words missing values. It lists them, if they are few."""
    words = [cells.texts[place] for place in cells.words[: _FEW_WORDS + 1]]
    if len(words) > _FEW_WORDS or not all("," not in x and x.isprintable() for x in words):
        return Choice("numbers_only")
    return Choice("missing", ",".join(words))


def as_numbers(cells: Cells, marks: DecimalMarks) -> Values:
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
            values.data = np.where(data == data[huge[0]], np.nan, data)
        values.questions.append(Question(problem, choices))
    return values


def as_categories(cells: Cells, exact: bool, doubted: re.Pattern[str] = _CASED_CODE) -> Values:
    """The column's categories, numbered by first appearance.

    Unless `exact`, `Rose` and `rose.` are one category. Spellings that are `doubted`, such as
    `Aa` and `AA`, may well be two, so they raise a question.
    """
    places = np.flatnonzero(~cells.blanks)
    texts = list(compress(cells.texts, ~cells.blanks))
    if exact or len(texts) > MANY_TEXTS:
        alike = np.arange(len(texts))
    else:
        alike = coded(list(map(spelling, texts))).places
    alike = alike.astype(np.min_scalar_type(-1 - len(texts)))
    firsts = np.unique(alike, return_index=True)[1]
    codes = np.full(len(cells.texts), np.nan) if cells.blanks.any() else np.empty_like(alike)
    codes[places] = alike
    values = Values(codes[cells.places], [texts[first] for first in firsts.tolist()])
    for other in np.delete(np.arange(len(texts)), firsts).tolist():
        text, first = texts[other], texts[firsts[alike[other]]]
        if doubted.fullmatch(spelling(text)) and text.rstrip(".") != first.rstrip("."):
            problem = (
                f"{cells.cell(places[other])} differs from {quoted(first)} "
                "only in letter case. Spell them alike, unless they are two categories."
            )
            apart = as_categories(cells, exact=True)
            apart.questions = [Question(problem, [cells.table.choice("categorical", cells.column)])]
            return apart
        called = cells.table.called(cells.column)
        values.notes = [f"letter case and final full stops ignored in {called}"]
    return values


def word_problem(cells: Cells) -> str:
    return f"{cells.cell(cells.words[0])} is not a number, but the column holds numbers."


def _numbers_with_words(cells: Cells, marks: DecimalMarks) -> Values:
    """Codes such as 2, 3 and 5more, or measurements with a remark such as n.d."""
    categorical, drop = (cells.table.choice(key, cells.column) for key in ("categorical", "drop"))
    numbers = as_numbers(cells, marks)
    if numbers.is_whole and len(cells.texts) <= _FEW_VALUES and cells.kind != "numbers":
        values = as_categories(cells, exact=True)
        choices = [categorical, missing_choice(cells), drop]
    else:
        values = numbers
        choices = [missing_choice(cells), drop, categorical]
        if len(cells.words) > max(_FEW_WORDS, len(cells.texts) / 5):  # They are rather codes.
            choices = [drop, choices[0], categorical]
    values.questions.insert(
        0, Question(f"{word_problem(cells)} Correct it if it is wrong.", choices)
    )
    return values


def _declared_text(cells: Cells, marks: DecimalMarks) -> Values:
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


def read_column(cells: Cells, marks: DecimalMarks, categorical: bool, numbers_only: bool) -> Values:
    """The column's values. The last two arguments are the user's options of those names."""
    if cells.kind == "lists":
        problem = f"{cells.table.called(cells.column)} holds lists. Give each value a column."
        question = Question(problem, [cells.table.choice("drop", cells.column)])
        return Values(np.zeros(len(cells.raw)), questions=[question])
    if categorical or cells.kind == "categories":
        return as_categories(cells, exact=True)
    if cells.kind == "text":
        return _declared_text(cells, marks)
    if cells.holds_numbers or cells.kind == "numbers":
        in_doubt = cells.words and not numbers_only
        return _numbers_with_words(cells, marks) if in_doubt else as_numbers(cells, marks)
    return as_categories(cells, exact=False)


def as_feature(values: Values) -> Values:
    """With its categories in alphabetical order, so that the order of the rows leaves no trace.

    Absence is a category, named "", wherever filling it in would erase it. That holds for
    categories, and for a tick: one number, or else nothing.
    """
    data, names = values.data, values.categories
    if names is None:
        if not values.gaps or values.has_over(1):
            return values
        data, names = 0 * data, as_text(values.levels)
    if values.gaps:
        data, names = np.nan_to_num(data, nan=len(names)).astype(np.int32), [*names, ""]
    order = sorted(range(len(names)), key=lambda code: (spelling(names[code]), names[code]))
    return Values(np.argsort(order).astype(data.dtype)[data], [names[code] for code in order])
