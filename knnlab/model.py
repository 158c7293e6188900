"""One engine, fitted on a whole dataset. `knnlab.fit` and `knnlab predict` both use this."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from knnlab.core.parallel import checked_jobs, on_threads
from knnlab.core.records import Records
from knnlab.core.target import Votes
from knnlab.data.dataset import Dataset, load_dataset
from knnlab.data.new_rows import NewRows, read_new
from knnlab.data.questions import Questions, with_options
from knnlab.data.schema import Schema
from knnlab.engine import Engine
from knnlab.errors import InputError
from knnlab.options.keys import DATASET_KEYS, MODEL_DEFAULTS, MODEL_KEYS
from knnlab.options.nodes import Node, from_python
from knnlab.plugins.installed import own_engines
from knnlab.runner.learning import Learner, learn
from knnlab.runner.limits import check_memory, check_task, fit_ks
from knnlab.runner.plan import Setting, Task, tell_decisions
from knnlab.study.cell import VARIED
from knnlab.study.engines import ENGINE_OPTIONS
from knnlab.study.load import parse_study
from knnlab.study.sources import parse_source
from knnlab.study.study import Study

if TYPE_CHECKING:
    import pandas as pd


def _as_table(data: Any) -> Any:
    """A file or a table stays as it is. Lists of rows, and single rows, become a table."""
    if isinstance(data, str | PathLike) or len(getattr(data, "shape", ())) > 1:
        return data
    import pandas as pd

    if isinstance(data, Mapping | pd.Series):  # one row, or columns by name
        is_row = all(np.ndim(value) == 0 for _, value in data.items())
        return pd.DataFrame([dict(data)] if is_row else data)
    rows = list(data) if isinstance(data, Iterable) else []
    if rows and np.ndim(rows[0]) == 0 and not isinstance(rows[0], Mapping):
        rows = [rows]
    if rows and isinstance(rows[0], Mapping):
        return pd.DataFrame(rows)
    if len({len(row) for row in rows}) != 1:
        raise InputError("Give a DataFrame, an array, a file, or rows of equal length.")
    return pd.DataFrame(rows).to_numpy()


@dataclass(frozen=True, repr=False)
class Model:
    """It reads new rows as its training data was read, and prepares them as those were.

    Its methods take a DataFrame, whose columns are matched by name, an array, a list of rows
    or a file.
    """

    engine: str
    schema: Schema
    learner: Learner
    records: Records
    labels: np.ndarray  # of the training rows
    jobs: int | None

    @property
    def k(self) -> int | None:
        """The k given or chosen; None if the engine has no single one."""
        (k,) = self.learner.predictor.ks
        return k if isinstance(k, int) else None

    @property
    def feature_weights(self) -> dict[str, float]:
        """How much each feature in use counts: 1, unless the engine weighs them."""
        names = [feature.name for feature in self.schema.features]
        if self.records.selection is None:
            return dict.fromkeys(names, 1.0)
        weights = self.records.selection.weights.tolist()
        return {name: weight for name, weight in zip(names, weights, strict=True) if weight}

    @property
    def features(self) -> list[str]:
        return list(self.feature_weights)

    @property
    def classes(self) -> list[Any]:
        """In the order of `predict_proba`'s columns. Empty for a regression."""
        return [self.schema.class_values[number] for number in self.class_order]

    @property
    def class_order(self) -> list[int]:
        values = self.schema.class_values
        by_text = len({type(value) for value in values}) > 1
        return sorted(range(len(values)), key=lambda i: str(values[i]) if by_text else values[i])

    def __repr__(self) -> str:
        used = f"{len(self.features)} of {len(self.schema.features)} features"
        return f"<knnlab model: {self.engine}, k = {self.k}, {used}>"

    def read(self, new: Any) -> NewRows:
        rows = read_new(parse_source(from_python(_as_table(new), "new rows"), Path()), self.schema)
        for note in rows.notes:
            logging.getLogger("knnlab").warning(f"New rows: {note}.")
        return rows

    def votes(self, rows: np.ndarray) -> Votes:
        prepared = self.learner.preparation.apply(rows)
        return on_threads(checked_jobs(self.jobs), self.learner.predict, prepared)

    def _named(self, labels: np.ndarray) -> np.ndarray:
        import pandas as pd

        if not self.schema.classes:
            return labels
        return pd.Series(self.schema.class_values).to_numpy()[labels]

    def predict(self, new: Any) -> np.ndarray:
        """A class for each row, or a number."""
        return self._named(self.votes(self.read(new).rows).predictions[0])

    def predict_proba(self, new: Any) -> "pd.DataFrame":
        """Each class's estimated probability, with a column for each class."""
        import pandas as pd

        if not self.schema.classes:
            raise InputError("predict_proba: a regression has no classes. Use predict.")
        shares = self.votes(self.read(new).rows).shares
        assert shares is not None
        index = new.index if isinstance(new, pd.DataFrame) else None
        return pd.DataFrame(shares[0][:, self.class_order], index, self.classes)

    def neighbours(self, new: Any) -> "pd.DataFrame":
        """A line for each new `row` and each `neighbour` behind its prediction.

        Both count from 0, neighbours among the labelled training rows. Distances are measured
        after preparation.
        """
        import pandas as pd

        queries = self.learner.preparation.apply(self.read(new).rows)
        found, distances = on_threads(
            checked_jobs(self.jobs), self.learner.predictor.fitted.neighbours, queries
        )
        rows, places = np.nonzero(found >= 0)
        found = found[rows, places]
        columns = {"row": rows, "rank": places + 1, "neighbour": found}
        labels = self._named(self.labels[found])
        return pd.DataFrame({**columns, "distance": distances[rows, places], "label": labels})


