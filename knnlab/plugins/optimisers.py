"""A user's optimiser as an engine."""

import inspect
import traceback
from collections.abc import Callable
from concurrent.futures import CancelledError
from functools import partial
from pathlib import Path
from typing import Any

from knnlab.engine import Engine
from knnlab.errors import InputError, KnnlabError, quoted
from knnlab.optimisers.catalog import Optimiser
from knnlab.optimisers.problem import Problem
from knnlab.selection.selectors import search_by

_PACKAGE = Path(__file__).parents[1]


def _run(function: Callable[[Problem], object], problem: Problem) -> None:
    try:
        function(problem)
    except CancelledError:
        raise
    except (Exception, SystemExit) as error:
        cause = f"{type(error).__name__}: {error}"
        raise KnnlabError(f"the optimiser stopped{_place(error)} with {cause}") from error


def _place(error: BaseException) -> str:
    """The line that the optimiser's own file had reached."""
    frames = traceback.extract_tb(error.__traceback__)
    outside = [frame for frame in frames if _PACKAGE not in Path(frame.filename).parents]
    if not outside:
        return ""
    last = [frame for frame in outside if frame.filename == outside[0].filename][-1]
    return f" at {Path(last.filename).name}, line {last.lineno},"


def optimiser_engine(name: str, function: Any) -> Engine:
    try:
        inspect.signature(function).bind("problem")
    except (TypeError, ValueError):
        raise InputError(
            f"The optimiser '{name}' is {quoted(function)}. "
            "It must be a function of one argument, the problem."
        ) from None
    title = "an optimiser of our own"
    return search_by(Optimiser(name, partial(_run, function), title, own_code=function), name)
