"""Finding the training file's columns, categories and classes where they are written again."""

from typing import NamedTuple

import numpy as np

from knnlab.data.infer.cells import Cells
from knnlab.data.numbers import MISSING, readings, split_unit
from knnlab.data.read.header import is_word
from knnlab.data.schema import Schema
from knnlab.data.source import Source
from knnlab.data.table import RawTable, as_text, plain_name, spelling, tidy
from knnlab.errors import InputError, choices, counted, listed, quoted

UNSEEN = -1


class Places(NamedTuple):
    features: list[int]
    label: int | None
    group: int | None


def loosely(text: str) -> str | float:
    """What stays of a category when it is typed again: 1.0 is 1, Blue is blue and NA is ?."""
    text = spelling(tidy(text))
    point, comma = readings(text)
    number = comma if point is None else point
    if number is not None and len(text) < 16:
        return number
    return "" if text in MISSING else text


def codes_among(cells: Cells, categories: list[str]) -> np.ndarray:
    """For each of the column's texts, its place among `categories`, or UNSEEN."""
    exact = {text: code for code, text in enumerate(categories)}
    loose: dict[str | float, int] = {}
    for code, text in enumerate(categories):
        key = loosely(text)
        loose[key] = UNSEEN if key in loose else code  # 'aa' is neither of 'Aa' and 'AA'
    codes = []
    for text, blank in zip(cells.texts, cells.blanks, strict=True):
        if text in exact or blank:
            codes.append(exact.get(text, exact.get("", UNSEEN)))
        else:
            codes.append(loose.get(loosely(text), UNSEEN))
    return np.array(codes)


def _lacking(table: RawTable, wanted: list[str], names: list[str]) -> InputError:
    features = f"{counted(len(wanted), 'feature')} {listed(map(quoted, wanted))}"
    return InputError(
        f"{table.path}: the training data's {features} cannot be found. "
        f"Its columns are: {listed(names)}."
    )


def _by_name(table: RawTable, schema: Schema) -> Places:
    exact = {name: i for i, name in enumerate(table.names)}
    plain: dict[str, int | None] = {}
    for name, i in exact.items():
        plain[plain_name(name)] = None if plain_name(name) in plain else i

    def find(name: str) -> int | None:
        return exact.get(name, plain.get(plain_name(name)))

    found = {feature.name: find(feature.name) for feature in schema.features}
    if wanted := [name for name, place in found.items() if place is None]:
        raise _lacking(table, wanted, table.names)
    features = [place for place in found.values() if place is not None]
    label = find(schema.label.name)
    group = find(schema.group.name) if schema.group else None
    return Places(features, None if label in features else label, group)


def _by_place(table: RawTable, source: Source, schema: Schema) -> Places:
    count, label = len(table.columns), schema.label.column
    places = [feature.column for feature in schema.features]
    group = schema.group.column if schema.group else None
    if count == len(places):
        return Places(list(range(count)), None, None)
    if count == len(places) + 1 and table.declared.label is not None:
        return Places([i for i in range(count) if i != table.declared.label], None, None)
    if count == schema.columns:
        cells = Cells(table, label, source.missing)
        strange = (codes_among(cells, schema.classes) == UNSEEN) & ~cells.gaps
        if schema.classes and strange.any() and (strange | cells.gaps).all():
            raise InputError(
                f"{table.path}, {cells.cell(int(strange.argmax()))} "
                "stands where the training file has its label, and is no class. "
                "Give the features alone, or add a header to both files."
            )
        return Places(places, label, group)
    if count == schema.columns - 1 and (table.header or count != len(places) + 1):
        return Places([place - 1 if place > label else place for place in places], None, None)
    raise InputError(
        f"{table.path}: without a header in both files, columns are matched by place. "
        f"This has {counted(count, 'column')}; give the {len(places)} features alone, "
        f"or all {schema.columns} columns of the training file."
    )


def _refuse_misnamed_header(table: RawTable, schema: Schema, places: Places) -> None:
    """A first row in which nothing is a value of its feature is a header with other names."""
    first = [as_text(cells[:1])[0] for cells in table.columns]
    for feature, place in zip(schema.features, places.features, strict=True):
        values = map(loosely, feature.categories or [])
        cell = first[place]
        if not is_word(cell) or split_unit(cell) or loosely(cell) in values:
            return
    present = set(map(plain_name, first))
    wanted = [f.name for f in schema.features if plain_name(f.name) not in present]
    raise _lacking(table, wanted, first)


def find_columns(table: RawTable, source: Source, schema: Schema) -> Places:
    if table.header and schema.named:
        places = _by_name(table, schema)
    else:
        places = _by_place(table, source, schema)
        if schema.named and source.header is None and source.data is None:
            _refuse_misnamed_header(table, schema, places)
    if source.label:
        return places._replace(label=table.find(source.label))
    if places.label is None and table.declared.label not in places.features:
        return places._replace(label=table.declared.label)
    return places


def _rarer(classes: list[str], labels: np.ndarray) -> int:
    """Of two equal classes, the later name is the usual one: 1, yes, true or positive."""
    names = [name.casefold().removeprefix("+") for name in classes]
    earlier, later = sorted((0, 1), key=lambda code: (names[code], classes[code]))
    counts = np.bincount(labels, minlength=2)
    return earlier if counts[earlier] < counts[later] else later


def positive_class(source: Source, classes: list[str], labels: np.ndarray) -> int | None:
    """The class that sensitivity, precision and AUC refer to."""
    given = source.positive
    if given is None:
        return _rarer(classes, labels) if len(classes) == 2 else None
    if given in classes:
        return classes.index(given)
    where = f"{source.path}: positive: {quoted(given)}"
    if not classes:
        raise InputError(f"{where} names a class, but this is regression.")
    alike = [code for code, name in enumerate(classes) if loosely(name) == loosely(given)]
    if len(alike) != 1:
        raise InputError(f"{where} is not a class. {choices(given, classes)}")
    return alike[0]
