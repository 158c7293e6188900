"""The arrays that a study runs on, built from a table and its meaning."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from knnlab.core.hashing import by_appearance, row_hashes
from knnlab.core.parallel import on_threads
from knnlab.core.target import Target
from knnlab.data.copies import can_be_chance
from knnlab.data.infer.cells import Cells
from knnlab.data.infer.columns import Values
from knnlab.data.infer.meaning import Meaning
from knnlab.data.infer.rules import interpret
from knnlab.data.leaks.copied_rows import are_oversampled, copied_to_test, interpolated
from knnlab.data.leaks.probe import Columns
from knnlab.data.matching import positive_class
from knnlab.data.new_rows import read_new
from knnlab.data.order import Order, file_blocks, rows_before
from knnlab.data.questions import Choice, Question, Questions, gathered
from knnlab.data.read.formats import read_table
from knnlab.data.schema import Feature, Schema, labelled_rows, schema_of, stacked
from knnlab.data.source import Source
from knnlab.data.summary import Summary
from knnlab.data.times import times_in
from knnlab.errors import InputError, counted, listed, quoted
from knnlab.options.values import Column


class Rows(NamedTuple):
    rows: np.ndarray
    labels: np.ndarray
    groups: np.ndarray | None


@dataclass(frozen=True)
class Dataset:
    name: str
    rows: np.ndarray  # (rows, features): numbers, NaN if missing; or places among categories
    labels: np.ndarray  # (rows,): places in `classes`, or floats for regression
    classes: list[str]  # the training rows', then any that only the test rows have
    groups: np.ndarray | None  # (rows,): numbers from 0
    test: Rows | None
    positive: int | None  # a place in `classes`
    schema: Schema
    decisions: dict[str, Any]  # what only the summary tells of how it was read
    order: Order | None = None
    measured: bool = False  # whether it was checked for leaks

    @property
    def features(self) -> list[Feature]:
        return self.schema.features

    @property
    def task(self) -> str:
        return self.schema.task

    @cached_property
    def categorical(self) -> np.ndarray:
        return np.array([feature.categories is not None for feature in self.features])

    @property
    def goes_forward(self) -> bool:
        return bool(self.order and self.order.forward and not self.test)

    def as_columns(self, with_test: bool = False) -> tuple[Columns, Values]:
        """The features and the labels as the leak check takes them."""
        rows, labels = self.rows, self.labels
        if with_test and self.test:
            rows, labels = np.vstack([rows, self.test.rows]), np.r_[labels, self.test.labels]
        columns = {i: Values(rows[:, i], x.categories) for i, x in enumerate(self.features)}
        return columns, Values(labels, self.classes or None)

    def _copies_are_chance(self) -> bool:
        if not can_be_chance(self.rows, self.copies):
            return False
        has_copies = self.copies.max() + 1 < len(self.rows)
        return not (
            self.measured and has_copies and are_oversampled(*self.as_columns(), self.copies)
        )

    @cached_property
    def copies(self) -> np.ndarray:
        """(rows,): a number from 0, shared by the rows whose features are identical."""
        hashes = on_threads(2, row_hashes, self.rows)
        all_differ = np.diff(np.sort(hashes)).all()  # This is much the quicker to find out.
        return np.arange(len(hashes)) if all_differ else by_appearance(hashes)[0]

    @cached_property
    def digest(self) -> str:
        """A hash of all that results depend on: values, order and kinds, but no names."""
        digest = hashlib.sha256(repr(self.rows.shape).encode())
        for array in self.rows, self.labels, self.categorical:
            digest.update(array.data)
        more = {"groups": self.groups, "positive": self.positive}
        if self.order:
            more |= self.order._asdict()
        if self.test:
            more |= {f"test {key}": array for key, array in self.test._asdict().items()}
        for key, value in more.items():
            if value is not None:
                digest.update(key.encode() + np.asarray(value, "<f8").tobytes())
        return digest.hexdigest()

    def _missing_values(self) -> dict[str, int]:
        counts = np.zeros(len(self.features), int)
        if np.isnan(self.rows.sum()):
            counts += np.isnan(self.rows).sum(axis=0)
        for i, feature in enumerate(self.features):
            if feature.categories and "" in feature.categories:
                counts[i] = np.count_nonzero(self.rows[:, i] == feature.categories.index(""))
        return {self.features[i].name: int(counts[i]) for i in np.flatnonzero(counts)}

    @property
    def target(self) -> Target:
        return Target(self.labels, len(self.classes) or None)

    @cached_property
    def summary(self) -> Summary:
        labels, schema = self.labels, self.schema
        counts = np.bincount(labels, minlength=len(self.classes)).tolist() if self.classes else []
        spread = {"min": labels.min(), "mean": labels.mean(), "max": labels.max()}
        return Summary(
            name=self.name,
            task=self.task,
            rows=len(self.rows),
            features=len(self.features),
            classes=len(self.classes),
            header=schema.named,
            decimal="comma" if schema.decimal_marks == {"comma"} else "point",
            label=schema.label.name,
            class_counts=dict(zip(self.classes, counts, strict=True)),
            target={} if self.classes else {key: float(x) for key, x in spread.items()},
            positive=None if self.positive is None else self.classes[self.positive],
            group=schema.group.name if schema.group else None,
            groups=None if self.groups is None else int(self.groups.max()) + 1,
            test_rows=len(self.test.rows) if self.test else None,
            feature_names=[feature.name for feature in self.features],
            categorical=[f.name for f in self.features if f.categories is not None],
            missing_values=self._missing_values(),
            duplicate_rows=len(self.rows) - int(self.copies.max()) - 1,
            copies_are_chance=self._copies_are_chance(),
            **self.decisions,
        )


def _with_test(dataset: Dataset, source: Source, meaning: Meaning) -> Dataset:
    new = read_new(source, dataset.schema, totals=False)
    if new.labels is None:
        raise InputError(
            f"{source.path}: a test file needs labels, and this has none "
            f"under {quoted(dataset.schema.label.name)}. To label its rows, use `knnlab predict`."
        )
    unlabelled = new.labels < 0 if new.classes else np.isnan(new.labels)
    kept, numbers, notes = labelled_rows(new.table, unlabelled, new.groups)
    if meaning.time is not None and meaning.times is not None:
        name, table = meaning.table.names[meaning.time], new.table
        cells = Cells(table, table.find(Column(name, "time")), source.missing)
        early = kept & (times_in(cells, meaning.marks, kept) <= np.nanmax(meaning.times))
        if early.any():
            problem = "is not later than every training row. Test on the future, or leave out time."
            raise table.cell_error(int(early.argmax()), cells.column, problem)
    if shared := (set(new.groups or []) & set(meaning.groups or [])) - {None}:
        notes.append(f"shares {counted(len(shared), 'group')} with the training rows")
    notes = dataset.decisions["notes"] + [f"{source.path.name}: {x}" for x in new.notes + notes]
    return replace(
        dataset,
        classes=new.classes,
        test=Rows(new.rows[kept], new.labels[kept], numbers),
        decisions=dataset.decisions | {"test": source.path.name, "notes": notes},
    )


def _order(meaning: Meaning, kept: np.ndarray) -> Order | None:
    source = meaning.source
    if meaning.times is not None:
        return Order(rows_before(meaning.times[kept]), source.gap or 0, forward=True)
    return Order(np.arange(kept.sum()), source.gap or 0, forward=False) if source.blocks else None


def _dataset(meaning: Meaning) -> Dataset:
    source = meaning.source
    schema, labels, group_names = schema_of(meaning), meaning.labels, meaning.groups
    kept, groups, notes = labelled_rows(meaning.table, np.isnan(labels.data), group_names)
    if groups is not None and not groups.any() and not source.test:
        raise InputError(f"{source.path}: every row is in one group, so none can be held out.")
    decisions: dict[str, Any] = {
        "encoding": meaning.table.encoding,
        "label_reason": meaning.label_reason,
        "dropped": {meaning.table.names[i]: why for i, why in sorted(meaning.dropped.items())},
        "test": None,
        "time": source.time
        and ("rows" if meaning.time is None else meaning.table.names[meaning.time]),
        "gap": source.gap or 0,
        "leak_check": source.leak_check is not False,
        "notes": [*meaning.table.notes, *meaning.notes, *notes],
    }
    columns = [values.data for values in meaning.features.values()]
    order, measured = _order(meaning, kept), meaning.measure and source.is_checked
    targets = labels.present.astype("<i8" if schema.classes else "<f8")
    if source.blocks:
        groups = file_blocks(targets, source.blocks)
        decisions["blocks"] = int(groups.max()) + 1
    # The file's text makes room for the rows.
    meaning.cells.clear()
    meaning.table.columns.clear()
    pa.default_memory_pool().release_unused()
    dataset = Dataset(
        name=source.name,
        rows=stacked(columns, kept),
        labels=targets,
        classes=schema.classes,
        groups=groups,
        test=None,
        positive=None,
        schema=schema,
        decisions=decisions,
        order=order,
        measured=measured,
    )
    if source.test:
        dataset = _with_test(dataset, source.test, meaning)
    return replace(dataset, positive=positive_class(source, dataset.classes, dataset.labels))


def load_dataset(source: Source, measure: bool = True) -> Dataset:
    """A file's columns are read, rules decide what they mean, and they become arrays.

    Raises `Questions` if it leaves any open. Leaks are looked for only with `measure`.
    """
    meaning = interpret(read_table(source), source, measure)
    questions = list(meaning.questions)
    try:
        dataset = _dataset(meaning)
    except InputError:
        if not questions:  # Otherwise the fault may only follow from a first choice.
            raise
        raise Questions(source, questions) from None
    if dataset.measured and dataset.test:
        found = copied_to_test(*dataset.as_columns(with_test=True), len(dataset.test.rows))
        questions += [found] if found else []
    elif dataset.measured and not dataset.order and (found := interpolated(*dataset.as_columns())):
        questions.append(found)
    if questions:
        raise Questions(source, questions)
    return dataset


def _for_the_pattern(sources: Sequence[Source], errors: list[InputError]) -> InputError | None:
    """One question for all the files of a pattern, if a label is all that they lack."""
    asking = [x for x in errors if isinstance(x, Questions) and x.questions[0].is_of_label]
    pattern = sources[0].pattern
    if not pattern or any(source.pattern != pattern for source in sources) or asking != errors:
        return None
    names = listed(error.source.path.name for error in asking)
    choices = [Choice("label", column) for column in ("first", "last", "a name that they share")]
    question = Question(f"the label column is not clear in {names}.", choices, has_default=False)
    return InputError(Questions(replace(sources[0], path=Path(pattern)), [question]).listing)


def load_datasets(sources: Sequence[Source]) -> list[Dataset]:
    """Every dataset, or one error with the problems of them all."""
    datasets, errors = [], {}
    for i, source in enumerate(sources):
        try:
            datasets.append(load_dataset(source))
        except InputError as error:
            if len(sources) == 1:
                raise
            errors[i] = error
    if errors:
        raise _for_the_pattern(sources, [*errors.values()]) or gathered(sources, errors)
    return datasets
