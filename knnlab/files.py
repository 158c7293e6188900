"""Finding the bundled files, reading users' files, and fingerprinting knnlab's own code."""

import codecs
import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import BinaryIO

from knnlab.errors import InputError

_PACKAGE = Path(__file__).parent
# A wheel carries configs/ and data/ inside the package; a checkout has them beside it.
_BUNDLED = _PACKAGE / "_bundled" if (_PACKAGE / "_bundled").is_dir() else _PACKAGE.parent


def _bundled(pattern: str) -> dict[str, Path]:
    return {path.stem: path for path in sorted(_BUNDLED.glob(pattern))}


bundled_configs = partial(_bundled, "configs/*.yaml")
bundled_datasets = partial(_bundled, "data/*.csv")
bundled_claims = partial(_bundled, "data/*.yaml")


@contextmanager
def opened(path: Path, limit_mb: int) -> Iterator[BinaryIO]:
    try:
        if not path.is_file():
            raise InputError(f"{path}: {'not a file' if path.exists() else 'no such file'}.")
        size = path.stat().st_size / 1e6
        if size > limit_mb:
            raise InputError(
                f"{path}: the file has {size:,.1f} MB and the limit is {limit_mb:,} MB. "
                "Use a smaller file."
            )
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from error


def decode(content: bytes, path: Path, encoding: str | None, advice: str) -> tuple[str, str]:
    """The text and its encoding: as a byte-order mark says, else UTF-8, else `encoding`."""
    from bs4 import UnicodeDammit

    # The bytes of UTF-16 or UTF-32 can pass for UTF-8, so such an encoding is tried first.
    other = codecs.lookup(encoding or "cp1252").name
    tried = [other] if other.startswith("utf") else ["utf-8", other]
    decoded = UnicodeDammit(content, user_encodings=tried)
    text = decoded.unicode_markup or ""
    if (place := text.find("\ufffd" if decoded.contains_replacement_characters else "\0")) >= 0:
        line = text.count("\n", 0, place) + 1
        raise InputError(f"{path}, line {line}: a byte that is no character. {advice}")
    return text, codecs.lookup(decoded.original_encoding or other).name


def read_text(path: Path, limit_mb: int) -> str:
    with opened(path, limit_mb) as file:
        return decode(file.read(), path, None, "Save it as UTF-8 text.")[0]


@cache
def code_hash(*parts: str) -> str:
    """A digest of the source in the given folders and files of the package."""
    digest = hashlib.sha256()
    for part in parts:
        place = _PACKAGE / part
        for path in sorted(place.rglob("*.py")) if place.is_dir() else [place]:
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def write_whole(path: Path, content: bytes) -> None:
    """`path` gets all of `content` or stays as it was. It keeps its permissions."""
    path = path.resolve()
    scratch = path.with_name(f".knnlab-{os.getpid()}.part")
    try:
        with scratch.open("wb") as file:
            if path.exists():
                shutil.copymode(path, scratch)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
