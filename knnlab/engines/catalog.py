"""The built-in engines by name, each with its default options."""

from knnlab.engines import classic, ensemble, hybrid, selection
from knnlab.engines.base import Engine

_ALL: list[Engine] = [*classic.ENGINES, *hybrid.ENGINES, *selection.ENGINES, *ensemble.ENGINES]
ENGINES = {engine.kind: engine for engine in _ALL}
