"""Which column is the label. docs/data.md states the rules."""

import re
from collections import Counter
from functools import cached_property

from knnlab.data.infer.columns import Values
from knnlab.data.infer.ids import evident_id, holds_dates, marks_a_split, named_like_id
from knnlab.data.infer.labels import too_many_for_classes
from knnlab.data.infer.meaning import Meaning
from knnlab.data.questions import Question
from knnlab.data.table import LABEL_NAMES, RawTable, plain_name
from knnlab.errors import InputError, counted

_GENERIC = {"y", "class", "classes"}  # also a coordinate, and a class of travel
_LIKELY = {"quality", "type", "category", "variety", "group", "grade", "result", "survived"}
_RARELY = {"sex", "gender"}
_MOST_OFFERED = 6


def named_like_label(name: str, label: str) -> bool:
    words = set(plain_name(name).split())
    return bool(words & (LABEL_NAMES | _LIKELY)) or plain_name(label) in plain_name(name)


def _could_be_classes(values: Values) -> bool:
    if values.categories is not None:
        other_role = marks_a_split(values) or holds_dates(values)
        return values.distinct > 1 and not (too_many_for_classes(values) or other_role)
    return values.is_whole and 1 < values.distinct <= max(3, 1.5 * len(values.data) ** 0.5)


class _Evidence:
    """What the names, places and values of `columns` say of the label."""

    def __init__(self, table: RawTable, columns: dict[int, Values], regression: bool) -> None:
        self.table, self.columns = table, columns
        self.names = {i: plain_name(table.names[i]) for i in columns}
        self.first, self.last = min(columns), max(columns)
        self.text = [i for i, values in columns.items() if values.categories is not None]
        self.numbers = [i for i, x in columns.items() if x.categories is None and x.has_over(1)]
        self.candidates = [
            i
            for i, values in columns.items()
            if not regression and _could_be_classes(values)
            if not named_like_id(table.names[i], values)
        ]
        # One of s1, s2, s3 is a feature. If every name is such, the header says nothing.
        stems = {i: re.sub(r"\d+$", "#", name) for i, name in self.names.items()}
        counts = Counter(stems.values())
        self.headed = len(counts) > 1
        self.series = {i for i in columns if self.headed and counts[stems[i]] > 1}
        self.plausible = [i for i in self.candidates if i not in self.series]
        self.usual = [i for i in self.plausible if self.names[i] not in _RARELY]
        self.likely = [i for i in self.candidates if self.names[i] in _LIKELY]

    @cached_property
    def twins(self) -> dict[int, int]:
        """For each candidate, how many others have the very same values."""
        sets = {
            i: frozenset(self.columns[i].categories or self.columns[i].levels.tolist())
            for i in self.candidates
        }
        counts = Counter(sets.values())
        return {i: counts[values] - 1 for i, values in sets.items()}

    @cached_property
    def named(self) -> list[int]:
        named = [i for i, name in self.names.items() if name in LABEL_NAMES]
        others = [i for i in named if self.names[i] != "y"]
        rivalled = [i for i in self.candidates if self.names[i] not in ("x", "y")]
        is_coordinate = "x" in self.names.values() and (rivalled or named != [self.last])
        return others if others or is_coordinate else named

    def by_name(self) -> int | None:
        if len(self.named) != 1:
            return None
        rivals = {self.first, self.last}.intersection(self.likely)
        (named,) = self.named
        # After a leading `class`, the last of many columns of categories is just one more.
        one_of_many = named == self.first and len(self.usual) > 8 and not self._is_flag(self.last)
        if self.last in self.usual and self.twins[self.last] < 2 and not one_of_many:
            rivals.add(self.last)
        return None if self.names[named] in _GENERIC and rivals - {named} else named

    def by_convention(self) -> int | None:
        """Weka takes the last attribute. That holds unless the first looks more like a class."""
        first_stands_out = self.first in self.usual and not self.twins[self.first]
        last_stands_out = self.last in self.plausible and not self.twins[self.last]
        if first_stands_out and not last_stands_out:
            return None
        if self.first in self.likely and self.last not in self.likely:
            return None
        values = self.columns[self.last]
        if self.last in self.text and (values.distinct > 50 or 5 * values.gaps > len(values.data)):
            return None  # a remark or a place, which is seldom a class
        return self.last if self.last in self.candidates or self.last in self.numbers else None

    def _is_flag(self, column: int) -> bool:
        return self.columns[column].distinct == 2

    def with_header(self) -> int | None:
        first, last = self.first, self.last
        if self.plausible == self.usual == [last]:
            return last
        if self.candidates == self.usual == [first]:
            # A first column of small numbers is more often a feature.
            return first if first in self.likely or first in self.text else None
        rivals = [i for i in self.usual if i != last and (i in self.text or self._is_flag(i))]
        if self.likely == [last]:
            return None if any(not self.twins[i] for i in rivals) else last
        is_clear = self.text == [last] and last in self.usual and not (rivals or self.likely)
        return last if is_clear else None

    def _stands_out(self, column: int) -> bool:
        """It is no yes/no flag, and no other column has its values."""
        if column not in self.candidates or self.twins[column]:
            return False
        return self.columns[column].levels.tolist() != [0, 1]

    def without_header(self) -> int | None:
        first, last = self.first, self.last
        if self.candidates in ([first], [last]):
            return self.candidates[0]
        if self.text == [last] and last in self.candidates:
            return last
        if self.text == [first] and first in self.candidates and not self._stands_out(last):
            return first
        if self.text or not self.candidates:
            return None
        few = [i for i in self.candidates if self.columns[i].distinct <= 10]
        if few == [last] and self._is_flag(last):
            return last
        fewest = min(self.columns[i].distinct for i in self.candidates)
        is_simplest = self.columns[last].distinct <= max(fewest, 3)
        return (
            last if is_simplest and self._stands_out(last) and not self._stands_out(first) else None
        )

    def offered(self) -> list[int]:
        """The columns to choose from, the likeliest first. Labels usually stand at an edge."""
        edges = [self.last, self.first]
        if self.first in self.numbers and self.columns[self.first].distinct > 3:
            edges.pop()  # such as an age
        order = [
            *(i for i in reversed(self.named) if self.names[i] not in _GENERIC),
            *self.likely[::-1],
            *(i for i in self.named if self.names[i] != "y"),
            *(i for i in edges if i in self.usual),
            *self.named,
            *(self.usual if self.headed and len(self.usual) == 1 else []),
            *({self.last} & set(self.numbers)),
            *self.usual[::-1],
            *self.candidates[::-1],
        ]
        if not self.candidates:
            order += [i for i in (self.first, *self.numbers[::-1]) if i in self.numbers]
        return list(dict.fromkeys(order))


