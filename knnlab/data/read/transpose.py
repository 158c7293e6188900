"""Tables whose samples stand in columns, as in most gene expression files."""

from collections.abc import Sequence

from knnlab.data.numbers import is_number
from knnlab.data.read.header import is_word
from knnlab.data.read.layout import find_table
from knnlab.data.table import LABEL_NAMES, RawTable, as_text, plain_name

_PROBED = 200  # columns


def transposed(table: RawTable, header: bool | None, known: Sequence[str]) -> RawTable:
    """`table` must have been read with its first row as its header."""
    firsts = table.header or table.names
    rows = ([first, *as_text(cells)] for first, cells in zip(firsts, table.columns, strict=True))
    turned = find_table(table.path, enumerate(rows, 1), header, known, unit="the file's column")
    turned.notes = table.notes + turned.notes
    turned.questions, turned.encoding = table.questions, table.encoding
    return turned


def looks_transposed(table: RawTable) -> bool:
    """Whether one row holds classes, in a table of numbers with a name at the start of each row."""
    count = len(table.lines)
    if len(table.columns) < 5 or count < 3 or table.declared.label is not None:
        return False

    def row(index: int) -> list[str]:
        return [as_text(cells[index : index + 1])[0] for cells in table.columns[:_PROBED]]

    def holds_classes(name: str, *cells: str) -> bool:
        if not 1 < len(set(cells)) <= len(cells) / 2:
            return False
        return plain_name(name) in LABEL_NAMES or all(map(is_word, cells))

    name, *cells = row(count // 2)
    names = as_text(table.columns[0][:50])
    if not (is_word(name) and all(map(is_number, cells)) and len(set(names)) > 0.9 * len(names)):
        return False
    edges = [(table.header or table.names)[:_PROBED], row(0), row(1), row(count - 1)]
    return any(holds_classes(*cells) for cells in edges)
