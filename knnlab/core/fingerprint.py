"""A digest of a user's classifier or function: its parameters, and the code that would run.

Installed code counts by version and file. The user's own counts as it is loaded, with all that it
refers to, since in a notebook the files on disk may say something else.
"""

import hashlib
import inspect
import io
import logging
import sys
import sysconfig
import uuid
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from modulefinder import ModuleFinder
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from cloudpickle.cloudpickle import Pickler, _extract_code_globals

_LIBRARIES = sysconfig.get_path("stdlib"), Path(__file__).parent.parent


def _is_own(spec: ModuleSpec | None) -> bool:
    if spec is None or spec.origin is None:
        return True  # made in memory, or a folder of modules
    path = Path(spec.origin)
    if path.suffix != ".py" or {"site-packages", "dist-packages"} & set(path.parts):
        return False
    return not any(path.is_relative_to(place) for place in _LIBRARIES)


def _imported_by(code: CodeType) -> list[ModuleType]:
    """The libraries that `code` imports as it runs. Own code loaded so late cannot be described."""
    libraries = []
    for kind, (*_, name) in ModuleFinder().scan_opcodes(code):
        if kind != "store":
            spec = find_spec(name.partition(".")[0]) if kind == "absolute_import" else None
            if _is_own(spec):
                raise ImportError(f"{code.co_name} imports '{name}' only when it runs")
            libraries.append(import_module(name))
    return libraries


def _contents(thing: Any) -> list[Any]:
    members = {
        name: member
        for name, member in vars(thing).items()
        if name != "_abc_impl" and (not name.startswith("__") or callable(member))
    }
    if isinstance(thing, FunctionType):
        used = [thing.__globals__.get(name) for name in _extract_code_globals(thing.__code__)]
        cells = [cell.cell_contents for cell in thing.__closure__ or ()]
        return [members, thing.__code__, thing.__defaults__, thing.__kwdefaults__, cells, used]
    return [members, getattr(thing, "__bases__", ())]


class _Describer(Pickler):
    def __init__(self, out: io.BytesIO) -> None:
        super().__init__(out)
        self.seen: dict[int, Any] = {}
        self.own: set[ModuleType] = set()
        self.installed: set[ModuleType] = set()

    def persistent_id(self, thing: Any) -> Any:
        """Text and sets in a form that is the same in every process."""
        if type(thing) in (set, frozenset):
            return sorted(thing, key=repr)
        return thing.encode(errors="backslashreplace") if type(thing) is str else None

    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, CodeType):  # without its file and lines, which a notebook changes
            self.installed.update(_imported_by(thing))
            bare = thing.replace(co_filename="", co_firstlineno=1, co_linetable=b"")
            return self.dispatch_table[CodeType](bare)
        if hasattr(type(thing), "cache_info") or hasattr(type(thing), "inspect_types"):
            return tuple, ([thing.__wrapped__],)  # a function behind functools.cache or numba
        if not inspect.isroutine(thing) and not isinstance(thing, type | ModuleType):
            return NotImplemented
        module = inspect.getmodule(thing)
        if module and module.__name__ != "__main__":
            if not _is_own(module.__spec__):
                self.installed.add(module)
                return super().reducer_override(thing)
            self.own.add(module)
        if not isinstance(thing, type | FunctionType | ModuleType):
            return NotImplemented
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
        for module in sorted(describer.installed, key=lambda module: module.__name__):
            package = sys.modules.get(module.__name__.partition(".")[0])
            out.write(str(getattr(package, "__version__", "")).encode())
            if file := getattr(module, "__file__", None):
                out.write(Path(file).read_bytes())
    except Exception as error:
        logging.getLogger("knnlab").warning(f"Your code's results cannot be reused: {error}.")
        return uuid.uuid4().hex, describer.own
    return hashlib.sha256(out.getvalue()).hexdigest(), describer.own
