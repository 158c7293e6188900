"""gwo-ensemble: many KNN members, on subsets that several packs found, vote together."""

from knnlab.ensemble.engine import Ensemble

ENGINES = [
    Ensemble(
        kind="gwo-ensemble",
        about="a vote of many KNN models, on subsets of features that several searches found",
    )
]
