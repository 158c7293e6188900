"""A user's optimiser as an engine."""

from __future__ import annotations

import inspect
import traceback
from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from knnlab.engine import Engine
from knnlab.errors import InputError, KnnlabError, quoted
from knnlab.selection.search_engine import Search

if TYPE_CHECKING:
    from knnlab.optimisers.problem import Problem

_PACKAGE = Path(__file__).parents[1]


@dataclass(frozen=True, kw_only=True)
class OwnSearch(Search):
    function: Callable[[Problem], object]

    @property
    def own_code(self) -> Any:
        return self.function

    def identity(self) -> list[Any]:
        return ["optimiser", self.own_digest, self.options()]

    def optimise(self, problem: Problem) -> None:
        try:
            self.function(problem)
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
    about = "KNN on features chosen by an optimiser of our own"
    return OwnSearch(kind=name, about=about, function=function)
