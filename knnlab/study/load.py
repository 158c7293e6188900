"""A config, from a file or from Python -> a study."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from knnlab.core.metrics import Metric
from knnlab.errors import InputError
from knnlab.files import bundled_claims, bundled_configs
from knnlab.options.keys import DATASET_KEYS, ENGINE_KEYS, STUDY_KEYS
from knnlab.options.nodes import Node, from_python, from_yaml
from knnlab.options.option import defaults_of, parse_given
from knnlab.options.values import one_of
from knnlab.study.sources import existing_file, parse_sources

if TYPE_CHECKING:
    from knnlab.engine import Engine
    from knnlab.study.study import Study

_REPORT_KEYS = ("title", "introduction", "conclusion", "spread", "marks")


def load_study(
    config: str | Path | Mapping[str, Any], own: Mapping[str, Engine] | None = None
) -> Study:
    """A study from a file, a bundled name or a mapping. `own` are the caller's own engines."""
    if isinstance(config, Mapping):
        return parse_study(from_python(config, "config"), "study", "config", Path(), own)
    path = existing_file(Node(str(config), "CONFIG"), Path(), bundled_configs())
    return parse_study(from_yaml(path), path.stem, str(path), path.parent, own)


def parse_study(
    root: Node, name: str, origin: str, folder: Path, own: Mapping[str, Engine] | None = None
) -> Study:
    for key, node in root.value.items() if isinstance(root.value, dict) else ():
        if key not in STUDY_KEYS:
            _refuse_if_misplaced(node)
    written = root.fields(STUDY_KEYS)
    if "dataset" not in written:
        raise InputError(
            f"{origin}: the key 'dataset' is missing. Add one, such as 'dataset: iris'."
        )
    if "folds" in written and "test_size" in written:
        raise written["folds"].error("cannot go with test_size. Keep one of the two.")
    given = parse_given(STUDY_KEYS, written)
    keys = defaults_of(STUDY_KEYS) | given
    if keys["folds"]:
        keys["test_size"] = None
    sources = parse_sources(keys["dataset"], folder)
    if not keys["leak_check"]:
        sources = tuple(replace(source, leak_check=bool(source.leak_check)) for source in sources)
    if all(x.time and not x.test for x in sources) and not {"folds", "test_size"} & set(written):
        # One stretch of the future says little, and repeats would all test that same one.
        keys["folds"], keys["test_size"] = 5, None

    # These load NumPy, which a mistake in the keys above need not wait for.
    from knnlab.study.claims import load_claims
    from knnlab.study.engines import parse_engines
    from knnlab.study.protocol import Protocol
    from knnlab.study.study import Study

    shared = {key: given[key] for key in ENGINE_KEYS if key in given}
    listed = keys["engines"] or from_python(["classic-knn", "gwo-knn"], origin)
    engines, claims = parse_engines(listed, shared, own or {}), keys["claims"]
    study = Study(
        name=keys["name"] or name,
        sources=sources,
        engines=engines,
        metrics=tuple(Metric(metric, keys["p"]) for metric in keys["metric"]),
        ks=keys["k"],
        protocol=Protocol(*(keys[key.name] for key in fields(Protocol))),
        baseline=_baseline(keys["baseline"], engines),
        claims=claims and load_claims(existing_file(claims, folder, bundled_claims())),
        listed=shared,
        report={key: keys[key] for key in _REPORT_KEYS},
        origin=origin,
        written=written,
    )
    study.check()
    return study


def _baseline(node: Node | None, engines: Sequence[Engine]) -> str:
    names = [engine.name for engine in engines]
    if node is None:
        return next((engine.name for engine in engines if engine.kind == "classic-knn"), names[0])
    return node.text() if node.value in names else one_of(*names)(node)


def _refuse_if_misplaced(node: Node) -> None:
    from knnlab.study.engines import ENGINE_OPTIONS

    if node.key in ENGINE_OPTIONS or node.key in DATASET_KEYS:
        home = "engines: [{engine: NAME" if node.key in ENGINE_OPTIONS else "dataset: [{path: FILE"
        raise InputError(
            f"{node.key_place}: the key '{node.key}' does not belong at the top level. "
            f"Write {home}, {node.key}: ...}}]."
        )
