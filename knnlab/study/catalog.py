"""The built-in engines by name, each with its default options."""

from knnlab.engine import Engine
from knnlab.ensemble.catalog import ENGINES as ENSEMBLE
from knnlab.gwo_knn.engine import ENGINES as HYBRIDS
from knnlab.knn.engine import ENGINES as CLASSIC
from knnlab.selection.catalog import ENGINES as SELECTORS

_ALL: list[Engine] = [*CLASSIC, *HYBRIDS, *SELECTORS, *ENSEMBLE]
ENGINES = {engine.kind: engine for engine in _ALL}
