"""An engine and its preparation, fitted on some of a dataset's rows."""

from dataclasses import dataclass

import numpy as np

from knnlab.core.hashing import by_appearance
from knnlab.core.scores import leading_score
from knnlab.core.target import Target, Votes
from knnlab.data.dataset import Dataset
from knnlab.data.prepare import Preparation, fit_preparation
from knnlab.data.splits import derive_seed
from knnlab.engine import Fitted, Training
from knnlab.options.values import AUTO, K, in_order
from knnlab.runner.plan import Task
from knnlab.study.cell import VARIED


@dataclass(frozen=True)
class Learner:
    preparation: Preparation
    fitted: Fitted
    ks: list[K]  # the task's, with the one chosen in place of AUTO
    classes: np.ndarray | None  # the dataset's number for each class in training
    all_classes: int

    def predict(self, prepared: np.ndarray) -> Votes:
        """A set of votes for each of `ks`, in the dataset's class numbers."""
        places = {k: place for place, k in enumerate(in_order(self.ks))}
        votes, order = self.fitted.predict(prepared), [places[k] for k in self.ks]
        if self.classes is None or votes.shares is None:
            return Votes(votes.predictions[order], None)
        shares = np.zeros((len(order), len(prepared), self.all_classes))
        shares[:, :, self.classes] = votes.shares[order]
        return Votes(self.classes[votes.predictions[order]], shares)


def learn(task: Task, dataset: Dataset, mask: np.ndarray, gappy: np.ndarray) -> Learner:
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
    coded = preparation.coded
    parameters = (engine.settings.get(key, 0) for key in VARIED)
    draw = protocol.seed, task.repeat, task.fold or 0, metric, *parameters, *task.cell_seed
    training = Training(
        rows=preparation.apply(rows),
        target=target,
        feature_of_column=preparation.feature_of_column,
        metric=setting.metric,
        seed=derive_seed("engine", *draw),
        score=leading_score(target, protocol.score),
        groups=None if dataset.groups is None else by_appearance(dataset.groups[mask])[0],
        positive=seen.index(dataset.positive) if dataset.positive in seen else None,
        coded=coded.astype(np.float64) if coded.any() and metric != "hamming" else None,
        categorical=dataset.categorical,
        class_names=tuple(dataset.classes[number] for number in seen),
    )
    ks = [engine.choose_k(training) if k == AUTO else k for k in task.ks]
    fitted = engine.fit(training, in_order(ks))
    return Learner(preparation, fitted, ks, classes, len(dataset.classes))
