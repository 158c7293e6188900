"""The `dataset` key."""

import os
from dataclasses import replace
from pathlib import Path

from knnlab.datasets.source import Column, Source
from knnlab.errors import InputError, choices
from knnlab.files import bundled_datasets
from knnlab.parsing import values
from knnlab.parsing.nodes import Node

SOURCE_KEYS = ("path", "name", "label", "drop", "keep", "categorical", "header", "decimal", "sheet")


def existing_file(node: Node, folder: Path, bundled: dict[str, Path]) -> Path:
    """A path relative to `folder`, or else the name of a bundled file."""
    text = node.text("a file's path")
    path = folder / os.path.expanduser(text)  # noqa: PTH111  (Path's raises on an unknown user)
    for candidate in path, folder / text.replace("\\", "/"):
        if os.path.isfile(candidate):  # noqa: PTH113  (Path's raises on an overlong name)
            return candidate
    if name := next((n for n in bundled if n == text.lower().replace("_", "-")), None):
        return bundled[name]
    if bundled and not Path(text).suffix:
        raise node.error(f"is neither a file nor a bundled name. {choices(text, bundled)}")
    if os.path.isdir(path):  # noqa: PTH112
        raise node.error("is a folder, not a file.")
    raise node.error(f"is not a file: there is no {path}.")


def _column(node: Node) -> Column:
    return Column(node.text("a column's name, or its number from 1"), node.place)


def parse_source(node: Node, folder: Path) -> Source:
    given = node.fields(SOURCE_KEYS) if isinstance(node.value, dict) else {"path": node}
    if "path" not in given:
        raise InputError(f"{node.place}: a dataset needs 'path': a file or a bundled name.")
    path = existing_file(given["path"], folder, bundled_datasets())

    def columns(key: str) -> tuple[Column, ...]:
        if key not in given or given[key].value == []:
            return ()
        return tuple(map(_column, given[key].items(commas=False)))

    return Source(
        path=path,
        written=given["path"].text(),
        name=given["name"].text() if "name" in given else path.stem,
        label=_column(given["label"]) if "label" in given else None,
        drop=columns("drop"),
        keep=columns("keep"),
        categorical=columns("categorical"),
        header=values.flag(given["header"]) if "header" in given else None,
        decimal=values.choice(given["decimal"], ["point", "comma"]) if "decimal" in given else None,
        sheet=given["sheet"].text() if "sheet" in given else None,
    )


def parse_sources(node: Node, folder: Path) -> tuple[Source, ...]:
    items = node.items(commas=False)
    sources = [parse_source(item, folder) for item in items]
    stems = [source.name.casefold() for source in sources]
    named: dict[str, Source] = {}
    for item, source in zip(items, sources, strict=True):
        if stems.count(source.name.casefold()) > 1 and source.name == source.path.stem:
            source = replace(source, name=source.path.name)
        if named.setdefault(source.name.casefold(), source) is not source:
            raise item.error(
                f"is a second dataset named '{source.name}'. Give each its own 'name'."
            )
    return tuple(named.values())
