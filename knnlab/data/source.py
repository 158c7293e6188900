"""A data file or table, and the user's instructions for reading it. Free of NumPy."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from knnlab.files import bundled_datasets
from knnlab.options.keys import DATASET_KEYS
from knnlab.options.values import Column

LISTS = [key for key, option in DATASET_KEYS.items() if option.many]


@dataclass(frozen=True)
class Source:
    path: Path  # for a table given in Python, what messages call it
    written: str  # the path or bundled name as the user gave it
    name: str
    label: Column | None = None
    drop: tuple[Column, ...] = ()
    keep: tuple[Column, ...] = ()
    categorical: tuple[Column, ...] = ()
    header: bool | None = None
    decimal: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    transpose: bool | None = None
    missing: tuple[str, ...] = ()
    numbers_only: bool | None = None
    ignore_case: bool | None = None
    group: Column | None = None
    group_stem: Column | None = None
    time: Column | None = None
    blocks: int | None = None
    gap: int | None = None
    leak_check: bool | None = None  # None stands for the default, which is to check.
    task: str | None = None
    positive: str | None = None
    test: "Source | None" = None
    data: Any = field(default=None, compare=False, repr=False)  # a DataFrame or an array
    labels: Any = field(default=None, compare=False, repr=False)  # a target given beside `data`
    pattern: str | None = None  # such as data/*.csv, if that is how the file was named

    @property
    def is_checked(self) -> bool:
        """Whether to look for leaks. Bundled datasets are standard benchmarks."""
        return self.leak_check is not False and self.path not in bundled_datasets().values()

    def given(self, public: bool = False) -> dict[str, Any]:
        """The keys as the user would write them."""
        keys = {key: _as_typed(value) for key, value in vars(self).items() if key in DATASET_KEYS}
        del keys["data"]
        # Results get published, so they do not give away the folders of an absolute path.
        hidden = public and Path(self.written).is_absolute()
        keys["path"] = self.path.name if hidden else self.written
        keys["test"] = self.test and self.test.given(public)
        return {key: value for key, value in keys.items() if value not in (None, [], "")}


def _as_typed(value: object) -> object:
    if isinstance(value, Column):
        return value.text
    return list(map(_as_typed, value)) if isinstance(value, tuple) else value
