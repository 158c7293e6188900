"""How knnlab compiles: with no fast-math, no GIL and no allocation, and with a checked cache.

Compiled code takes its arrays from the caller. It then needs no reference counts, which are costly
in inner loops.
"""

import hashlib
import logging
import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps
from numba.extending import register_jitable

from knnlab.core.gwo import coefficients, decay, follow, mean_of_three
from knnlab.core.hashing import branch, uniform
from knnlab.errors import KnnlabError
from knnlab.files import code_hash

_DIGEST_BYTES = 32


@cache
def announce_compiling() -> None:
    logging.getLogger("knnlab").info("Compiling for this machine; later runs skip this.")


def _digest(content: bytes) -> bytes:
    makers = code_hash("_fast", "core") + numba.__version__
    return hashlib.sha256(makers.encode() + content).digest()


class CheckedCache(FunctionCache):
    """numba's own cache trusts its files, and misses edits to a callee in another file.

    Here each file starts with a digest of its content, of our source and of numba's version.
    """

    def _path(self, signature: Any, codegen: Any) -> Path:
        variant = hashlib.sha256(repr((signature, codegen.magic_tuple())).encode()).hexdigest()
        return Path(self.cache_path, f"{self._impl.filename_base}.{variant[:16]}.nbc")

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            stored = self._path(signature, context.codegen()).read_bytes()
        except OSError:
            stored = b""
        digest, content = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
        if digest != _digest(content):
            announce_compiling()
            return None
        return self._impl.rebuild(context, pickle.loads(content))

    def save_overload(self, signature: Any, result: Any) -> None:
        content = dumps(self._impl.reduce(result))
        with suppress(OSError):
            self._impl.locator.ensure_cache_path()
            path = self._path(signature, result.codegen)
            with self._cache_file._open_for_write(path) as file:
                file.write(_digest(content) + content)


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
