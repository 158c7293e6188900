"""ARFF (Weka) and KEEL: `@attribute` lines, then comma-separated rows.

No kept library reads KEEL, and SciPy's ARFF reader gives no line numbers and refuses strings
and sparse rows. The two formats differ only in the header, so one reader serves both.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from knnlab.datasets.numbers import MISSING_SIGNS
from knnlab.datasets.read.delimited import lines_of, records
from knnlab.datasets.read.header import filled
from knnlab.datasets.read.layout import collect, ragged
from knnlab.datasets.table import RawTable, tidy
from knnlab.errors import InputError, choices, quoted

_NAME = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|"""
_ATTRIBUTE = re.compile(rf"({_NAME}[^\s{{]+)\s*(\{{.*|\w+).*")
_VALUE = re.compile(rf"{_NAME}[^\s,{{}}][^,{{}}]*")
_SPARSE = re.compile(rf"(\d+)\s+({_NAME}[^,}}]+)")
_KINDS = {"numeric": "numeric", "real": "numeric", "integer": "numeric", "string": "", "date": ""}


def is_arff(text: str) -> bool:
    return bool(re.search(r"(^|[\r\n])[ \t]*@(relation|attribute)\s", text[:200_000], re.I))


def _unquoted(text: str) -> str:
    text = text.strip()
    return re.sub(r"\\(.)", r"\1", text[1:-1]) if text[:1] in ("'", '"') else text


def _as_csv(lines: Iterator[str]) -> Iterator[str]:
    """Rows with no comments, and with either kind of quote turned into CSV's."""
    pattern = re.compile(rf"(?:^|(?<=[,\s{{]))(?:{_NAME[:-1]})|%.*")

    def requote(match: re.Match[str]) -> str:
        return "" if match[0][0] == "%" else '"' + _unquoted(match[0]).replace('"', '""') + '"'

    for line in lines:
        if line.lstrip().startswith("{"):
            yield '"' + line.strip().replace('"', '""') + '"'
        else:
            line = pattern.sub(requote, line) if "'" in line or "%" in line or '"' in line else line
            yield line if "," in line else line.replace("\t", ",")


def _check_declared(table: RawTable, column: int, allowed: list[str]) -> None:
    known = {tidy(value).removesuffix(".0") for value in allowed}
    cells = table.columns[column].tolist()
    for cell in dict.fromkeys(cells):
        if tidy(cell).removesuffix(".0") not in known and tidy(cell).lower() not in MISSING_SIGNS:
            problem = f"is not among its @attribute's values. {choices(cell, allowed)}"
            raise table.cell_error(cells.index(cell), column, problem)


def read_arff(path: Path, text: str) -> RawTable:
    lines = lines_of(text)
    names: list[str] = []
    kinds: dict[int, str] = {}
    allowed: dict[int, list[str]] = {}
    listed: dict[str, list[int]] = {}
    for number, line in enumerate(lines, 1):
        keyword, rest = [*line.split(maxsplit=1), "", ""][:2]
        keyword, place = keyword.lower(), f"{path}, line {number}"
        if keyword == "@data":
            break
        if keyword == "@attribute":
            match = _ATTRIBUTE.fullmatch(rest.strip())
            nominal = bool(match and match[2].startswith("{"))
            if not match or not (nominal or match[2].lower() in _KINDS):
                raise InputError(
                    f"{place}: {quoted(rest.strip())} is not a name and a type. "
                    f"Types: {', '.join(_KINDS)}, or values in braces."
                )
            kinds[len(names)] = "categorical" if nominal else _KINDS[match[2].lower()]
            if nominal:
                values = _VALUE.findall(match[2].partition("} ")[0])
                allowed[len(names)] = list(map(_unquoted, values))
            names.append(_unquoted(match[1]))
        elif keyword in ("@inputs", "@input", "@outputs", "@output"):
            wanted = [_unquoted(name) for name in _VALUE.findall(rest.strip())]
            if unknown := [name for name in wanted if name not in names]:
                raise InputError(
                    f"{place}: {quoted(unknown[0])} is not an attribute declared above."
                )
            listed[keyword.rstrip("s")] = [names.index(name) for name in wanted]
    else:
        raise InputError(f"{path}: the header has no @data line after it.")
    if not names:
        raise InputError(f"{path}, line {number}: no @attribute lines come before @data.")

    def mend(line: int, cells: list[str]) -> list[str]:
        if len(cells) != 1 or not cells[0].startswith("{"):
            raise ragged(path, line, cells, len(names))
        row = [(allowed.get(i) or ["0"])[0] for i in range(len(names))]  # for cells not listed
        for index, value in _SPARSE.findall(cells[0]):
            if int(index) >= len(row):
                raise InputError(f"{path}, line {line}: there is no attribute number {index}.")
            row[int(index)] = _unquoted(value)
        return row

    rows = (row for row in records(path, _as_csv(lines), number) if filled(row[1]))
    columns, numbers = collect(path, rows, len(names), mend)
    outputs, inputs = listed.get("@output", []), listed.get("@input", range(len(names)))
    label = outputs[0] if len(outputs) == 1 else None
    if not outputs:  # Weka's class is the attribute so named, or else the last.
        named = [i for i, name in enumerate(names) if name.lower() == "class"]
        label = named[0] if named else len(names) - 1
    table = RawTable(
        path,
        names,
        columns,
        numbers,
        declared_label=label,
        declared_kinds=kinds,
        declared_unused=sorted(set(range(len(names))) - set(inputs) - {label}),
    )
    for column, values in allowed.items():
        _check_declared(table, column, values)
    return table
