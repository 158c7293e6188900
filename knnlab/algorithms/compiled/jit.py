"""How knnlab compiles: no fast-math, no GIL, no allocation, and a disk cache that cannot go stale.

Compiled code takes its scratch arrays from the caller. That lets it drop reference counting,
which is costly in inner loops, and it halves the time to compile.
"""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from numba import njit
from numba.core import event
from numba.extending import register_jitable

from knnlab.files import code_hash

F = TypeVar("F", bound=Callable[..., Any])
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def inline(function: F) -> F:
    """Let kernels call `function`, which stays plain Python for everyone else."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)


def subroutine(function: F) -> F:
    """Like `inline`, for a long function that is called from several places and not copied in."""
    return register_jitable(**_OPTIONS)(function)


def kernel(function: F) -> F:
    """Compile on first call. The variables that `function` closes over become constants."""
    # numba names a cache file after the function and misses edits to callees in other files.
    constants = [str(int(cell.cell_contents)) for cell in function.__closure__ or ()]
    function.__qualname__ = "_".join([function.__name__, *constants, code_hash("algorithms")])
    compiled = njit(nogil=True, **_OPTIONS)(function)
    with suppress(RuntimeError):  # No folder is writable, so each process compiles anew.
        compiled.enable_caching()
    return compiled


class _CompileNotice(event.Listener):
    said = False

    def on_start(self, started: Any) -> None:
        module = started.data["dispatcher"].py_func.__module__ or ""
        if not self.said and module.startswith("knnlab."):
            self.said = True
            logging.getLogger("knnlab").info("Compiling for this machine; later runs skip this.")

    def on_end(self, ended: Any) -> None:
        """Nothing to say."""


event.register("numba:compile", _CompileNotice())
