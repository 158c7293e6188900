"""The engines by name, and the `engines` key of a config."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from knnlab.engine import Engine
from knnlab.ensemble.engine import ENSEMBLE
from knnlab.errors import InputError
from knnlab.gwo_knn.engine import HYBRIDS
from knnlab.knn.engine import CLASSIC
from knnlab.optimisers.catalog import OPTIMISERS, Optimiser
from knnlab.options.nodes import Node
from knnlab.options.option import parse_given
from knnlab.options.values import one_of
from knnlab.plugins.installed import installed_engines
from knnlab.selection.selectors import SELECTORS, FeatureSearch

ENGINES = {engine.kind: engine for engine in [CLASSIC, *HYBRIDS, *SELECTORS, ENSEMBLE]}
ENGINE_OPTIONS = {key for engine in ENGINES.values() for key in engine.options}


def _find(node: Node, own: Mapping[str, Engine]) -> Engine:
    """A built-in engine, one of the caller's `own`, or one that an installed package offers."""
    known = {**ENGINES, **own}
    if (name := node.text("an engine's name")) in known:
        return known[name]
    offered = installed_engines()
    name = one_of(*offered, *known)(node)
    return known[name] if name in known else offered[name]()


def _find_optimiser(node: Node, own: Mapping[str, Engine]) -> Optimiser:
    """A built-in optimiser, or that of an engine of the caller's or of an installed package."""
    name, engines = node.text("an optimiser's name"), dict(own)
    if name not in OPTIMISERS | engines and (load := installed_engines().get(name)):
        engines[name] = load()
    known = OPTIMISERS | {
        key: e.optimiser for key, e in engines.items() if isinstance(e, FeatureSearch)
    }
    return known[one_of(*known)(node)]


def _parse_optimiser(node: Node, own: Mapping[str, Engine]) -> Optimiser:
    """`pso`, or with its options `{name: pso, c1: 1.5}`."""
    if not isinstance(node.value, dict):
        return _find_optimiser(node, own)
    if "name" not in node.value:
        raise InputError(f"{node.place}: optimiser: 'name' is missing. Write {{name: pso, ...}}.")
    optimiser = _find_optimiser(node.value["name"], own)
    given = node.fields(["name", *optimiser.options], f"option of {optimiser.name}")
    return optimiser.with_settings(parse_given(optimiser.options, given))


def parse_engine(node: Node, shared: Mapping[str, Any], own: Mapping[str, Engine]) -> Engine:
    """`shared` holds the settings that stand at the top level of the config."""
    given = node.value if isinstance(node.value, dict) else {"engine": node}
    if "engine" not in given:
        raise InputError(
            f"{node.place}: 'engine' is missing. Write {{engine: gwo-knn, name: ...}}."
        )
    engine = _find(given["engine"], own)
    if isinstance(node.value, dict):
        node.fields(["engine", "name", *engine.options], f"option of {engine.kind}")
    settings = {**shared, **parse_given(engine.options, given)}
    if "optimiser" in given:
        settings["optimiser"] = _parse_optimiser(given["optimiser"], own)
        engine = replace(engine, own_code=settings["optimiser"].own_code)
    name = given["name"].text() if "name" in given else engine.kind
    engine = replace(engine, name=name).with_settings(settings)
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