def check_single(study: Study) -> None:
    lists: dict[str, Any] = {"dataset": study.sources, "k": study.ks, "metric": study.metrics}
    lists |= {"engines": study.engines, **{k: study.engines[0].settings.get(k, ()) for k in VARIED}}
    for key, given in lists.items():
        if len(given) > 1:
            node = study.written.get(key, study.written["engines"])
            raise node.error("gives several values, and a model takes one.")


def fit_study(study: Study, dataset: Dataset, jobs: int | None, queries: int = 0) -> Model:
    """`queries` is how many rows it will be asked about at once, if that is known."""
    dataset, (engine,) = study.protocol.with_copies_grouped(dataset), study.engines
    check_task(study, dataset)
    study = fit_ks(study, dataset.name, len(dataset.rows))
    check_memory(study, dataset, queries, 1)
    grid = study.grid(engine)
    task = Task(Setting(0, engine, grid.metrics[0], grid.variants[0], study.protocol), 0, grid.ks)
    every_row, every_feature = (np.ones(count, bool) for count in dataset.rows.shape)
    learner = on_threads(checked_jobs(jobs), learn, task, dataset, every_row, every_feature)
    records = learner.predictor.records(learner.preparation.apply(dataset.rows[:1]))
    return Model(engine.name, dataset.schema, learner, records, dataset.labels, jobs)


def _study_from_keywords(data: Any, keys: Mapping[str, Any], own: Mapping[str, Engine]) -> Study:
    """A study of one engine, from keys of a config, of its dataset and of its engine alike."""
    place, reading = "knnlab.fit", DATASET_KEYS.keys() - {"path", "data", "test"}
    allowed = ["engine", *MODEL_KEYS[1:], *sorted(reading | ENGINE_OPTIONS)]
    given = dict(from_python(keys, place).fields(allowed, "argument"))
    source = from_python(data, place)
    dataset = {key: given.pop(key) for key in reading if key in given}
    dataset["path" if source.data is None else "data"] = source
    engine = given.pop("engine", Node(next(iter(own), MODEL_DEFAULTS["engines"]), place))
    options = engine.value if isinstance(engine.value, dict) else {"engine": engine}
    options = options | {key: given.pop(key) for key in ENGINE_OPTIONS if key in given}
    given |= {"dataset": Node(dataset, place), "engines": replace(engine, value=options)}
    defaults = from_python(MODEL_DEFAULTS, place).fields(MODEL_KEYS)
    return parse_study(Node(defaults | given, place), "model", place, Path(), own)


def fit(
    data: Any,
    label: Any = None,
    *,
    classifiers: Mapping[str, Any] | None = None,
    optimisers: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    **keys: Any,
) -> Model:
    """Fit one engine on all rows of `data`: a DataFrame, an array, a file or a bundled name.

    `label` is a column, or the labels themselves. `keys` are those of a config, of its dataset
    and of its engine, with `engine` for `engines`. By default: classic KNN, Euclidean distance
    and `k="auto"`.
    """
    own = own_engines(classifiers, optimisers)
    study = _study_from_keywords(_as_table(data), {"label": label, **keys}, own)
    check_single(study)
    try:
        dataset = load_dataset(study.sources[0], measure=False)
    except Questions as asked:
        keys = with_options(asked.source.given(), asked.options)
        answers = ", ".join(dict.fromkeys(f"{x.key}={keys[x.key]!r}" for x in asked.options))
        raise InputError(asked.with_answer("add", answers)) from None
    tell_decisions(dataset, study.protocol)
    return fit_study(study, dataset, jobs)
