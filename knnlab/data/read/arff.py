"""ARFF (Weka) and KEEL: `@attribute` lines, then rows.

No kept library reads KEEL, and SciPy's ARFF reader gives no line numbers and refuses strings
and sparse rows. The two formats differ only in the header, so one reader serves both.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import pyarrow.compute as pc

from knnlab.data.numbers import readings
from knnlab.data.read.delimited import lines_of
from knnlab.data.read.layout import Record, gather, ragged, text_blocks
from knnlab.data.table import Array, Declared, Kind, RawTable, as_text, check_size, text_column
from knnlab.errors import InputError, choices, quoted

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_WORD = re.compile(rf"{_QUOTED}|[^\s,]+")
_BEFORE_COMMENT = re.compile(rf"""(?:{_QUOTED}|[^%'"]|(?<=\w)['"])*+""")
_CELL = re.compile(rf"""(?:^|,)\s*+({_QUOTED}|[^,]*)""")
_ATTRIBUTE = re.compile(rf"({_QUOTED}|[^\s{{]++)\s*(?:\{{(.*)\}}|(\w+).*)")
_WEIGHT = re.compile(r"(?<=[,\s}])\{([^{}'\"]*)\}$")
_ESCAPE = re.compile(r"\\(u[0-9a-cA-CeEfF][0-9a-fA-F]{3}|[0-3][0-7]{2}|.)")
_KINDS: dict[str, Kind] = {
    "numeric": "numbers",
    "real": "numbers",
    "integer": "numbers",
    "string": "categories",
    "date": "text",
}
_GAPS = ("?", "<null>", "")
Lines = Iterator[tuple[int, str]]


@dataclass(frozen=True)
class _Attribute:
    name: str
    kind: Kind
    values: list[str] | None = None  # as they are written, with their quotes

    @property
    def omitted(self) -> str:
        """What a sparse row means by leaving it out."""
        if self.values:
            return self.values[0]
        return "0" if self.kind == "numbers" else "?"


def is_arff(text: str) -> bool:
    return bool(re.search(r"(^|[\r\n])[ \t]*@(relation|attribute)\s", text, re.I))


def _unescaped(match: re.Match[str]) -> str:
    code = match[1]
    if len(code) > 1:
        return chr(int(code[1:], 16) if code[0] == "u" else int(code, 8))
    return {"t": "\t", "n": "\n", "r": "\r"}.get(code, code)


def _unquoted(word: str) -> str:
    """A value's text. An empty one keeps its quotes, so that it differs from a missing one."""
    if len(word) > 2 and word[0] in "'\"" and word[-1] == word[0]:
        return _ESCAPE.sub(_unescaped, word[1:-1])
    return "''" if word == '""' else word


def _lines(file: Iterable[str], path: Path) -> Lines:
    """The numbered lines that hold something, without their comments."""
    for number, line in enumerate(file, 1):
        if "%" in line or "'" in line or '"' in line:
            end = _BEFORE_COMMENT.match(line).end()  # type: ignore[union-attr]
            if line[end : end + 1] in ("'", '"'):
                raise InputError(f"{path}, line {number}: a quote is opened and never closed.")
            line = line[:end]
        if line := line.strip():
            yield number, line


def _between_commas(text: str) -> list[str] | None:
    """The cells of a row as KEEL writes it, in which a value may hold spaces without quotes."""
    if "'" not in text and '"' not in text:
        return list(map(str.strip, text.split(",")))
    cells = [cell.strip() for cell in _CELL.findall(text)]
    nothing_skipped = "".join(",".join(cells).split()) == "".join(text.split())
    return cells if nothing_skipped else None


def _listed(text: str) -> list[str]:
    cells = _between_commas(text) if "," in text else None
    return [cell for cell in cells or _WORD.findall(text) if cell]


def _attribute(text: str, place: str) -> _Attribute:
    match = _ATTRIBUTE.fullmatch(text)
    if match and match[2] is not None:
        return _Attribute(_unquoted(match[1]), "categories", _listed(match[2]))
    if match and match[3].lower() in _KINDS:
        return _Attribute(_unquoted(match[1]), _KINDS[match[3].lower()])
    if match and match[3].lower() == "relational":
        raise InputError(f"{place}: a relational attribute holds a table in each row. Flatten it.")
    raise InputError(
        f"{place}: {quoted(text)} is not a name and a type. "
        f"Types: {', '.join(_KINDS)}, or values in braces."
    )


def _places(text: str, attributes: list[_Attribute], place: str) -> list[int]:
    """The columns that KEEL's @inputs or @outputs names."""
    columns = {attribute.name: i for i, attribute in enumerate(attributes)}
    names = list(map(_unquoted, _listed(text)))
    for name in names:
        if name not in columns:
            raise InputError(f"{place}: {quoted(name)} is not an attribute declared above.")
    return [columns[name] for name in names]


def _header(lines: Lines, path: Path) -> tuple[list[_Attribute], Declared]:
    attributes: list[_Attribute] = []
    inputs, outputs = None, []
    for number, line in lines:
        keyword, rest = [*line.split(maxsplit=1), ""][:2]
        keyword, place = keyword.lower(), f"{path}, line {number}"
        if keyword == "@attribute":
            attributes.append(_attribute(rest, place))
        elif keyword in ("@inputs", "@input"):
            inputs = _places(rest, attributes, place)
        elif keyword in ("@outputs", "@output"):
            outputs = _places(rest, attributes, place)
        elif keyword == "@data":
            break
    else:
        raise InputError(f"{path}: the header has no @data line after it.")
    if not attributes:
        raise InputError(f"{place}: no @attribute lines come before @data.")
    label = outputs[0] if len(outputs) == 1 else None
    unused = set(range(len(attributes))) - set(inputs) if inputs else set(outputs)
    if label is None and inputs and len(unused) == 1:
        label = unused.pop()
    kinds = {i: attribute.kind for i, attribute in enumerate(attributes)}
    return attributes, Declared(kinds, label, sorted(unused - {label}))


def _without_weight(line: str, place: str) -> str:
    weight = _WEIGHT.search(line)
    if not weight:
        return line
    if readings(weight[1].strip()).point != 1:
        raise InputError(
            f"{place}: the row has the instance weight {quoted(weight[1])}, "
            "and knnlab weighs all rows alike. Remove the weights."
        )
    return line[: weight.start()].rstrip(", \t")


def _sparse_row(line: str, omitted: list[str], place: str) -> list[str]:
    words = _WORD.findall(line[1:-1])
    if not line.endswith("}") or len(words) % 2:
        raise InputError(f"{place}: a sparse row is pairs of index and value in braces. Is it cut?")
    row, seen = omitted.copy(), set()
    for index, value in zip(words[::2], words[1::2], strict=True):
        if not (index.isdecimal() and len(index) < 9 and int(index) < len(row)):
            raise InputError(f"{place}: there is no attribute number {quoted(index)}.")
        if index in seen:
            raise InputError(f"{place}: attribute number {index} is given twice.")
        seen.add(index)
        row[int(index)] = value
    return row


def _rows(lines: Lines, attributes: list[_Attribute], path: Path) -> Iterator[Record]:
    width, omitted = len(attributes), [attribute.omitted for attribute in attributes]
    for number, line in lines:
        if line.endswith("}"):
            line = _without_weight(line, f"{path}, line {number}")
        if line.startswith("{"):
            yield number, _sparse_row(line, omitted, f"{path}, line {number}")
            continue
        cells = _between_commas(line)
        if cells is None or len(cells) != width:
            cells = _WORD.findall(line)  # to Weka, any run of commas and spaces parts two values
        if len(cells) != width:
            raise ragged(path, number, cells, width)
        yield number, cells


def _values(table: RawTable, column: int, attribute: _Attribute) -> Array:
    """The column without quotes, and empty where a value is missing."""
    words = as_text(table.columns[column])
    texts = {word: "" if word in _GAPS else _unquoted(word) for word in dict.fromkeys(words)}
    if attribute.values is not None:
        allowed = dict.fromkeys(map(_unquoted, attribute.values))
        # KEEL declares {1, 2} and then writes 1.0.
        spellings = {f"{value}.0": value for value in allowed}
        spellings |= {value.removesuffix(".0"): value for value in allowed}
        for word, text in texts.items():
            if text and text not in allowed:
                if text not in spellings:
                    problem = f"is not among its @attribute's values. {choices(text, allowed)}"
                    raise table.cell_error(words.index(word), column, problem)
                texts[word] = spellings[text]
    return text_column(texts[word] for word in words)


def read_arff(text: str, path: Path) -> RawTable:
    lines = _lines(lines_of(text), path)
    attributes, declared = _header(lines, path)
    # Sparse rows are short and unpack to many cells, so they are counted first.
    check_size(path, 1 + len(re.findall(r"[\r\n][ \t]*\{", text)), len(attributes))
    numbers, columns = gather(path, text_blocks(_rows(lines, attributes, path), len(attributes)))
    names = [attribute.name for attribute in attributes]
    table = RawTable(path, names, columns, numbers, declared=declared)
    for column, attribute in enumerate(attributes):
        if attribute.kind == "numbers":
            table.columns[column] = pc.ascii_trim(columns[column], "'\"")
        else:
            table.columns[column] = _values(table, column, attribute)
    return table
