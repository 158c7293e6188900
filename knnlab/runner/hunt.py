"""One hunt of each reading of GWO-KNN on two features, recorded for a figure.

It is an illustration, made by the readable Algorithm 3. No score comes from it.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from knnlab.data.dataset import Dataset
from knnlab.data.prepare import fit_preparation
from knnlab.gwo_knn.algorithm3 import Algorithm3
from knnlab.gwo_knn.engine import Hybrid
from knnlab.runner.plan import Plan
from knnlab.selection.filters import anova

_ITERATIONS, _SHOWN = 25, (0, 1, 5, 25)
_LEAST_ROWS, _MOST_ROWS = 10, 150
_COLUMNS = ["engine", "iteration", "role", "actual", "x", "y"]


def _euclidean(wolves: np.ndarray, point: np.ndarray) -> np.ndarray:
    return np.linalg.norm(wolves - point, axis=1)


def _positions(engine: Hybrid, X: np.ndarray, names: list[str], seed: int) -> Iterator[tuple]:
    """Where the wolves, α and the prey stand at each iteration shown. The prey is last in `X`."""
    draws = np.random.default_rng(seed).random((_ITERATIONS, 2))
    algorithm = Algorithm3(
        engine.reading, _ITERATIONS, _euclidean, lambda h, j: draws[j], *engine.settings["a_range"]
    )
    pack = list(range(len(X) - 1))
    steps = [(X, algorithm.nearest(X, pack, X[-1])), *algorithm.hunt(X, pack, 0)]
    for iteration in _SHOWN:
        positions, (alpha, _, _) = steps[iteration]
        yield from ((iteration, "wolf", names[wolf], *positions[wolf]) for wolf in pack)
        yield iteration, "alpha", names[alpha.wolf], *alpha.position
        yield iteration, "prey", names[-1], *positions[-1]


def _scene(dataset: Dataset, scale: str) -> tuple[np.ndarray, np.ndarray, list[str]] | None:
    """Some rows in the two features that tell the classes apart best, their labels, and the
    features' names. The last row, which is the prey, lies in the middle of the last class."""
    some = np.linspace(0, len(dataset.rows) - 1, min(len(dataset.rows), _MOST_ROWS)).astype(int)
    rows, labels = dataset.rows[some], dataset.labels[some]
    usable = np.flatnonzero(~dataset.categorical & ~np.isnan(rows).any(axis=0))
    if not dataset.classes or len(usable) < 2 or len(rows) < _LEAST_ROWS:
        return None
    telling = anova(rows[:, usable], dataset.target.take(some))
    pair = np.sort(usable[np.argsort(-telling, kind="stable")[:2]])
    neither = np.zeros(2, bool)
    rows = fit_preparation(rows[:, pair], neither, neither, scale, 0).apply(rows[:, pair])
    last = np.flatnonzero(labels == labels.max())
    prey = last[_euclidean(rows[last], rows[last].mean(axis=0)).argmin()]
    order = np.r_[np.delete(np.arange(len(rows)), prey), prey]
    return rows[order], labels[order], [dataset.features[place].name for place in pair]


def hunt_frames(plan: Plan) -> dict[str, pd.DataFrame]:
    """The frame `hunt`, if the study compares readings that draw once in each iteration."""
    dataset, protocol = plan.datasets[0], plan.study.protocol
    engines = [
        engine
        for engine in plan.study.engines
        if isinstance(engine, Hybrid)
        and (engine.reading.draw, engine.reading.draw_r2) == ("iteration", "same")
    ]
    if len({engine.reading for engine in engines}) < 2:
        return {}
    if not (scene := _scene(dataset, protocol.scale)):
        return {}
    X, labels, features = scene
    names = [dataset.classes[label] for label in labels]
    rows = [(e.name, *row) for e in engines for row in _positions(e, X, names, protocol.seed)]
    frame = pd.DataFrame(rows, columns=_COLUMNS)
    keys: dict[str, Any] = {
        "dataset": dataset.name,
        "x_feature": features[0],
        "y_feature": features[1],
    }
    return {"hunt": frame.assign(**keys)[["dataset", *_COLUMNS, "x_feature", "y_feature"]]}
