"""Run, audit and publish studies of KNN and Grey Wolf Optimizer hybrids."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from knnlab.errors import InputError, KnnlabError

if TYPE_CHECKING:
    from knnlab.api import run
    from knnlab.model import Model, fit
    from knnlab.optimisers.minimize import minimize
    from knnlab.stats.comparisons import compare

__version__ = "0.3.0"
__all__ = ["InputError", "KnnlabError", "Model", "compare", "fit", "minimize", "run"]

# Imported on first use, so that the command line starts without NumPy.
_HOMES = {
    "minimize": "knnlab.optimisers.minimize",
    "run": "knnlab.api",
    "compare": "knnlab.stats.comparisons",
    "Model": "knnlab.model",
    "fit": "knnlab.model",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'knnlab' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
