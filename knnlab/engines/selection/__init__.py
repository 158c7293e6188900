"""Engines that choose features on the training rows, and then run classic KNN on them."""

from knnlab.algorithms.optimisers.catalog import OPTIMISERS, WEIGHTS_GWO
from knnlab.engines.base import Engine
from knnlab.engines.selection.filters import Anova, ReliefF
from knnlab.engines.selection.own import optimiser_engine
from knnlab.engines.selection.search import BuiltInSearch

__all__ = ["ENGINES", "optimiser_engine"]

_CHOSEN = "KNN on features chosen by "
ENGINES: list[Engine] = [
    *(
        BuiltInSearch(kind=f"{name}-select", about=_CHOSEN + optimiser.title, optimiser=optimiser)
        for name, optimiser in OPTIMISERS.items()
    ),
    BuiltInSearch(
        kind="gwo-weights",
        about="KNN with feature weights found by GWO",
        optimiser=WEIGHTS_GWO,
        graded=True,
    ),
    Anova(kind="anova-select", about=_CHOSEN + "ANOVA's F statistic"),
    ReliefF(kind="relieff-select", about=_CHOSEN + "ReliefF (Kononenko, 1994)"),
]
