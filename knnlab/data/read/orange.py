"""Orange's header: a row of types and a row of roles below the names, or both in `cD#name`."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice, tee

from knnlab.data.numbers import is_number
from knnlab.data.read.layout import Record, not_blank
from knnlab.data.table import Declared, Kind, RawTable, as_text, text_column, tidy
from knnlab.errors import InputError

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("c", "continuous", "n", "numeric"), "numbers"),
    **dict.fromkeys(("d", "discrete", "categorical"), "categories"),
    **dict.fromkeys(("s", "string", "text", "t", "time"), "text"),
}
_ROLES = {"class": "c", "meta": "m", "ignore": "i", "weight": "w", **{x: x for x in "cmiw"}}
_PREFIXED = re.compile(r"(?=\w)([cmi]?)([CDST]?)#(.+)")
_MISSING = ("?", "~")

Declaration = tuple[Kind | None, set[str]]  # Roles are known by their first letters.


def _kind(cell: str) -> Kind | None:
    lists_values = " " in cell
    return "categories" if lists_values else _KINDS.get(cell)


def _roles(cells: list[str]) -> list[set[str]] | None:
    words = [
        [word for word in re.findall(r"(?:\\ |\S)+", cell) if "=" not in word] for cell in cells
    ]
    if any(word not in _ROLES for cell in words for word in cell):
        return None
    # A row of one-letter categories could look the same, but it fills every cell.
    if all(len(cell.strip()) == 1 for cell in cells):
        return None
    return [{_ROLES[word] for word in cell} for cell in words]


def _declarations(
    names: list[str], types: list[str], roles: list[set[str]]
) -> list[Declaration] | None:
    types = [cell.strip() for cell in types]
    if any(cell and not _kind(cell) for cell in types) or any(map(is_number, names)):
        return None
    if not any(cell in _KINDS for cell in types) and {"c"} not in roles:
        return None
    kinds = dict(enumerate(map(_kind, types)))
    return [(kinds.get(i), roles[i] if i < len(roles) else set()) for i in range(len(names))]


def split_header(rows: Iterator[Record]) -> tuple[list[Declaration] | None, Iterator[Record]]:
    """What an Orange header says of each column, if there is one, and the rows with plain names."""
    rows, all_rows = tee(rows)
    head = list(islice(not_blank(rows), 3))
    if len(head) < 3:
        return None, all_rows
    (line, names), (types_line, types), (third_line, third) = head
    roles = _roles(third)
    roles_are_blank = third_line > types_line + 1
    if (roles or roles_are_blank) and (declared := _declarations(names, types, roles or [])):
        return declared, chain(head[:1], [] if roles else head[2:], rows)
    matches = [_PREFIXED.fullmatch(name) for name in names]
    if not any(matches):
        return None, all_rows
    declared = [(_KINDS.get(m[2].lower()), set(m[1])) if m else (None, set()) for m in matches]
    names = [match[3] if match else name for match, name in zip(matches, names, strict=True)]
    return declared, chain([(line, names)], head[1:], rows)


def with_declarations(table: RawTable, declared: list[Declaration]) -> RawTable:
    if len(declared) < len(table.columns) or any(
        kind for kind, _ in declared[len(table.columns) :]
    ):
        raise InputError(
            f"{table.path}: its Orange header does not fit its columns. Name each one."
        )
    declared = declared[: len(table.columns)]
    labels = [column for column, (_, roles) in enumerate(declared) if "c" in roles]
    label = labels[0] if len(labels) == 1 else None
    kinds = {column: kind for column, (kind, _) in enumerate(declared) if kind}
    unused = [column for column, (_, roles) in enumerate(declared) if roles and column != label]
    columns = [
        text_column("" if cell in _MISSING else cell for cell in map(tidy, as_text(cells)))
        for cells in table.columns
    ]
    return replace(table, columns=columns, declared=Declared(kinds, label, unused))
