"""Rows of sums or averages at either end of a table, which are no samples."""

import re
from dataclasses import replace

import numpy as np

from knnlab.data.infer.cells import Cells
from knnlab.data.infer.marks import marks_in, numbers_in
from knnlab.data.table import RawTable, as_text
from knnlab.errors import listed

_SUMMARY = re.compile(
    r"(grand )?totals?|sum|mean|average|avg|median|min(imum)?|max(imum)?|count|sd|std ?(dev)?", re.I
)
_FEWEST_ROWS, _PROBED = 10, 10


def _is_named_summary(table: RawTable, row: int) -> bool:
    """Whether a cell says so, with a word that its column has nowhere else."""
    for cells in table.columns[:_PROBED] + table.columns[-_PROBED:]:
        (cell,) = as_text(cells[row : row + 1])
        if _SUMMARY.fullmatch(cell.strip(" :.")):
            return as_text(cells).count(cell) == 1
    return False


def _with_rows(table: RawTable, rows: np.ndarray | slice) -> RawTable:
    return replace(table, columns=[cells[rows] for cells in table.columns], lines=table.lines[rows])


def _amounts(table: RawTable) -> list[np.ndarray]:
    """The columns with no negative number. Among signed ones, a row can be the sum by chance."""
    columns = [Cells(table, i) for i in range(len(table.columns))]
    columns = [cells for cells in columns if cells.kind != "categories" and cells.holds_numbers]
    marks = marks_in(columns)
    numbers = [np.nan_to_num(numbers_in(cells, marks)[0]).clip(-1, 1e30) for cells in columns]
    return [column for column in numbers if column.min() >= 0]


def _sums(table: RawTable, end: int) -> list[int]:
    """The first or last of the rows before `end`, if it holds the sums of the others."""
    table = replace(table, columns=table.columns[:_PROBED], header=None)
    # A sum outweighs any few of its parts, which clears most tables at a glance.
    few = _amounts(_with_rows(table, np.linspace(0, end - 1, _FEWEST_ROWS).astype(int)))
    if not any(2.01 * max(x[0], x[-1]) > x.sum() for x in few):
        return []
    amounts = _amounts(_with_rows(table, slice(end)))
    amounts = [x for x in amounts if np.count_nonzero(x) >= _FEWEST_ROWS]
    for row in 0, end - 1:
        agree = [abs(x.sum() - 2.0 * x[row]) <= 0.002 * x[row] for x in amounts if x[row]]
        if 2 * sum(agree) >= len(agree) > 0:
            return [row]
    return []


def without_totals(table: RawTable) -> RawTable:
    end = count = len(table.lines)
    declares_samples = table.declared.label is not None or table.declared.label_is_usually_last
    if count < _FEWEST_ROWS or declares_samples:
        return table
    while end > _FEWEST_ROWS and _is_named_summary(table, end - 1):
        end -= 1
    rows = [*_sums(table, end), *range(end, count)]
    if not rows:
        return table
    table.notes.append(f"left out as totals: {table.unit} {listed(table.lines[rows], 5)}")
    return _with_rows(table, np.delete(np.arange(count), rows))
