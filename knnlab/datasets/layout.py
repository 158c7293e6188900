"""Finding the table among a sheet's rows: titles, the header, footnotes and ragged rows."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import numpy as np

from knnlab.datasets.numbers import is_missing, is_number
from knnlab.datasets.roles import LABEL_NAMES
from knnlab.datasets.table import TEXT, Table, check_size, plain_name
from knnlab.errors import InputError, counted, listed, quoted

Record = tuple[int, list[str]]  # a line number and the cells on it
_SAMPLE_ROWS, _SAMPLE_COLUMNS, _CHUNK_CELLS = 200, 40, 100_000


def _filled(cells: list[str]) -> list[str]:
    return [cell for cell in cells if cell.strip()]


def _reach(cells: list[str]) -> int:
    """How many cells there are up to the last that holds something."""
    return next((i for i in range(len(cells), 0, -1) if cells[i - 1].strip()), 0)


def _is_word(cell: str) -> bool:
    return not is_missing(cell) and not is_number(cell)


def _is_prose(cells: list[str]) -> bool:
    filled = _filled(cells)[:_SAMPLE_COLUMNS]
    return 2 * sum(map(_is_word, filled)) >= len(filled)


def _probed(width: int) -> list[int]:
    """The columns looked at to judge a row: all, or those at both ends of a wide table."""
    return [i for i in range(width) if min(i, width - 1 - i) < _SAMPLE_COLUMNS // 2]


def _numeric_columns(rows: list[list[str]], width: int) -> list[int]:
    def mostly_numbers(column: int) -> bool:
        cells = [row[column] for row in rows[-30:] if not is_missing(row[column])]
        return 2 * sum(map(is_number, cells)) > len(cells)

    return [column for column in _probed(width) if mostly_numbers(column)]


def _is_header(first: list[str], body: list[list[str]], known: Sequence[str]) -> bool:
    names = [plain_name(cell) for cell in first]
    if known and 2 * len({plain_name(name) for name in known} & set(names)) >= len(known):
        return True
    if not body:
        return not known and _is_prose(first)
    width = len(first)
    numeric = _numeric_columns(body, width)
    words = sum(_is_word(first[column]) for column in numeric)
    if words and 2 * words >= sum(bool(first[column].strip()) for column in numeric):
        return True
    # Otherwise a header's cells are ones that their columns never repeat.
    text = [column for column in _probed(width) if column not in numeric and names[column]]
    if any(names[column] == plain_name(row[column]) for column in text for row in body):
        return False
    numbers = [names[column] for column in range(width) if names[column].isdecimal()]
    counts_up = len(numbers) >= max(3, width - 1) and any(
        numbers == [str(n + start) for n in range(len(numbers))] for start in (0, 1)
    )
    named_label = any(name in LABEL_NAMES and len(name) > 1 for name in names)
    return counts_up or named_label or (not numeric and not known)


def _title_rows(sample: list[Record], width: int, reach: int) -> int:
    """How many rows stand above the table."""
    numeric = _numeric_columns([cells for _, cells in sample if len(cells) == width], width)
    for count, (_, cells) in enumerate(sample[:-1]):
        filled, below = len(_filled(cells)), sample[count + 1][1]
        header_below = (
            len(below) >= reach
            and bool(numeric)
            and all(_is_word(below[i]) for i in numeric if i < reach)
        )
        misfit = len(cells) < reach - 1 or _reach(cells) > width + 1
        sparse = filled < reach and (filled == 1 or filled <= min(2, reach / 2))
        outdone = header_below and (filled < len(_filled(below)) or len(cells) != len(below))
        if not (_is_prose(cells) and (misfit or sparse or outdone)):
            return count
    return len(sample) - 1


def collect(
    path: Path,
    records: Iterator[Record],
    width: int,
    mend: Callable[[int, list[str]], list[str] | None],
) -> tuple[list[np.ndarray], np.ndarray]:
    """Columns and line numbers. `mend` makes a row of another width fit, skips it, or raises."""
    check_size(path, 1, width)
    chunks: list[np.ndarray] = [np.empty((0, width), TEXT)]
    lines = []
    while batch := list(islice(records, max(1, _CHUNK_CELLS // width))):
        rows = []
        for line, cells in batch:
            row = cells if len(cells) == width else mend(line, cells)
            if row is not None:
                rows.append(row)
                lines.append(line)
        chunks.append(np.array(rows, TEXT).reshape(-1, width))
        check_size(path, len(lines), width)
    return list(np.concatenate(chunks).T), np.array(lines)


def ragged(path: Path, line: int, cells: list[str], width: int, unit: str = "line") -> InputError:
    return InputError(
        f"{path}, {unit} {line}: {counted(len(cells), 'cell')} where the table has {width}, "
        f"starting {quoted(', '.join(cells[:6]))}. Mend or remove that {unit}; "
        "a value that holds the separator needs quotes."
    )


def find_table(
    path: Path,
    records: Iterator[Record],
    header: bool | None,
    known: Sequence[str] = (),
    unit: str = "line",
    padded: bool = False,
) -> Table:
    """The table in `records`. `known` are names that its header is expected to have.

    In a `padded` file, empty cells that make a row too long are alignment, not missing values.
    """
    records = (record for record in records if any(map(str.strip, record[1])))
    sample = list(islice(records, _SAMPLE_ROWS))
    if not sample:
        raise InputError(f"{path}: there are no rows of data in it.")
    widths = Counter(len(cells) for _, cells in sample)
    width = max(widths, key=lambda w: (widths[w] * min(w, 2), w))
    check_size(path, 1, width)
    reach = max(_reach(cells) for _, cells in sample if len(cells) == width)
    titles = _title_rows(sample, width, reach)
    skipped = [line for line, _ in sample[:titles]]
    del sample[:titles]

    line, first = sample[0]
    body = [cells for _, cells in sample[1:] if len(cells) == width]
    names: list[str] | None = None
    if len(first) == reach - 1 and header is not False and all(map(_is_word, first)):
        first = ["", *first]  # R writes no name above its row names
    elif len(first) == width + 1 and first[0].strip() == "#":
        first = first[1:]
    if header or (header is None and _is_header((first + [""] * width)[:width], body, known)):
        if len(first) < reach or _reach(first) > width:
            raise ragged(path, line, first, width, unit)
        names = (first + [""] * width)[:width]
        names[0] = names[0].removeprefix("# ")
        del sample[0]

    def mend(line: int, cells: list[str]) -> list[str] | None:
        if len(cells) >= reach and _reach(cells) <= width:
            return (cells + [""] * width)[:width]
        if padded and len(_filled(cells)) == reach:
            return _filled(cells) + [""] * (width - reach)
        if not cells[0].lstrip().startswith(("#", "%")):
            raise ragged(path, line, cells, width, unit)
        skipped.append(line)
        return None

    def without_footnotes(rows: Iterator[Record]) -> Iterator[Record]:
        """Hold back rows of one phrase, and drop them if the table ends there."""
        held: list[Record] = []
        for record in rows:
            cells = record[1]
            if (
                reach > 1
                and (len(cells) < 2 or not cells[1])
                and _reach(cells) == 1
                and _is_word(cells[0])
            ):
                held.append(record)
                continue
            if held:
                yield from held
                held.clear()
            yield record
        skipped.extend(line for line, _ in held)

    rows = chain(sample, records)
    columns, lines = collect(path, rows if known else without_footnotes(rows), width, mend)
    # Margins and trailing separators leave columns with no name and no cells.
    used = [
        i
        for i, cells in enumerate(columns)
        if (names and names[i].strip()) or any(map(str.strip, cells)) or (known and 0 < i < reach)
    ]
    notes = [f"skipped as titles or notes: {unit} {listed(skipped, 5)}"] if skipped else []
    return Table(
        path, names and [names[i] for i in used], [columns[i] for i in used], lines, notes, unit
    )
