"""The parts of a report, as plain text. Each writer escapes them for its own medium."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Literal


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2


@dataclass(frozen=True)
class Lead:
    """A paragraph that stands out, after a word or two in bold."""

    name: str
    text: str


@dataclass(frozen=True)
class Bullets:
    items: list[str]


@dataclass(frozen=True)
class Table:
    title: str
    headers: list[str]
    rows: list[list[str]]
    groups: list[str] = field(default_factory=list)  # a name above each header; neighbours merge
    notes: list[str] = field(default_factory=list)
    words: frozenset[int] = frozenset()  # the columns that align left
    name: str = ""  # of its files
    bold: frozenset[tuple[int, int]] = frozenset()  # (row, column)
    stub: int = 1  # how many of the first columns say what a row is
    totals: int = 0  # how many of the last rows sum up the others; CSV leaves them out

    def side(self, column: int) -> Literal["left", "right"]:
        return "left" if column in self.words else "right"

    @property
    def flat_headers(self) -> list[str]:
        groups = self.groups or [""] * len(self.headers)
        return [
            f"{group} {header}".strip() for group, header in zip(groups, self.headers, strict=True)
        ]

    def strips(self, columns: Sequence[int]) -> list[list[int]]:
        """The columns, with those under one group's name together."""
        runs = groupby(columns, lambda column: self.groups[column] if self.groups else column)
        return [list(run) for _, run in runs]


def bands(widths: Sequence[float], room: float) -> list[list[int]]:
    """The places of strips with these widths, in the fewest and most even bands that fit `room`.

    A strip that is wider still has a band of its own.
    """

    def filled(limit: float) -> list[list[int]]:
        found: list[list[int]] = [[]]
        used = 0.0
        for place, width in enumerate(widths):
            if found[-1] and used + width > limit:
                found.append([])
                used = 0
            found[-1].append(place)
            used += width
        return found

    if sum(widths) <= room:
        return filled(room)
    return min((filled(room * percent / 100) for percent in range(50, 101, 2)), key=len)


@dataclass(frozen=True)
class Picture:
    path: str  # within the result folder, without a suffix
    caption: str
    png: bytes
    pdf: bytes
    dataset: str | None  # None if it is of the whole study


Block = Heading | Lead | Bullets | Table | Picture | str
