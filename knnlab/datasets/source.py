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
        given = {key: _as_typed(value) for key, value in vars(self).items() if key != "written"}
        return {key: x for key, x in (given | {"path": path}).items() if x not in (None, [])}


def _as_typed(value: object) -> object:
    if isinstance(value, Column):
        return value.text
    return [column.text for column in value] if isinstance(value, tuple) else value
