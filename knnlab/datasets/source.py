"""A data file and the user's instructions for reading it. Free of NumPy."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple


class Column(NamedTuple):
    """A column's name, or its number from 1, and where the user wrote that."""

    text: str
    place: str


@dataclass(frozen=True)
class Source:
    path: Path
    written: str  # the path or bundled name as the user gave it
    name: str
    label: Column | None = None
    drop: tuple[Column, ...] = ()
    keep: tuple[Column, ...] = ()
    categorical: tuple[Column, ...] = ()
    header: bool | None = None
    decimal: str | None = None
    sheet: str | None = None

    def resolved(self) -> dict[str, Any]:
        # Results get published, so they do not give away the folders of an absolute path.
        path = self.path.name if Path(self.written).is_absolute() else self.written
        given = {
            "path": path,
            "name": self.name,
            "label": self.label and self.label.text,
            "drop": [column.text for column in self.drop],
            "keep": [column.text for column in self.keep],
            "categorical": [column.text for column in self.categorical],
            "header": self.header,
            "decimal": self.decimal,
            "sheet": self.sheet,
        }
        return {key: value for key, value in given.items() if value not in (None, [])}
