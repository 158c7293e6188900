"""Finding the table among a sheet's rows: titles, the header, footnotes and ragged rows."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import numpy as np

from knnlab.datasets.read.header import count_titles, filled, is_header, is_word, reach_of
from knnlab.datasets.table import TEXT, RawTable, check_size
from knnlab.errors import InputError, counted, listed, quoted

Record = tuple[int, list[str]]  # a line number and the cells on it
_SAMPLE_ROWS, _CHUNK_CELLS = 200, 100_000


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


def _header_names(
    path: Path,
    sample: list[Record],
    width: int,
    reach: int,
    header: bool | None,
    known: Sequence[str],
    unit: str,
) -> list[str] | None:
    line, first = sample[0]
    body = [cells for _, cells in sample[1:] if len(cells) == width]
    row_names = len({cells[0] for cells in body}) == len(body) and not any(
        "." in cells[0] for cells in body
    )
    if len(first) == reach - 1 and row_names and all(map(is_word, first)):
        first = ["", *first]  # R writes no name above its row names
    elif len(first) == width + 1 and first[0].strip() == "#":
        first = first[1:]
    names = (first + [""] * width)[:width]
    if header is False or not (header or is_header(names, body, known)):
        return None
    if len(first) < reach or reach_of(first) > width:
        raise ragged(path, line, first, width, unit)
    return [names[0].removeprefix("# "), *names[1:]]


def _without_footnotes(rows: Iterator[Record], skipped: list[int]) -> Iterator[Record]:
    """Hold back rows of one phrase, and skip them if the table ends there."""
    held: list[Record] = []
    for record in rows:
        cells = record[1]
        if (len(cells) < 2 or not cells[1]) and reach_of(cells) == 1 and is_word(cells[0]):
            held.append(record)
            continue
        if held:
            yield from held
            held.clear()
        yield record
    skipped.extend(line for line, _ in held)


def _without(rows: Iterator[Record], header: list[str], skipped: list[int]) -> Iterator[Record]:
    for record in rows:
        if record[1] == header:
            skipped.append(record[0])
        else:
            yield record


def find_table(
    path: Path,
    records: Iterator[Record],
    header: bool | None,
    known: Sequence[str] = (),
    unit: str = "line",
    padded: bool = False,
) -> RawTable:
    """The table in `records`.

    `known` are the features of rows to classify, of which none may be lost for being sparse. In a
    `padded` file, empty cells that make a row too long are alignment, not missing values.
    """
    records = (record for record in records if any(map(str.strip, record[1])))
    sample = list(islice(records, _SAMPLE_ROWS))
    if not sample:
        raise InputError(f"{path}: there are no rows of data in it.")
    widths = Counter(len(cells) for _, cells in sample)
    width = max(widths, key=lambda w: (widths[w] * min(w, 2), w))
    check_size(path, 1, width)
    reach = max(reach_of(cells) for _, cells in sample if len(cells) == width)
    titles = count_titles([cells for _, cells in sample], width, reach)
    names = _header_names(path, sample[titles:], width, reach, header, known, unit)
    while known and not names and titles and len(sample[titles - 1][1]) == width:
        titles -= 1
    skipped = [line for line, _ in sample[:titles]]

    def mend(line: int, cells: list[str]) -> list[str] | None:
        if len(cells) >= reach and reach_of(cells) <= width:
            return (cells + [""] * width)[:width]
        if padded and len(filled(cells)) == reach:
            return filled(cells) + [""] * (width - reach)
        if not cells[0].lstrip().startswith(("#", "%")):
            raise ragged(path, line, cells, width, unit)
        skipped.append(line)
        return None

    rows: Iterator[Record] = chain(sample[titles + bool(names) :], records)
    if names and any(map(is_word, names)):
        rows = _without(rows, sample[titles][1], skipped)
    if reach > 1 and not known:
        rows = _without_footnotes(rows, skipped)
    columns, lines = collect(path, rows, width, mend)
    # Margins and trailing separators leave columns with no name and no cells.
    used = [
        i
        for i, cells in enumerate(columns)
        if (names[i].strip() if names else known) or any(map(str.strip, cells))
    ]
    notes = [f"skipped as titles or notes: {unit} {listed(skipped, 5)}"] if skipped else []
    names = names and [names[i] for i in used]
    return RawTable(path, names, [columns[i] for i in used], lines, notes, unit)
