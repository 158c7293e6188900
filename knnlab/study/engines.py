"""The `engines` key."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from knnlab.engine import Engine
from knnlab.errors import InputError
from knnlab.options import values
from knnlab.options.nodes import Node
from knnlab.plugins.installed import installed_engines
from knnlab.study.catalog import ENGINES

OPTIONS = {key: parse for engine in ENGINES.values() for key, parse in engine.parsers().items()}
# At the top level these apply to every engine that has them.
SHARED_OPTIONS = (
    "iterations",
    "weights",
    "a_range",
    "wolves",
    "inner",
    "error_weight",
    "screen",
    "tiebreak",
    "transfer",
)


def _find(node: Node, own: Mapping[str, Engine]) -> Engine:
    """A built-in engine, one of the caller's `own`, or one that an installed package offers."""
    known = {**ENGINES, **own}
    if (name := node.text("an engine's name")) in known:
        return known[name]
    offered = installed_engines()
    name = values.choice(node, [*offered, *known])
    return known[name] if name in known else offered[name]()


def parse_engine(node: Node, shared: Mapping[str, Any], own: Mapping[str, Engine]) -> Engine:
    given = node.value if isinstance(node.value, dict) else {"engine": node}
    if "engine" not in given:
        raise InputError(
            f"{node.place}: 'engine' is missing. Write {{engine: gwo-knn, name: ...}}."
        )
    default = _find(given["engine"], own)
    parsers = default.parsers_among(own)
    if isinstance(node.value, dict):
        node.fields(["engine", "name", *parsers], f"option of {default.kind}")
    options = {key: value for key, value in shared.items() if key in parsers}
    options |= {key: parse(given[key]) for key, parse in parsers.items() if key in given}
    engine, defaults = default.with_options(options), default.options()
    engine = replace(
        engine,
        name=given["name"].text() if "name" in given else engine.kind,
        changed=tuple(key for key, value in engine.options().items() if value != defaults.get(key)),
    )
    if conflict := engine.conflict():
        raise InputError(f"{node.place}: {conflict}")
    return engine


def parse_engines(
    node: Node, shared: Mapping[str, Any], own: Mapping[str, Engine]
) -> tuple[Engine, ...]:
    """The engines listed, then any of the caller's `own` that the list does not name."""
    engines: dict[str, Engine] = {}
    for item in (part for entry in node.items() for part in entry.items()):
        engine = parse_engine(item, shared, own)
        if engines.setdefault(engine.name.casefold(), engine) is not engine:
            raise item.error(f"is a second engine named '{engine.name}'. Give each its own 'name'.")
    for name in own:
        if name.casefold() in ENGINES:
            raise InputError(f"knnlab.run: '{name}' is a built-in engine. Choose another name.")
        if all(engine.kind != name for engine in engines.values()):
            engine = parse_engine(Node(name, "knnlab.run"), shared, own)
            if engines.setdefault(name.casefold(), engine) is not engine:
                raise InputError(f"knnlab.run: two engines are named '{name}'. Rename one.")
    return tuple(engines.values())
