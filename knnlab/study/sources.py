"""The `dataset` key."""

import glob
import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from knnlab.data.questions import Choice
from knnlab.data.source import LISTS, Source
from knnlab.errors import InputError, choices
from knnlab.files import bundled_datasets
from knnlab.options.keys import DATASET_KEYS
from knnlab.options.nodes import Node
from knnlab.options.option import parse_given

_TEST_KEYS = (
    "path",
    "data",
    "name",
    "label",
    "header",
    "decimal",
    "sheet",
    "encoding",
    "transpose",
)
_PACKED = (".gz", ".bz2", ".xz", ".zip")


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


def _fields(node: Node, keys: Iterable[str]) -> dict[str, Node]:
    if isinstance(node.value, dict):
        return dict(node.fields(keys))
    return {"path" if node.data is None else "data": node}


def _origin(node: Node, given: dict[str, Node], folder: Path, called: str) -> dict[str, Any]:
    """Where the table comes from, and its default name."""
    if ("path" in given) == ("data" in given):
        raise InputError(
            f"{node.place}: a dataset needs either 'path' (a file or a bundled name) "
            "or, in Python, 'data' (a DataFrame or an array)."
        )
    if "path" in given:
        path = existing_file(given["path"], folder, bundled_datasets())
        name = Path(path.stem).stem if path.suffix.lower() in _PACKED else path.stem
        return {"path": path, "written": given["path"].text(), "name": name}
    data = given["data"].data
    if len(getattr(data, "shape", ())) != 2:
        raise given["data"].error("is not a DataFrame or an array of two dimensions.")
    name = given["name"].text() if "name" in given else called
    return {"path": Path(name), "written": "", "name": name, "data": data}


def _is_same_table(source: Source, test: Source) -> bool:
    both_files = bool(source.written and test.written)
    return both_files and test.path.samefile(source.path) and test.sheet in (None, source.sheet)


def parse_source(node: Node, folder: Path, is_test: bool = False) -> Source:
    given = _fields(node, _TEST_KEYS if is_test else DATASET_KEYS)
    fields = _origin(node, given, folder, "test data" if is_test else "data")
    if "label" in given and given["label"].data is not None:
        if "data" not in given:
            raise given["label"].error("is not allowed with a file. Name one of its columns.")
        fields["labels"] = given.pop("label").data
    named = {key: given[key] for key in given.keys() - {"path", "data"}}
    fields |= parse_given(DATASET_KEYS, named)
    splitters = [key for key in ("group", "group_stem", "time", "blocks") if fields.get(key)]
    if len(splitters) > 1:
        problem = f"cannot be given together with {splitters[0]}. Choose one."
        raise given[splitters[1]].error(problem)
    if fields.get("gap") and not {"time", "blocks"} & set(splitters):
        raise given["gap"].error("needs time or blocks, which say what is near.")
    if "test" in given:
        fields["test"] = parse_source(given["test"], folder, is_test=True)
    source = Source(**fields)
    if source.test and _is_same_table(source, source.test):
        raise given["test"].error("is the training file itself. Test on other rows.")
    return source


def with_answers(source: Source, answers: Iterable[Choice]) -> Source:
    """The source as it would be if the user had given these options too."""
    for key, value, _ in answers:
        parsed = DATASET_KEYS[key].parse(Node(value or "true", Choice(key).arguments()[0]))
        source = replace(source, **{key: getattr(source, key) + parsed if key in LISTS else parsed})
    return source


def _expanded(node: Node, folder: Path) -> list[Node]:
    """One dataset for each file that a path such as `data/*.csv` matches, in sorted order."""
    given = _fields(node, DATASET_KEYS)
    pattern = given["path"].text("a file's path") if "path" in given else ""
    if not set(pattern) & set("*?[") or os.path.isfile(folder / pattern):  # noqa: PTH113
        return [node]
    pattern = os.path.expanduser(pattern.replace("\\", "/"))  # noqa: PTH111
    found = sorted(glob.glob(pattern, root_dir=folder, recursive=True))  # noqa: PTH207
    # Excel leaves a ~$ file beside a workbook that is open.
    found = [x for x in found if (folder / x).is_file() and not Path(x).name.startswith("~$")]
    if not found:
        raise given["path"].error(f"matches no file in {folder.absolute()}.")
    if len(found) > 1 and "name" in given:
        raise given["name"].error(f"would name all {len(found)} files that match. Leave it out.")
    paths = (replace(given["path"], value=name) for name in found)
    return [replace(node, value=given | {"path": path}) for path in paths]


def _named_apart(sources: list[Source], unnamed: list[int]) -> None:
    """Where default names collide, add the suffix, or else the folder. Frames are numbered."""
    for longer in (lambda path: path.name, lambda path: f"{path.parent.name}-{path.name}"):
        counts = Counter(source.name.casefold() for source in sources)
        for i in unnamed:
            if counts[sources[i].name.casefold()] > 1:
                name = longer(sources[i].path) if sources[i].written else f"data-{i + 1}"
                sources[i] = replace(sources[i], name=name)


def parse_sources(node: Node, folder: Path) -> tuple[Source, ...]:
    items: list[Node] = []
    sources = []
    for entry in node.items(commas=False):
        matches = _expanded(entry, folder)
        pattern = _fields(entry, DATASET_KEYS)["path"].text() if len(matches) > 1 else None
        items += matches
        sources += [replace(parse_source(item, folder), pattern=pattern) for item in matches]
    _named_apart(
        sources, [i for i, x in enumerate(items) if "name" not in _fields(x, DATASET_KEYS)]
    )
    named: dict[str, Source] = {}
    for item, source in zip(items, sources, strict=True):
        if named.setdefault(source.name.casefold(), source) is not source:
            problem = f"is a second dataset named '{source.name}'. Give each its own 'name'."
            raise item.error(problem)
    return tuple(named.values())
