"""A digest of a user's classifier: its parameters, and the code that would run for it.

Installed code counts by version and file. The user's own counts as it is loaded, with all that it
refers to, since in a notebook the files on disk may say something else.
"""

import dis
import hashlib
import io
import sys
import sysconfig
import uuid
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from cloudpickle import Pickler


def _is_own(file: str | None) -> bool:
    if file is None or not Path(file).is_absolute():
        return False  # built in
    libraries = sysconfig.get_path("stdlib"), Path(__file__).parent.parent
    installed = {"site-packages", "dist-packages"} & set(Path(file).parts)
    return not installed and not any(Path(file).is_relative_to(place) for place in libraries)


def _names_used(code: CodeType) -> list[str]:
    for step in dis.get_instructions(code):
        if step.opname == "IMPORT_NAME":
            spec = find_spec(step.argval.partition(".")[0]) if step.argval else None
            if spec is None or not spec.origin or _is_own(spec.origin):
                raise ImportError("own code that loads only when it runs cannot be vouched for")
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return [*code.co_names, *(name for nested in inner for name in _names_used(nested))]


def _contents(thing: Any) -> list[Any]:
    if isinstance(thing, FunctionType):
        used = [thing.__globals__.get(name) for name in _names_used(thing.__code__)]
        cells = [cell.cell_contents for cell in thing.__closure__ or ()]
        return [thing.__code__, thing.__defaults__, thing.__kwdefaults__, cells, used]
    members = [
        (name, member)
        for name, member in vars(thing).items()
        if name != "_abc_impl" and (not name.startswith("__") or isinstance(member, FunctionType))
    ]
    return [members, getattr(thing, "__bases__", ())]


class _Describer(Pickler):
    def __init__(self, out: io.BytesIO) -> None:
        super().__init__(out)
        self.seen: dict[int, Any] = {}
        self.own: set[ModuleType] = set()
        self.installed: set[ModuleType] = set()

    def reducer_override(self, thing: Any) -> Any:
        if not isinstance(thing, type | FunctionType | ModuleType):
            return NotImplemented
        module = thing if isinstance(thing, ModuleType) else sys.modules.get(thing.__module__)
        if (
            module
            and module.__name__ != "__main__"
            and not _is_own(getattr(module, "__file__", None))
        ):
            self.installed.add(module)
            return super().reducer_override(thing)
        self.own.update([module] if module and module.__name__ != "__main__" else [])
        if id(thing) in self.seen:
            return str, (thing.__name__,)
        self.seen[id(thing)] = thing
        return tuple, ([thing.__name__, *_contents(thing)],)


def fingerprint(classifier: Any) -> tuple[str, set[ModuleType]]:
    """The digest, and the user's own modules that the classifier needs.

    A classifier that cannot be described gets a new digest each time, so nothing is reused.
    """
    describer = _Describer(out := io.BytesIO())
    try:
        describer.dump(classifier)
        for module in sorted(describer.installed, key=lambda module: module.__name__):
            package = sys.modules.get(module.__name__.partition(".")[0])
            out.write(str(getattr(package, "__version__", "")).encode())
            if (file := getattr(module, "__file__", None) or "").endswith(".py"):
                out.write(Path(file).read_bytes())
    except Exception:
        return uuid.uuid4().hex, describer.own
    return hashlib.sha256(out.getvalue()).hexdigest(), describer.own
