"""How knnlab compiles: with no fast-math, no GIL and no allocation.

Compiled code takes its arrays from the caller. It then needs no reference counts, which are costly
in inner loops.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
from numba.extending import register_jitable

from knnlab._fast.cache import CheckedCache, announce_compiling
from knnlab.core.gwo import coefficients, decay, follow, mean_of_three
from knnlab.core.hashing import branch, uniform
from knnlab.errors import KnnlabError

F = TypeVar("F", bound=Callable[..., Any])
_OPTIONS = {"_nrt": False, "error_model": "numpy"}

if numba.config.DISABLE_JIT:
    raise KnnlabError("This work needs compiled code. Unset the variable NUMBA_DISABLE_JIT.")


def inline(function: F) -> F:
    """Let kernels call `function`, which stays plain Python for everyone else."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)


def subroutine(function: F) -> F:
    """Like `inline`, for a long function that is called from several places and not copied in."""
    return register_jitable(**_OPTIONS)(function)


def kernel(function: F) -> F:
    """A function that Python calls. It is compiled on its first call, and kept on disk."""
    compiled = numba.njit(nogil=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
    try:
        compiled._cache = CheckedCache(function)
    except RuntimeError:  # No folder is writable, so each process compiles anew.
        announce_compiling()
    return compiled


for shared in branch, uniform, decay, coefficients, follow, mean_of_three:
    inline(shared)
