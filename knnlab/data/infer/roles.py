"""The columns that say how rows belong together: their group, and their time."""

import re
import warnings

import numpy as np

from knnlab.data.infer.cells import Cells
from knnlab.data.infer.columns import as_numbers
from knnlab.data.infer.meaning import Meaning
from knnlab.errors import InputError

# A final counter is a number, or a letter that follows a number. A file's suffix may come after.
_COUNTER = re.compile(r"(?:(?<!\d)\d++\)?|(?<=\d)[-_ .]?[A-Za-z])(?:\.[A-Za-z]\w{1,3})?$")


def stem(text: str) -> str:
    """An id without its final counter: S01 from S01_3."""
    return _COUNTER.sub("", text).rstrip("-_ ./#(") or text


def group_names(cells: Cells, by_stem: bool) -> list[str | None]:
    """Each row's group, or None where the cell is empty."""
    names: list[str | None] = []
    for text, blank in zip(cells.texts, cells.blanks, strict=True):
        name = stem(text) if by_stem else text.removesuffix(".0")
        names.append(None if blank else name.casefold())
    return [names[place] for place in cells.places.tolist()]


def group_values(so_far: Meaning) -> Meaning:
    """Each row's group. A column that never repeats a value must mean its stems."""
    if so_far.group is None:
        return so_far
    cells, by_stem, notes = so_far.cells[so_far.group], bool(so_far.source.group_stem), []
    if not by_stem and len(cells.texts) == len(cells.places):
        by_stem = 1 < len(set(map(stem, cells.texts))) < len(cells.texts)
        outcome = "their stems are the groups" if by_stem else "each row is its own group"
        notes = [f"the values of {so_far.table.called(cells.column)} never repeat, so {outcome}"]
    return so_far.adding(notes, group_by_stem=by_stem, groups=group_names(cells, by_stem))


def dates_in(texts: list[str]) -> np.ndarray | None:
    """Dates of one form as seconds, or NaN. None if it matters whether day or month comes first."""
    import pandas as pd

    def read(**form: bool | str) -> np.ndarray:
        dates = pd.to_datetime(pd.Series(texts), errors="coerce", utc=True, **form)
        return (dates - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy()

    if re.match(r"\d{4}-\d\d", texts[0]):
        return read(format="ISO8601")
    with warnings.catch_warnings(action="ignore"):  # pandas tells of the forms that it tries.
        both = [read(dayfirst=False), read(dayfirst=True)]
    both.sort(key=lambda dates: np.isnan(dates).sum())
    if np.isnan(both[1]).sum() > np.isnan(both[0]).sum():
        return both[0]
    if np.array_equal(both[0].argsort(), both[1].argsort()):
        return both[0]
    in_order = [dates for dates in both if len(set(np.diff(dates) > 0)) == 1]
    return in_order[0] if in_order else None


def time_values(so_far: Meaning) -> Meaning:
    table, labelled = so_far.table, ~np.isnan(so_far.labels.data)
    if not so_far.source.time:
        return so_far
    if so_far.time is None:
        return so_far.adding(times=np.arange(len(labelled)))
    cells = so_far.cells[so_far.time]
    if cells.holds_numbers and not cells.unit and not cells.words:
        times = as_numbers(cells, so_far.marks).data
    else:
        dates, present = np.full(len(cells.texts), np.nan), np.flatnonzero(~cells.gaps)
        if (read := dates_in([cells.texts[place] for place in present.tolist()])) is None:
            problem = "could have the day or the month first. Write dates as 2024-12-31."
            raise InputError(f"{table.path}: {table.called(cells.column)} {problem}")
        dates[present] = read
        times = dates[cells.places]
    if (unknown := np.isnan(times) & labelled).any():
        problem = "is no number, and no date like the others. Correct it, or give --time rows."
        raise table.cell_error(int(unknown.argmax()), cells.column, problem)
    return so_far.adding(times=times)
