"""How often the corrected t-test sees a difference between two equally good engines."""

import numpy as np
from scipy import stats

from knnlab.algorithms.gwo_knn.hunt import Hunts
from knnlab.algorithms.gwo_knn.reading import Reading
from knnlab.algorithms.neighbours.knn import Knn
from knnlab.algorithms.neighbours.metrics import Metric
from knnlab.algorithms.neighbours.votes import Target
from knnlab.reports.statistics import corrected_t

EUCLIDEAN = Metric("euclidean")


def false_positives(engines, studies, repeats):
    """The rates of p < 0.05 for the corrected and the plain t-test, over fresh datasets.

    With 'own draws' both engines are gwo-knn, seeded differently. With 'own features' both are
    3-NN, each on its own pair of equally telling features.
    """
    rng, gaps, labels = np.random.default_rng(0), np.zeros((studies, repeats)), np.arange(100) % 2
    for study in range(studies):
        views = rng.normal(size=(2, 100, 2)) + labels[:, None]
        for repeat in range(repeats):
            held = np.zeros(100, bool)
            for rows in np.arange(0, 100, 2), np.arange(1, 100, 2):
                held[rng.choice(rows, 10, replace=False)] = True
            target = Target(labels[~held], 2)
            for side, sign in enumerate([1, -1]):
                if engines == "own draws":
                    rows, seed = views[0], 2 * study + side
                    hunts = Hunts(rows[~held], EUCLIDEAN, Reading(), 5, (0, 2), seed)
                    votes = hunts.predict(rows[held], [3], target, "uniform")
                else:
                    votes = Knn(EUCLIDEAN, views[side][~held], target).predict(
                        views[side][held], [3]
                    )
                gaps[study, repeat] += sign * (votes.predictions[0] == labels[held]).mean()
    varied = gaps[np.ptp(gaps, axis=1) > 1e-9]
    plain = (stats.ttest_1samp(varied, 0, axis=1).pvalue < 0.05).sum() / studies
    return (corrected_t(gaps, 0.25).p < 0.05).mean(), plain
