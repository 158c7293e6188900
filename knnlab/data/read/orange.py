"""Orange's header: a row of types and a row of roles below the names, or both in `cD#name`."""

import re
from collections.abc import Iterator
from itertools import chain, islice

import numpy as np

from knnlab.data.numbers import is_number
from knnlab.data.read.blocks import Record
from knnlab.data.read.layout import not_blank
from knnlab.data.table import TEXT, Kind, RawTable, tidy
from knnlab.errors import InputError

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("c", "continuous", "n", "numeric"), "numbers"),
    **dict.fromkeys(("d", "discrete", "categorical"), "categories"),
    **dict.fromkeys(("s", "string", "text", "t", "time"), "text"),
}
_ROLES = {"class": "c", "meta": "m", "ignore": "i", "weight": "w", **{x: x for x in "cmiw"}}
_PREFIXED = re.compile(r"(?=\w)([cmi]?)([CDST]?)#(.+)")
_MISSING = ("?", "~")

Marks = tuple[Kind | None, set[str]]  # a column's kind, and the first letters of its roles


def _kind(cell: str) -> Kind | None:
    lists_values = " " in cell
    return "categories" if lists_values else _KINDS.get(cell)


def _roles(cells: list[str]) -> list[set[str]] | None:
    words = [[word for word in cell.split() if "=" not in word] for cell in cells]
    if any(word not in _ROLES for cell in words for word in cell):
        return None
    # A row of one-letter categories could look the same, but it fills every cell.
    if all(len(cell.strip()) == 1 for cell in cells):
        return None
    return [{_ROLES[word] for word in cell} for cell in words]


def _marks(names: list[str], types: list[str], roles: list[set[str]]) -> list[Marks] | None:
    types = [cell.strip() for cell in types]
    if any(cell and not _kind(cell) for cell in types) or any(map(is_number, names)):
        return None
    if not any(cell in _KINDS for cell in types) and {"c"} not in roles:
        return None
    kinds = dict(enumerate(map(_kind, types)))
    return [(kinds.get(i), roles[i] if i < len(roles) else set()) for i in range(len(names))]


def split_header(rows: Iterator[Record]) -> tuple[list[Marks] | None, Iterator[Record]]:
    """What an Orange header says of each column, if there is one, and the rows with plain names."""
    head = list(islice(not_blank(rows), 3))
    if len(head) < 3:
        return None, iter(head)
    (line, names), (types_line, types), (third_line, third) = head
    roles = _roles(third)
    roles_are_blank = third_line > types_line + 1
    if (roles or roles_are_blank) and (marks := _marks(names, types, roles or [])):
        return marks, chain(head[:1], [] if roles else head[2:], rows)
    matches = [_PREFIXED.fullmatch(name) for name in names]
    if not any(match and match[2] for match in matches):
        return None, chain(head, rows)
    marks = [(_KINDS.get(m[2].lower()), set(m[1])) if m else (None, set()) for m in matches]
    names = [match[3] if match else name for match, name in zip(matches, names, strict=True)]
    return marks, chain([(line, names)], head[1:], rows)


def declare(table: RawTable, marks: list[Marks]) -> None:
    if len(marks) < len(table.columns) or any(kind for kind, _ in marks[len(table.columns) :]):
        raise InputError(
            f"{table.path}: its Orange header does not fit its columns. Name each one."
        )
    marks = marks[: len(table.columns)]
    labels = [column for column, (_, roles) in enumerate(marks) if "c" in roles]
    table.declared.label = labels[0] if len(labels) == 1 else None
    for column, (kind, roles) in enumerate(marks):
        if roles and column != table.declared.label:
            table.declared.unused.append(column)
        if kind:
            table.declared.kinds[column] = kind
        if table.columns[column].dtype == TEXT:
            cells = map(tidy, table.columns[column].tolist())
            table.columns[column] = np.array(["" if x in _MISSING else x for x in cells], TEXT)
