"""The top level of a config."""

from collections.abc import Mapping
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from knnlab.core.metrics import DEFAULT_P, LARGEST_P, METRICS, Metric
from knnlab.data.splits import CrossValidation, HoldOut, Splitting
from knnlab.engine import Engine
from knnlab.errors import InputError
from knnlab.files import bundled_claims, bundled_configs
from knnlab.knn.engine import Classic
from knnlab.options import values
from knnlab.options.nodes import Node, from_python, from_yaml
from knnlab.study.claims import Claims, load_claims
from knnlab.study.engines import OPTIONS, SHARED_OPTIONS, parse_engines
from knnlab.study.sources import SOURCE_KEYS, existing_file, parse_sources
from knnlab.study.study import Protocol, Study

MOST_ROWS, MOST_TASKS = 10_000_000, 1_000_000
DEFAULTS = {
    "engines": ["classic-knn", "gwo-knn"],
    "metric": ["euclidean", "manhattan"],
    "p": DEFAULT_P,
    "k": "1-15",
    "repeats": 5,
    "test_size": 0.2,
    "stratify": True,
    "splits": "shared",
    "duplicates": "auto",
    "scale": "minmax",
    "seed": 0,
    "spread": True,
    "marks": True,
}
MODEL_DEFAULTS = {"engine": "classic-knn", "k": "auto", "metric": "euclidean"}
TEXTS = ("title", "introduction", "conclusion")
KEYS = (
    "name",
    *TEXTS,
    "dataset",
    *DEFAULTS,
    *SHARED_OPTIONS,
    "folds",
    "score",
    "baseline",
    "claims",
)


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
    _refuse_misplaced(root)
    written = root.fields(KEYS)
    if "dataset" not in written:
        raise InputError(
            f"{origin}: the key 'dataset' is missing. Add one, such as 'dataset: iris'."
        )
    given = {**from_python(DEFAULTS, origin).fields(KEYS), **written}
    shared = {key: OPTIONS[key](given[key]) for key in SHARED_OPTIONS if key in given}
    engines = parse_engines(given["engines"], shared, own or {})
    names = [engine.name for engine in engines]
    classic = [engine.name for engine in engines if isinstance(engine, Classic)]
    p = values.number(given["p"], 1, LARGEST_P)
    metrics = values.several(given["metric"], partial(values.choice, allowed=METRICS))
    baseline = _baseline(given["baseline"], names) if "baseline" in given else (classic or names)[0]
    study = Study(
        name=given["name"].text() if "name" in given else name,
        texts={key: given[key].text("some text") for key in TEXTS if key in given},
        sources=parse_sources(given["dataset"], folder),
        engines=engines,
        metrics=tuple(Metric(metric, p) for metric in metrics),
        ks=values.ks(given["k"]),
        iterations=tuple(
            dict.fromkeys(chain(shared.get("iterations", ()), *(e.iterations for e in engines)))
        ),
        protocol=Protocol(
            splitting=_splitting(given, written),
            repeats=values.whole(given["repeats"], 1, 100_000),
            scale=values.choice(given["scale"], ["none", "minmax", "standard"]),
            seed=values.whole(given["seed"], 0, 2**53 - 1),
            splits=values.choice(given["splits"], ["shared", "per-cell"]),
            duplicates=values.choice(given["duplicates"], ["auto", "together", "apart"]),
            score=_score(given["score"]) if "score" in given else None,
        ),
        baseline=baseline,
        claims=_claims(given["claims"], folder) if "claims" in given else None,
        spread=values.flag(given["spread"]),
        marks=values.flag(given["marks"]),
        origin=origin,
        written=written,
    )
    _check_pairing(study)
    _check_grid(study)
    return study


def _splitting(given: dict[str, Node], written: dict[str, Node]) -> Splitting:
    stratify = values.flag(given["stratify"])
    if "folds" not in written:
        return HoldOut(stratify, values.share(given["test_size"]))
    if "test_size" in written:
        raise written["folds"].error("cannot go with test_size. Keep one of the two.")
    return CrossValidation(stratify, values.whole(written["folds"], 2, 100_000))


def _score(node: Node) -> str:
    from knnlab.core.scores import SCORES

    return values.choice(node, SCORES)


def _baseline(node: Node, names: list[str]) -> str:
    return node.text() if node.value in names else values.choice(node, names)


def _claims(node: Node, folder: Path) -> Claims:
    return load_claims(existing_file(node, folder, bundled_claims()))


def _refuse_misplaced(root: Node) -> None:
    for key, node in root.value.items() if isinstance(root.value, dict) else ():
        if key not in KEYS and (key in OPTIONS or key in SOURCE_KEYS):
            home = "engines: [{engine: NAME" if key in OPTIONS else "dataset: [{path: FILE"
            raise InputError(
                f"{node.key_place}: the key '{key}' does not belong at the top level. "
                f"Write {home}, {key}: ...}}]."
            )


def _check_pairing(study: Study) -> None:
    """An engine is compared with the baseline on the same splits, so they need the same cells."""
    (baseline,) = (engine for engine in study.engines if engine.name == study.baseline)
    for engine in study.engines if study.protocol.per_cell else ():
        if not set(study.grid(engine).iterations) <= set(study.grid(baseline).iterations):
            raise study.written["splits"].error(
                f"needs the baseline, {baseline.name}, in every table that {engine.name} is in. "
                "Give all engines the same iterations."
            )


def _check_grid(study: Study) -> None:
    splits = len(study.sources) * study.protocol.repeats * len(study.protocol.splitting.folds())
    rows = tasks = 0
    for grid in map(study.grid, study.engines):
        columns = splits * len(grid.metrics) * len(grid.iterations)
        rows += columns * len(grid.ks)
        tasks += columns * len(grid.batches)
    for count, most, what in (rows, MOST_ROWS, "rows of results"), (tasks, MOST_TASKS, "tasks"):
        if count > most:
            raise InputError(
                f"{study.origin}: the study has {count:,} {what} and the limit is {most:,}. "
                "Use fewer repeats, folds or values of k, or split it into several configs."
            )
