"""A digest of a user's classifier or function: its parameters, and the code that would run.

Installed code counts by its version. The user's own counts as it is loaded, with what it refers
to. No digest can see a file or an environment variable that the code reads, so runner/reuse.py
also computes some stored tasks again.
"""

import dis
import hashlib
import inspect
import io
import logging
import sys
import sysconfig
import uuid
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from cloudpickle import Pickler

_LIBRARIES = sysconfig.get_path("stdlib"), Path(__file__).parent.parent
_READS = "LOAD_GLOBAL", "LOAD_NAME"


def _is_own(module: ModuleType) -> bool:
    if module.__spec__ is None or module.__spec__.origin is None:
        return True  # It was made in memory, or is a folder of modules.
    path = Path(module.__spec__.origin)
    if path.suffix != ".py" or {"site-packages", "dist-packages"} & set(path.parts):
        return False
    return not any(path.is_relative_to(place) for place in _LIBRARIES)


def _names_in(code: CodeType) -> list[str]:
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    reads = (step for step in dis.get_instructions(code) if step.opname in _READS)
    return [*(step.argval for step in reads), *(name for part in inner for name in _names_in(part))]


def _contents(thing: Any) -> list[Any]:
    members = {
        name: member
        for name, member in vars(thing).items()
        if name != "_abc_impl" and (not name.startswith("__") or callable(member))
    }
    if isinstance(thing, FunctionType):
        used = [thing.__globals__.get(name) for name in _names_in(thing.__code__)]
        cells = [cell.cell_contents for cell in thing.__closure__ or ()]
        return [members, thing.__code__, thing.__defaults__, thing.__kwdefaults__, cells, used]
    return [members, getattr(thing, "__bases__", ())]


class _Describer(Pickler):
    def __init__(self, out: io.BytesIO) -> None:
        super().__init__(out)
        self.seen: dict[int, Any] = {}
        self.own: set[ModuleType] = set()
        self.packages: set[str] = set()

    def persistent_id(self, thing: Any) -> Any:
        """Text and sets in a form that is the same in every process."""
        if type(thing) in (set, frozenset):
            return sorted(thing, key=repr)
        return thing.encode(errors="backslashreplace") if type(thing) is str else None

    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, CodeType):  # Its file and lines change in a notebook.
            return tuple, ([thing.co_code, thing.co_consts, thing.co_names],)
        if hasattr(type(thing), "cache_info") or hasattr(type(thing), "inspect_types"):
            return tuple, ([thing.__wrapped__],)  # This is a function behind a cache or numba.
        if not isinstance(thing, type | FunctionType | ModuleType):
            return NotImplemented
        module = inspect.getmodule(thing)
        if module and module.__name__ != "__main__":
            if not _is_own(module):
                self.packages.add(module.__name__.partition(".")[0])
                return super().reducer_override(thing)
            self.own.add(module)
        if id(thing) in self.seen:
            return int, (list(self.seen).index(id(thing)),)
        self.seen[id(thing)] = thing
        return tuple, ([thing.__name__, *_contents(thing)],)


def fingerprint(own_code: Any) -> tuple[str, set[ModuleType]]:
    """The digest, and the user's own modules that `own_code` needs.

    What cannot be described gets a new digest each time, so nothing is reused.
    """
    describer = _Describer(out := io.BytesIO())
    try:
        describer.dump(own_code)
    except Exception as error:
        logging.getLogger("knnlab").warning(f"Your code's results cannot be reused: {error}.")
        return uuid.uuid4().hex, describer.own
    for package in sorted(describer.packages):
        out.write(str(getattr(sys.modules.get(package), "__version__", "")).encode())
    return hashlib.sha256(out.getvalue()).hexdigest(), describer.own
