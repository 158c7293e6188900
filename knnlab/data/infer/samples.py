"""Where the samples stand: on which sheet, in rows or in columns, and apart from any totals."""

import re
from dataclasses import replace

import numpy as np

from knnlab.data.infer.cells import cells_of
from knnlab.data.infer.decimal_marks import marks_in, numbers_in
from knnlab.data.infer.meaning import Meaning
from knnlab.data.numbers import is_number
from knnlab.data.questions import Choice, Question
from knnlab.data.read.formats import read_table
from knnlab.data.read.header import is_word
from knnlab.data.table import LABEL_NAMES, RawTable, as_text, plain_name
from knnlab.errors import listed, quoted

_SUMMARY = re.compile(
    r"(grand )?totals?|sum|mean|average|avg|median|min(imum)?|max(imum)?|count|sd|std ?(dev)?", re.I
)
_FEWEST_ROWS, _PROBED, _PROBED_SAMPLES = 10, 10, 200


def _looks_transposed(table: RawTable) -> bool:
    """Whether one row holds classes, in a table of numbers with a name at the start of each row."""
    count = len(table.lines)
    if len(table.columns) < 5 or count < 3 or table.declared.label is not None:
        return False

    def row(index: int) -> list[str]:
        return [as_text(cells[index : index + 1])[0] for cells in table.columns[:_PROBED_SAMPLES]]

    def holds_classes(name: str, *cells: str) -> bool:
        if not 1 < len(set(cells)) <= len(cells) / 2:
            return False
        return plain_name(name) in LABEL_NAMES or all(map(is_word, cells))

    name, *cells = row(count // 2)
    names = as_text(table.columns[0][:50])
    if not (is_word(name) and all(map(is_number, cells)) and len(set(names)) > 0.9 * len(names)):
        return False
    edges = [(table.header or table.names)[:_PROBED_SAMPLES], row(0), row(1), row(count - 1)]
    return any(holds_classes(*cells) for cells in edges)


def samples_in_columns(so_far: Meaning) -> Meaning:
    if so_far.source.transpose is not None or not _looks_transposed(so_far.table):
        return so_far
    problem = "one row seems to hold the classes, so the samples stand in columns."
    table = read_table(replace(so_far.source, transpose=True))
    return so_far.adding(table=table, questions=[Question(problem, [Choice("transpose")])])


def one_sheet(so_far: Meaning) -> Meaning:
    names = so_far.table.sheets
    if len(names) < 2:
        return so_far
    problem = f"several sheets hold tables: {listed(map(quoted, names))}."
    return so_far.adding(questions=[Question(problem, [Choice("sheet", name) for name in names])])


def _is_named_summary(table: RawTable, row: int) -> bool:
    """Whether a cell says so, with a word that its column has nowhere else."""
    for cells in table.columns[:_PROBED] + table.columns[-_PROBED:]:
        (cell,) = as_text(cells[row : row + 1])
        if _SUMMARY.fullmatch(cell.strip(" :.")):
            return as_text(cells).count(cell) == 1
    return False


def _summarises(value: float, others: np.ndarray) -> bool:
    """Whether `value` is some usual summary of the `others`, but for rounding."""
    summaries = [f(others) for f in (np.sum, np.mean, np.median, np.min, np.max, np.std, len)]
    last_digit = 10.0 ** -len(f"{value:.6f}".rstrip("0").partition(".")[2])
    return bool(np.isclose([*summaries, others.std(ddof=1)], value, 0.002, last_digit / 2).any())


def _row_of_sums(numbers: list[np.ndarray], end: int) -> int | None:
    """The first or last of the rows before `end`, if it holds the sums of the others."""
    # Among numbers of either sign, a row can be the sum by chance.
    amounts = [np.nan_to_num(x[:end]).clip(0, 1e30) for x in numbers if not (x[:end] < 0).any()]
    amounts = [x for x in amounts if np.count_nonzero(x) >= _FEWEST_ROWS]
    for row in 0, end - 1:
        agree = [abs(x.sum() - 2.0 * x[row]) <= 0.002 * x[row] for x in amounts if x[row]]
        if 2 * sum(agree) >= len(agree) > 0:
            return row
    return None


def _samples(table: RawTable, numbers: list[np.ndarray]) -> slice:
    """Without a row of sums, and last rows marked as summaries whose numbers bear that out."""
    named = end = len(table.lines)
    while named > _FEWEST_ROWS and _is_named_summary(table, named - 1):
        named -= 1
    sums = _row_of_sums(numbers, named)
    body = slice(1, named) if sums == 0 else slice(sums or named)
    while end > named:
        pairs = [(x[end - 1], x[body][np.isfinite(x[body])].astype(float)) for x in numbers]
        agree = [_summarises(own, x) for own, x in pairs if np.isfinite(own) and len(x) > 1]
        if agree and 2 * sum(agree) <= len(agree):
            return slice(end)
        end -= 1
    return body


def without_totals(so_far: Meaning) -> Meaning:
    """Leaves out the rows of sums or averages at either end of the table."""
    table = so_far.table
    if len(table.lines) < _FEWEST_ROWS or table.declared.label is not None:
        return so_far
    columns = [x for x in so_far.cells[:_PROBED] if x.kind != "categories" and x.holds_numbers]
    marks = marks_in(columns)
    kept = _samples(table, [numbers_in(cells, marks)[0] for cells in columns])
    if not len(totals := np.delete(table.lines, kept)):
        return so_far
    table = replace(
        table, columns=[cells[kept] for cells in table.columns], lines=table.lines[kept]
    )
    note = f"left out as totals: {table.unit} {listed(totals, 5)}"
    return so_far.adding([note], table=table, cells=cells_of(table, so_far.source.missing))
