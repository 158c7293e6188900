"""Engines that choose features on the training rows, and then run classic KNN on them."""

from knnlab.engine import Engine
from knnlab.optimisers.catalog import OPTIMISERS, WEIGHTS_GWO
from knnlab.selection.filter_engines import Anova, ReliefF
from knnlab.selection.search_engine import BuiltInSearch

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
