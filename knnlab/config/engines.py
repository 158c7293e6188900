"""The `engines` key."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from knnlab.algorithms.gwo_knn.reading import SWITCHES
from knnlab.engines.catalog import EXTERNAL, KINDS, MOST_ITERATIONS, Engine, Kind
from knnlab.engines.plugins import installed_classifiers, usable_classifier
from knnlab.errors import InputError
from knnlab.parsing import values
from knnlab.parsing.nodes import Node

MOST_CANDIDATES = 10_000_000
OPTIONS: dict[str, Callable[[Node], Any]] = {
    "iterations": partial(values.several, parse=partial(values.whole, low=1, high=MOST_ITERATIONS)),
    "weights": partial(values.choice, allowed=["uniform", "distance"]),
    "a_range": values.a_range,
    "wolves": partial(values.whole, low=3, high=10_000),
    "inner": values.inner,
    "form": partial(values.choice, allowed=["fresh", "sigmoid"]),
    **{switch: partial(values.choice, allowed=allowed) for switch, allowed in SWITCHES.items()},
}
# At the top level these apply to every engine that has them.
SHARED_OPTIONS = ("iterations", "weights", "a_range", "wolves", "inner")


def _kind(node: Node, classifiers: Mapping[str, Any]) -> tuple[str, Kind, Any]:
    name = node.text("an engine's name")
    if name in classifiers:
        return name, EXTERNAL, usable_classifier(name, classifiers[name])
    plugins = {} if name in KINDS else installed_classifiers()
    name = values.choice(node, [*plugins, *KINDS, *classifiers])
    if name in KINDS:
        return name, KINDS[name], None
    return name, EXTERNAL, usable_classifier(name, classifiers.get(name, plugins.get(name)))


def parse_engine(node: Node, shared: Mapping[str, Any], classifiers: Mapping[str, Any]) -> Engine:
    given = node.value if isinstance(node.value, dict) else {"engine": node}
    if "engine" not in given:
        raise InputError(
            f"{node.place}: 'engine' is missing. Write {{engine: gwo-knn, name: ...}}."
        )
    engine, kind, classifier = _kind(given["engine"], classifiers)
    if isinstance(node.value, dict):
        node.fields(["engine", "name", *kind.defaults], f"option of {engine}")
    options = {
        key: OPTIONS[key](given[key]) if key in given else shared.get(key, default)
        for key, default in kind.defaults.items()
    }
    if options.get("draw") == "wolf" and options["draw_r2"] != "same":
        raise given["draw_r2"].error("cannot go with 'draw: wolf'. Allowed there: same.")
    name = given["name"].text() if "name" in given else engine
    iterations = options.pop("iterations", ())
    if (budget := options.get("wolves", 0) * max(iterations, default=0)) > MOST_CANDIDATES:
        raise InputError(
            f"{node.place}: {name} would score {budget:,} candidates in each search, "
            "and the limit is "
            f"{MOST_CANDIDATES:,}. Use fewer wolves or iterations."
        )
    return Engine(name, engine, kind.family, iterations, options, classifier)


def parse_engines(
    node: Node, shared: Mapping[str, Any], classifiers: Mapping[str, Any]
) -> tuple[Engine, ...]:
    """The engines listed, then any of `classifiers` that the list does not name."""
    engines: dict[str, Engine] = {}
    for item in (part for entry in node.items() for part in entry.items()):
        engine = parse_engine(item, shared, classifiers)
        if engines.setdefault(engine.name.casefold(), engine) is not engine:
            raise item.error(f"is a second engine named '{engine.name}'. Give each its own 'name'.")
    for name in classifiers:
        if name.casefold() in KINDS:
            raise InputError(f"classifiers: '{name}' is a built-in engine. Choose another name.")
        if all(engine.engine != name for engine in engines.values()):
            engine = parse_engine(Node(name, "classifiers"), shared, classifiers)
            if engines.setdefault(name.casefold(), engine) is not engine:
                raise InputError(
                    f"classifiers: another engine is named '{name}'. Choose another name."
                )
    return tuple(engines.values())
