"""A file's cells as named columns, before any decision on what they mean."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa

from knnlab.core.hashing import by_appearance
from knnlab.data.questions import Choice
from knnlab.errors import InputError, choices, quoted
from knnlab.options.values import Column

MOST_MB, MOST_ROWS, MOST_COLUMNS, MOST_CELLS = 500, 10_000_000, 50_000, 100_000_000
LABEL_NAMES = frozenset(
    {"class", "classes", "class label", "label", "target", "y", "outcome", "species", "diagnosis"}
)

# What a format can say of a column. In `categories` each cell is exact, and only an empty one is
# missing. `text` is never a number. `lists` cannot be used.
Kind = Literal["numbers", "categories", "text", "lists"]


# A column holds text as it was written, or numbers if the format stores them as such.
Array: TypeAlias = pa.ChunkedArray | np.ndarray


class Coded(NamedTuple):
    """A column that holds each different text once, in order of first appearance."""

    texts: list[str]
    places: np.ndarray  # (rows,): each row's place among `texts`


def is_text(column: Array) -> bool:
    return not isinstance(column, np.ndarray)


def text_column(cells: Iterable[str]) -> pa.ChunkedArray:
    # The column is put together from its buffers, as `pa.array` would wait for pandas to load.
    encoded = list(map(str.encode, cells))
    ends = pa.py_buffer(np.cumsum([0, *map(len, encoded)], dtype=np.int32))
    content = pa.py_buffer(b"".join(encoded))
    return pa.chunked_array([pa.StringArray.from_buffers(len(encoded), ends, content)])


def tidy(text: str) -> str:
    """Text with single spaces, none at the ends, and accents in one form."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("\u200b", "").replace("\ufeff", "")
    return " ".join(text.split())


def spelling(text: str) -> str:
    """A category without what people vary: case, full-width letters and a final full stop."""
    return unicodedata.normalize("NFKC", text).casefold().removesuffix(".")


def plain_name(name: str) -> str:
    """A column's name without what people vary: case, and spaces against underscores."""
    return tidy(name.replace("_", " ").replace("-", " ")).casefold()


def cell_text(value: object) -> str:
    """A stored value as text that reads back as that value."""
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    text = "" if value is None else str(value)
    if isinstance(value, float) and "e" not in text:
        # With a zero added, 1.234 cannot be taken for a thousand with a separator.
        return text + "0" if text[-4:-3] == "." else text.removesuffix(".0")
    return text


def as_text(column: Array) -> list[str]:
    """A column's cells as text. Stored numbers read as they would in a CSV file."""
    if not isinstance(column, np.ndarray):
        return column.to_pylist()
    return ["" if value != value else repr(value).removesuffix(".0") for value in column.tolist()]


def coded(column: Array | list[str]) -> Coded:
    if isinstance(column, np.ndarray):
        # Each different number is spelled once. Its bits tell -0 from 0.
        places, firsts = by_appearance(column.view(f"u{column.itemsize}"))
        spelled = coded(as_text(column[firsts]))
        return Coded(spelled.texts, spelled.places[places])
    cells = text_column(column) if isinstance(column, list) else column
    encoded = cells.dictionary_encode().combine_chunks()
    return Coded(encoded.dictionary.to_pylist(), np.from_dlpack(encoded.indices))


def check_size(path: Path, rows: int, columns: int) -> None:
    for count, most, what in (
        (columns, MOST_COLUMNS, "columns"),
        (rows * columns, MOST_CELLS, "cells"),
        (rows, MOST_ROWS, "rows"),
    ):
        if count > most:
            raise InputError(
                f"{path}: at least {count:,} {what}, and the limit is {most:,}. "
                "Use fewer rows or columns."
            )


def check_unpacked(path: Path, size: int) -> None:
    if size > MOST_MB * 1_000_000:
        raise InputError(f"{path}: unpacks to more than the limit of {MOST_MB} MB. Use less data.")


