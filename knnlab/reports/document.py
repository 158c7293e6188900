"""The parts of a report, as plain text. Each writer escapes them for its own medium."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2


@dataclass(frozen=True)
class Table:
    title: str
    headers: list[str]
    rows: list[list[str]]
    groups: list[str] = field(default_factory=list)  # a name above each header; neighbours merge
    notes: list[str] = field(default_factory=list)
    words: frozenset[int] = frozenset()  # the columns that align left

    def side(self, column: int) -> Literal["left", "right"]:
        return "left" if column in self.words else "right"

    @property
    def flat_headers(self) -> list[str]:
        groups = self.groups or [""] * len(self.headers)
        return [
            f"{group} {header}".strip() for group, header in zip(groups, self.headers, strict=True)
        ]


@dataclass(frozen=True)
class Picture:
    path: str  # within the result folder, without a suffix
    caption: str
    png: bytes
    pdf: bytes


Block = Heading | Table | Picture | str
