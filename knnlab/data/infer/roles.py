"""The columns that say how rows belong together: their group, and their time."""

import re

import numpy as np

from knnlab.data.infer.cells import Cells
from knnlab.data.infer.meaning import Meaning
from knnlab.data.times import times_in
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


def time_values(so_far: Meaning) -> Meaning:
    time, labelled = so_far.time, ~np.isnan(so_far.labels.data)
    if time is None:
        return so_far.adding(times=np.arange(len(labelled))) if so_far.source.time else so_far
    if time in so_far.features and so_far.features[time].categories:
        problem = "holds no numbers, so it cannot be kept as a feature."
        raise InputError(f"{so_far.table.path}: {so_far.table.called(time)} {problem}")
    return so_far.adding(times=times_in(so_far.cells[time], so_far.marks, labelled))