@dataclass
class Declared:
    """What a file says of its own columns. It stands, unless the user says otherwise."""

    kinds: dict[int, Kind] = field(default_factory=dict)
    label: int | None = None
    unused: list[int] = field(default_factory=list)
    all_features: bool = False  # every other column is a feature, so none is an id


@dataclass
class RawTable:
    path: Path
    header: list[str] | None
    columns: list[Array]
    lines: np.ndarray  # where in the file each row stands
    unit: str = "line"
    declared: Declared = field(default_factory=Declared)
    notes: list[str] = field(default_factory=list)  # These tell which lines were skipped.
    sheets: list[str] = field(default_factory=list)  # Those with a table; the first was read.
    encoding: str | None = None
    series: Callable[[int], Any] | None = None  # a DataFrame's column, as it was given
    names: list[str] = field(init=False)

    def __post_init__(self) -> None:
        if not len(self.lines) or not self.columns:
            raise InputError(f"{self.path}: there are no rows of data in it.")
        names: dict[str, None] = {}
        for number, given in enumerate(self.header or [""] * len(self.columns), 1):
            name = tidy(given) or f"column {number}"
            while name in names:
                name = f"{name} (column {number})"
            names[name] = None
        self.names = list(names)

    def is_unnamed(self, column: int) -> bool:
        return self.names[column] == f"column {column + 1}"

    def called(self, column: int) -> str:
        name = self.names[column]
        return name if self.is_unnamed(column) else f"column {quoted(name)}"

    def choice(self, key: str, column: int, remark: str = "") -> Choice:
        """The option that names this column, in a form that needs no quotes in any shell."""
        name, number = self.names[column].replace(" ", "_"), str(column + 1)
        forms = [] if self.is_unnamed(column) or not re.fullmatch(r"\w[\w.-]*", name) else [name]
        forms += [number, f"column_{number}", "last" if column else "first"]
        return Choice(key, next((x for x in forms if self._named(x) == column), number), remark)

    def cell(self, row: int, column: int) -> str:
        """A cell's place and text, to start a sentence with."""
        text = as_text(self.columns[column][row : row + 1])[0].strip()
        return f"{self.unit} {self.lines[row]}, {self.called(column)}: {quoted(text)}"

    def cell_error(self, row: int, column: int, problem: str) -> InputError:
        return InputError(f"{self.path}, {self.cell(row, column)} {problem}")

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        """The columns that go by each name. One that has the very name is the only one."""
        places: dict[str, list[int]] = {}
        for i, name in enumerate(self.names):
            places.setdefault(f" {plain_name(name)}", []).append(i)
        return places | {name: [i] for i, name in enumerate(self.names)}

    def matches(self, name: str) -> list[int]:
        return self._places.get(name) or self._places.get(f" {plain_name(name)}", [])

    def _named(self, text: str) -> int | None:
        """The column with this name, or else with this number or at this end."""
        if len(found := self.matches(text)) == 1:
            return found[0]
        number, count = plain_name(text).removeprefix("column "), len(self.names)
        if number.isdecimal() and len(number) < 9 and text[0] != "-" and 1 <= int(number) <= count:
            return int(number) - 1
        return {"first": 0, "last": count - 1}.get(text.lower())

    def find(self, column: Column) -> int:
        text, count = column.text, len(self.names)
        if (found := self._named(text)) is not None:
            return found
        named = f" {choices(text, self.names)}" if self.header else ""
        raise InputError(
            f"{column.place}: {self.path} has no column {quoted(text)}.{named} "
            f"Columns can be given by number, from 1 to {count}."
        )

    def find_all(self, columns: Iterable[Column]) -> set[int]:
        """The columns named. `a,b` is two columns, unless one has that very name."""
        return {
            self.find(Column(part.strip(), column.place))
            for column in columns
            for part in ([column.text] if self.matches(column.text) else column.text.split(","))
        }
