"""Which column is the label. docs/data.md states the rules."""

import numpy as np

from knnlab.datasets.infer.columns import Values
from knnlab.datasets.table import LABEL_NAMES, RawTable, plain_name
from knnlab.errors import InputError, counted, listed

_LIKELY_LABELS = frozenset({"quality", "type", "category", "variety", "group", "grade", "result"})
_RARELY_LABELS = frozenset({"sex", "gender"})


def copies_label(values: Values, labels: Values) -> bool:
    """Whether a column is the label again under other names."""
    classes = len(labels.levels)
    if len(values.levels) != classes or len(labels.present) < 20:
        return False
    known = ~np.isnan(values.data + labels.data)
    return len(np.unique(values.data[known] + 1j * labels.data[known])) == classes


def named_like_label(name: str, label: str) -> bool:
    words = set(plain_name(name).split())
    return bool(words & (LABEL_NAMES | _LIKELY_LABELS)) or plain_name(label) in plain_name(name)


def is_continuous(values: Values) -> bool:
    rows, distinct = len(values.present), len(values.levels)
    if values.is_whole:
        return distinct > max(20, rows / (5 if values.categories is None else 2))
    return distinct > min(10, rows / 2)


def _could_be_label(values: Values) -> bool:
    distinct = len(values.levels)
    if values.categories is not None:
        return distinct > 1 and not is_continuous(values)
    return values.is_whole and 1 < distinct <= max(3, 1.5 * len(values.data) ** 0.5)


def _clear_label(table: RawTable, columns: dict[int, Values], candidates: list[int]) -> int | None:
    first, last = min(columns), max(columns)
    hinted = [i for i in candidates if plain_name(table.names[i]) in _LIKELY_LABELS]
    usual = [i for i in candidates if plain_name(table.names[i]) not in _RARELY_LABELS]
    if hinted == [last] or candidates == usual == [last]:
        return last
    if candidates == usual == [first]:
        # Under a header, a first column of small numbers is more often a feature.
        return first if not table.header or hinted or columns[first].categories else None
    if hinted or not usual:
        return None
    text = [i for i in columns if columns[i].categories is not None]
    flags = [i for i in usual if i != last and len(columns[i].levels) == 2]  # such as 'survived'
    if text == [last] and last in usual and not (table.header and flags):
        return last
    if table.header:
        return None

    def stands_out(column: int) -> bool:
        """It is no yes/no flag, and no other column has its values."""
        levels = columns[column].levels
        alike = [
            i for i in candidates if i not in text and np.array_equal(columns[i].levels, levels)
        ]
        return column in candidates and alike == [column] and levels.tolist() != [0, 1]

    if text:
        return first if text == [first] and first in candidates and not stands_out(last) else None
    few = [i for i in candidates if len(columns[i].levels) <= 10]
    if few == [last] and len(columns[last].levels) == 2:
        return last
    fewest = min(len(columns[i].levels) for i in candidates)
    if stands_out(last) and not stands_out(first) and len(columns[last].levels) <= max(fewest, 3):
        return last
    return None


def choose_label(table: RawTable, columns: dict[int, Values]) -> tuple[int, str]:
    """The label among `columns`, and the reason."""
    if table.declared_label in columns:
        return table.declared_label, "declared by the file"
    named = [i for i in columns if plain_name(table.names[i]) in LABEL_NAMES]
    if any(plain_name(name) == "x" for name in table.names) or len(named) > 1:
        named = [i for i in named if plain_name(table.names[i]) != "y"]  # a coordinate
    if len(named) == 1:
        return named[0], "by its name"
    candidates = [i for i, values in columns.items() if _could_be_label(values)]
    if not named and (clear := _clear_label(table, columns, candidates)) is not None:
        return clear, "the one clear candidate"
    if not candidates:
        raise InputError(
            f"{table.path}: no column looks like a label: each is continuous or has one value. "
            "knnlab needs classes. If a column holds them, name it with --label."
        )
    # Labels usually stand at an edge, so those come first.
    edges = min(columns), max(columns)
    options = [
        f"{table.option('label', i)} ({counted(len(columns[i].levels), 'value')})"
        for i in sorted(candidates, key=lambda i: (i not in named, i not in edges, -i))
    ]
    raise InputError(
        f"{table.path}: the label column is not clear. Choose one: {listed(options, 12)}."
    )
