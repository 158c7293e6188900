"""A config as a tree of text that remembers where each value was written.

Scalars stay text until a key's own parser reads them, so YAML's guesses (`1:15` is 75, `010` is
8, `no` is false) never apply.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sized
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Any

import yaml

from knnlab.errors import InputError, choices, quoted
from knnlab.files import read_text

MOST_MB, MOST_DEPTH, MOST_VALUES = 1, 20, 50_000
_YAML_HINT = "A key needs a space after its colon, and a path with backslashes single quotes."


@dataclass(frozen=True)
class Node:
    value: "str | list[Node] | dict[str, Node]"
    place: str  # such as "paper.yaml, line 7"
    key: str = ""  # the key that it stands under
    key_place: str = ""
    data: Any = field(default=None, compare=False)  # a DataFrame or array given in Python

    def error(self, problem: str) -> InputError:
        """An error that names the place, key and value, then the `problem`."""
        kind = "a list" if isinstance(self.value, list) else "a mapping"
        shown = quoted(self.value) if isinstance(self.value, str) else kind
        key = f" {self.key}:" if self.key and not self.place.startswith("--") else ""
        return InputError(
            f"{self.place}:{key} {shown if self.value != '' else 'an empty value'} {problem}"
        )

    def text(self, allowed: str = "one value") -> str:
        if not isinstance(self.value, str) or not self.value:
            raise self.error(f"is not allowed here. Allowed: {allowed}.")
        return self.value

    def items(self, commas: bool = True) -> "list[Node]":
        """The entries of a list. One value is a list of one, and `a, b` a list of two."""
        if isinstance(self.value, list):
            if not self.value:
                raise self.error("with nothing in it is not allowed. Give at least one value.")
            return [replace(item, key=self.key) for item in self.value]
        if commas and isinstance(self.value, str) and self.value.strip(", "):
            if re.fullmatch(r"[1-9],\d{3}", self.value):
                raise self.error(
                    "could be one number or two. Drop the comma, or put a space after it."
                )
            return [replace(self, value=x.strip()) for x in self.value.split(",") if x.strip()]
        return [self]

    def fields(self, allowed: Iterable[str], what: str = "key") -> "dict[str, Node]":
        allowed = list(allowed)
        if not isinstance(self.value, dict):
            raise self.error(
                f"is not allowed here. Write 'key: value' lines. Keys: {', '.join(allowed)}."
            )
        for key, node in self.value.items():
            if key not in allowed:
                raise InputError(
                    f"{node.key_place}: unknown {what} {quoted(key)}. {choices(key, allowed)}"
                )
        return self.value


def _add(fields: dict[str, Node], key: Node, value: Node) -> None:
    name = key.text("a key").lower().replace("-", "_").replace(" ", "_")
    if name in fields:
        raise InputError(
            f"{key.place}: the key {quoted(name)} is repeated; it first stands at "
            f"{fields[name].key_place}. Give each key once."
        )
    fields[name] = replace(value, key=name, key_place=key.place)


def _check_limits(place: str, depth: int, size: int) -> None:
    if depth > MOST_DEPTH:
        raise InputError(
            f"{place}: nested deeper than the limit of {MOST_DEPTH} levels. Flatten it."
        )
    if size > MOST_VALUES:
        raise InputError(
            f"{place}: more than the limit of {MOST_VALUES:,} values, with aliases written out. "
            "Use ranges such as 1-15, and fewer aliases."
        )


def _from_composed(node: yaml.Node, path: Path, depth: int, values: Iterator[int]) -> Node:
    """`values` counts them. An alias counts each time that it is used."""
    place = f"{path}, line {node.start_mark.line + 1}"
    _check_limits(place, depth, next(values))
    if node.tag not in [f"tag:yaml.org,2002:{kind}" for kind in ("str", "seq", "map")]:
        raise InputError(f"{place}: the tag {quoted(node.tag)} is not allowed. Write plain values.")
    if isinstance(node, yaml.ScalarNode):
        return Node(node.value.strip(), place)
    if isinstance(node, yaml.SequenceNode):
        return Node([_from_composed(item, path, depth + 1, values) for item in node.value], place)
    fields: dict[str, Node] = {}
    for pair in node.value:
        _add(fields, *(_from_composed(part, path, depth + 1, values) for part in pair))
    return Node(fields, place)


def from_yaml(path: Path) -> Node:
    # Word processors and web pages put in no-break spaces and curly quotes.
    text = read_text(path, MOST_MB).translate(str.maketrans("\xa0“”", ' ""')).expandtabs(2)
    try:
        composed = list(yaml.compose_all(text, yaml.BaseLoader))
    except RecursionError:
        _check_limits(str(path), MOST_DEPTH + 1, 0)
    except yaml.MarkedYAMLError as error:
        mark = error.context_mark or error.problem_mark
        cause = ", ".join(filter(None, [error.context, error.problem]))
        raise InputError(
            f"{path}, line {mark.line + 1 if mark else 1}: not valid YAML: {cause}. {_YAML_HINT}"
        ) from error
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise InputError(f"{path}, line {line}: not valid YAML: {error.reason}.") from error
    documents = [_from_composed(node, path, 0, count(1)) for node in composed if node.value]
    if not documents:
        raise InputError(f"{path}: the file is empty.")
    if len(documents) > 1:
        raise InputError(f"{documents[1].place}: a second YAML document starts here. Keep one.")
    return documents[0]


def from_python(value: Any, place: str, depth: int = 0) -> Node:
    """A node from mappings, lists and plain values. A key whose value is None is left out."""
    if hasattr(value, "columns") or len(getattr(value, "shape", ())) > 1:
        return Node("a table", place, data=value)
    if hasattr(value, "tolist"):
        value = value.tolist()
    is_list = isinstance(value, list | tuple | range)
    _check_limits(place, depth, len(value) if is_list else 0)
    if is_list:
        return Node([from_python(item, place, depth + 1) for item in value], place)
    if not isinstance(value, Mapping):
        return Node(str(value).strip(), place)
    fields: dict[str, Node] = {}
    for key, item in value.items():
        if key == "label" and not isinstance(item, str) and isinstance(item, Sized):
            _add(fields, Node(key, place), Node("the labels", place, data=item))
        elif item is not None:
            _add(fields, Node(str(key), place), from_python(item, place, depth + 1))
    return Node(fields, place)