def label_column(so_far: Meaning) -> Meaning:
    """Which column is the label, and why. If that is not clear, it becomes a question."""
    table, columns = so_far.table, so_far.features
    if so_far.label_reason:
        return so_far
    if table.declared.label in columns:
        return so_far.adding(label=table.declared.label, label_reason="declared by the file")
    columns = {
        i: values
        for i, values in columns.items()
        if plain_name(table.names[i]) in LABEL_NAMES or not evident_id(table, i, values)
    } or columns
    evidence = _Evidence(table, columns, so_far.source.task == "regression")
    if evidence.named:
        label, reason = evidence.by_name(), "by its name"
    elif table.declared.label_is_usually_last:
        label, reason = evidence.by_convention(), "the last attribute, as is usual in ARFF"
    else:
        label = evidence.with_header() if evidence.headed else evidence.without_header()
        reason = "the one clear candidate"
    if label is not None:
        return so_far.adding(label=label, label_reason=reason)
    offered = evidence.offered()[:_MOST_OFFERED]
    if not offered:
        raise InputError(f"{table.path}: no column looks like a label. Name one with --label.")
    choices = [table.choice("label", i, counted(columns[i].distinct, "value")) for i in offered]
    question = Question("the label column is not clear.", choices)
    return so_far.adding(questions=[question], label=offered[0], label_reason="as asked")
