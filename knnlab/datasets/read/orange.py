"""Orange's header: a row of types and a row of roles below the names, or both in `cD#name`."""

import re
from collections.abc import Iterator
from itertools import chain, islice

import numpy as np

from knnlab.datasets.numbers import is_number
from knnlab.datasets.read.blocks import Record
from knnlab.datasets.table import TEXT, Kind, RawTable

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("c", "continuous", "n", "numeric"), "numbers"),
    **dict.fromkeys(("d", "discrete", "categorical"), "categories"),
    **dict.fromkeys(("s", "string", "text", "t", "time"), "text"),
}
_ROLES = {"class": "c", "meta": "m", "ignore": "i", "weight": "w", **{x: x for x in "cmiw"}}
_PREFIXED = re.compile(r"(?=\w)([cmi]?)([CDST]?)#(.+)")
_MISSING = ("?", "~", "")

Marks = tuple[Kind | None, set[str]]  # a column's kind, and the first letters of its roles


def _kind(cell: str) -> Kind | None:
    lists_values = " " in cell
    return "categories" if lists_values else _KINDS.get(cell)


def _three_rows(names: list[str], types: list[str], roles: list[str]) -> list[Marks] | None:
    types, roles = ([*map(str.strip, row), *[""] * len(names)] for row in (types, roles))
    words = [[word for word in cell.split() if "=" not in word] for cell in roles]
    if any(cell and not _kind(cell) for cell in types) or any(map(is_number, names)):
        return None
    if any(word not in _ROLES for cell in words for word in cell):
        return None
    # Rows of one-letter categories can look the same, but they fill every cell.
    spelled_out = any(len(word) > 1 for cell in words for word in cell)
    if not (any(cell in _KINDS for cell in types) or (spelled_out and any(types))):
        return None
    if all(roles[: len(names)]) and not spelled_out:
        return None
    return [(_kind(types[i]), {_ROLES[word] for word in words[i]}) for i in range(len(names))]


def split_header(rows: Iterator[Record]) -> tuple[list[Marks] | None, Iterator[Record]]:
    """What an Orange header says of each column, if there is one, and the rows with plain names."""
    head = list(islice(rows, 3))
    if len(head) < 3:
        return None, iter(head)
    line, names = head[0]
    if marks := _three_rows(*(cells for _, cells in head)):
        return marks, chain(head[:1], rows)
    matches = [_PREFIXED.fullmatch(name) for name in names]
    if not any(match and match[2] for match in matches):
        return None, chain(head, rows)
    marks = [(_KINDS.get(m[2].lower()), set(m[1])) if m else (None, set()) for m in matches]
    names = [match[3] if match else name for match, name in zip(matches, names, strict=True)]
    return marks, chain([(line, names)], head[1:], rows)


def declare(table: RawTable, marks: list[Marks]) -> None:
    labels = [column for column, (_, roles) in enumerate(marks) if "c" in roles]
    table.declared.label = labels[0] if len(labels) == 1 else None
    for column, (kind, roles) in enumerate(marks[: len(table.columns)]):
        if roles and column != table.declared.label:
            table.declared.unused.append(column)
        if kind:
            table.declared.kinds[column] = kind
        if table.columns[column].dtype == TEXT:
            cells = np.strings.strip(table.columns[column])
            table.columns[column] = np.where(np.isin(cells, np.array(_MISSING, TEXT)), "", cells)
