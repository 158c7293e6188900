"""Compiled kernels on disk. A fault here costs the time to compile again, and never a result.

numba's own cache trusts its files, and misses edits to a callee in another file. Here each file
starts with a digest of its content, of our source and of numba's version.
"""

import hashlib
import logging
import pickle
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps

from knnlab.files import code_hash

_DIGEST_BYTES = 32


@cache
def announce_compiling() -> None:
    logging.getLogger("knnlab").info("Compiling for this machine; later runs skip this.")


def _digest(content: bytes) -> bytes:
    makers = code_hash("_fast", "core") + numba.__version__
    return hashlib.sha256(makers.encode() + content).digest()


class CheckedCache(FunctionCache):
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
