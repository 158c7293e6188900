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
from knnlab.data.infer.rules import interpret
from knnlab.data.matching import positive_class
from knnlab.data.new_rows import read_new
from knnlab.data.questions import Choice, Question, Questions, gathered
from knnlab.data.read.formats import read_table
from knnlab.data.schema import Feature, Schema, labelled_rows, schema_of, stacked
from knnlab.data.source import Source
from knnlab.data.summary import Summary
from knnlab.errors import InputError, counted, listed, quoted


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

    @property
    def features(self) -> list[Feature]:
        return self.schema.features

    @property
    def task(self) -> str:
        return self.schema.task

    @cached_property
    def categorical(self) -> np.ndarray:
        return np.array([feature.categories is not None for feature in self.features])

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
            copies_are_chance=can_be_chance(self.rows, self.copies),
            **self.decisions,
        )


def _with_test(dataset: Dataset, source: Source, groups: list[str | None] | None) -> Dataset:
    new = read_new(source, dataset.schema, totals=False)
    if new.labels is None:
        raise InputError(
            f"{source.path}: a test file needs labels, and this has none "
            f"under {quoted(dataset.schema.label.name)}. To label its rows, use `knnlab predict`."
        )
    unlabelled = new.labels < 0 if new.classes else np.isnan(new.labels)
    kept, numbers, notes = labelled_rows(new.table, unlabelled, new.groups)
    if shared := (set(new.groups or []) & set(groups or [])) - {None}:
        notes.append(f"shares {counted(len(shared), 'group')} with the training rows")
    notes = dataset.decisions["notes"] + [f"{source.path.name}: {x}" for x in new.notes + notes]
    return replace(
        dataset,
        classes=new.classes,
        test=Rows(new.rows[kept], new.labels[kept], numbers),
        decisions=dataset.decisions | {"test": source.path.name, "notes": notes},
    )


def load_dataset(source: Source) -> Dataset:
    """A file's columns are read, rules decide what they mean, and they become arrays."""
    meaning = interpret(read_table(source), source)
    schema, labels, group_names = schema_of(meaning), meaning.labels, meaning.groups
    kept, groups, notes = labelled_rows(meaning.table, np.isnan(labels.data), group_names)
    if groups is not None and not groups.any() and not source.test:
        raise InputError(f"{source.path}: every row is in one group, so none can be held out.")
    decisions = {
        "encoding": meaning.table.encoding,
        "label_reason": meaning.label_reason,
        "dropped": {meaning.table.names[i]: why for i, why in sorted(meaning.dropped.items())},
        "test": None,
        "notes": [*meaning.table.notes, *meaning.notes, *notes],
    }
    columns = [values.data for values in meaning.features.values()]
    del meaning  # The file's text makes room for the rows.
    pa.default_memory_pool().release_unused()
    dataset = Dataset(
        name=source.name,
        rows=stacked(columns, kept),
        labels=labels.present.astype("<i8" if schema.classes else "<f8"),
        classes=schema.classes,
        groups=groups,
        test=None,
        positive=None,
        schema=schema,
        decisions=decisions,
    )
    if source.test:
        dataset = _with_test(dataset, source.test, group_names)
    return replace(dataset, positive=positive_class(source, dataset.classes, dataset.labels))


def _for_the_pattern(
    sources: Sequence[Source], datasets: list[Dataset], errors: list[InputError]
) -> Questions | None:
    """One question for all the files of a pattern, if `label: last` is all that they lack."""
    asking = [error for error in errors if isinstance(error, Questions)]
    pattern = sources[0].pattern
    if not pattern or any(source.pattern != pattern for source in sources) or asking != errors:
        return None
    if any(error.options != [("label", "last")] for error in asking):
        return None
    if any(dataset.schema.label.column != dataset.schema.columns - 1 for dataset in datasets):
        return None
    names = listed(error.source.path.name for error in asking)
    question = Question(f"the label column is not clear in {names}.", [Choice("label", "last")])
    whole = replace(sources[0], path=Path(pattern), written=pattern, name=Path(pattern).stem)
    return Questions(whole, [question])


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
        raise _for_the_pattern(sources, datasets, [*errors.values()]) or gathered(sources, errors)
    return datasets
