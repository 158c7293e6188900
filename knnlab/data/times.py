"""A column of dates or numbers, as the order of its rows in time."""

import re
import warnings

import numpy as np

from knnlab.data.infer.cells import Cells
from knnlab.data.infer.columns import as_numbers
from knnlab.data.infer.decimal_marks import DecimalMarks
from knnlab.errors import InputError

_DAY_AND_MONTH = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.]")
_MONTH_AND_YEAR = re.compile(r"(0[1-9]|1[0-2])\.(19|20)\d\d")
_SIXTY_YEARS = 60 * 365 * 86_400  # Years of two digits that span more may have wrapped around.


def dates_in(texts: list[str]) -> np.ndarray | None:
    """Dates of one form as seconds, or NaN. None if their order is in doubt."""
    import pandas as pd

    def read(**form: bool | str) -> np.ndarray:
        dates = pd.to_datetime(pd.Series(texts), errors="coerce", utc=True, **form)
        return (dates - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy()

    if re.match(r"\d{4}-\d\d", texts[0]):
        return read(format="ISO8601")
    # A part above 12 can only be the day.
    parts = np.array(
        [x.groups() for x in map(_DAY_AND_MONTH.match, texts) if x] or [("0", "0")], int
    )
    orders = [first for first in (False, True) if parts[:, int(first)].max() <= 12] or [False]
    with warnings.catch_warnings(action="ignore"):  # pandas tells of the forms that it tries.
        readings = [read(dayfirst=first) for first in orders]
    if (
        not re.search(r"\d{4}", texts[0])
        and np.ptp(np.nan_to_num(readings[0], nan=1e9)) > _SIXTY_YEARS
    ):
        return None
    if np.array_equal(readings[0].argsort(), readings[-1].argsort()):
        return readings[0]
    in_order = [dates for dates in readings if len(set(np.diff(dates) > 0)) == 1]
    return in_order[0] if in_order else None


def times_in(cells: Cells, marks: DecimalMarks, needed: np.ndarray) -> np.ndarray:
    """For each row, a number that grows with its time. The `needed` rows must have one."""
    table, present = cells.table, np.flatnonzero(~cells.gaps)
    texts = [cells.texts[place] for place in present.tolist()]
    if all(map(_MONTH_AND_YEAR.fullmatch, texts)):  # These would pass for decimals.
        texts = [f"{text[3:]}-{text[:2]}" for text in texts]
    elif cells.holds_numbers and not cells.unit and not cells.words:
        texts = []
    times = np.full(len(cells.texts), np.nan)
    if texts:
        if (dates := dates_in(texts)) is None:
            problem = "leaves the century open, or if day or month comes first. Write 2024-12-31."
            raise InputError(f"{table.path}: {table.called(cells.column)} {problem}")
        times[present] = dates
    times = times[cells.places] if texts else as_numbers(cells, marks).data
    if (unknown := np.isnan(times) & needed).any():
        problem = "is empty, or no time like the others. Correct it, or give --time rows."
        raise table.cell_error(int(unknown.argmax()), cells.column, problem)
    return times
