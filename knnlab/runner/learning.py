"""An engine and its preparation, fitted on some of a dataset's rows."""

from dataclasses import dataclass

import numpy as np

from knnlab.core.hashing import by_appearance
from knnlab.core.scores import leading_score
from knnlab.core.target import Target, Votes
from knnlab.data.dataset import Dataset
from knnlab.data.prepare import Preparation, fit_preparation
from knnlab.data.splits import derive_seed
from knnlab.decision import Predictor, fit_predictor
from knnlab.engine import Training
from knnlab.runner.plan import Task
from knnlab.study.cell import VARIED


@dataclass(frozen=True)
class Learner:
    preparation: Preparation
    predictor: Predictor
    classes: np.ndarray | None  # the dataset's number for each class in training
    all_classes: int

    def predict(self, prepared: np.ndarray) -> Votes:
        """A set of votes for each k of the task, in the dataset's class numbers."""
        votes = self.predictor.predict(prepared)
        if self.classes is None or votes.shares is None:
            return votes
        shares = np.zeros((*votes.predictions.shape, self.all_classes))
        shares[:, :, self.classes] = votes.shares
        return Votes(self.classes[votes.predictions], shares)


def learn(
    task: Task, dataset: Dataset, mask: np.ndarray, gappy: np.ndarray, fold: int = 0
) -> Learner:
    """Fit on the rows in `mask`. `gappy` marks the features that may have values missing."""
    setting = task.setting
    engine, protocol = setting.engine.with_settings(dict(setting.parameters)), setting.protocol
    metric = setting.metric.name if engine.uses_neighbours else None
    rows = dataset.rows.compress(mask, axis=0)
    preparation = fit_preparation(
        rows, dataset.categorical, gappy, protocol.scale, engine.most_one_hot(setting.metric)
    )
    target, classes, seen = Target(dataset.labels[mask], None), None, []
    if dataset.classes:
        numbers, firsts = by_appearance(target.values)
        classes = target.values[firsts]
        target, seen = Target(numbers, len(classes)), classes.tolist()
    groups, inner = None if dataset.groups is None else dataset.groups[mask], None
    if dataset.order:
        groups, inner = dataset.order.inner(mask, groups)
    coded = preparation.coded
    parameters = (engine.settings.get(key, 0) for key in VARIED)
    draw = protocol.seed, task.repeat, fold, metric, *parameters, *task.cell_seed
    training = Training(
        rows=preparation.apply(rows),
        target=target,
        feature_of_column=preparation.feature_of_column,
        metric=setting.metric,
        seed=derive_seed("engine", *draw),
        score=leading_score(target, protocol.score),
        groups=None if groups is None else by_appearance(groups)[0],
        inner=inner,
        positive=seen.index(dataset.positive) if dataset.positive in seen else None,
        coded=coded.astype(np.float64) if coded.any() and metric != "hamming" else None,
        categorical=dataset.categorical,
        class_names=tuple(dataset.classes[number] for number in seen),
        decides_by=protocol.decides_by(dataset),
    )
    return Learner(
        preparation, fit_predictor(engine, training, task.ks), classes, len(dataset.classes)
    )
