"""Finding the bundled files, reading users' files, and fingerprinting knnlab's own code."""

import hashlib
import re
from functools import cache, partial
from pathlib import Path

from knnlab.errors import InputError

_PACKAGE = Path(__file__).parent
# A wheel carries configs/ and data/ inside the package; a checkout has them beside it.
_BUNDLED = _PACKAGE / "_bundled" if (_PACKAGE / "_bundled").is_dir() else _PACKAGE.parent


def _bundled(pattern: str) -> dict[str, Path]:
    return {path.stem: path for path in sorted(_BUNDLED.glob(pattern))}


bundled_configs = partial(_bundled, "configs/*.yaml")
bundled_datasets = partial(_bundled, "data/*.csv")
bundled_claims = partial(_bundled, "data/*.yaml")


def read_bytes(path: Path, limit_mb: int) -> bytes:
    try:
        if not path.is_file():
            raise InputError(f"{path}: {'not a file' if path.exists() else 'no such file'}.")
        size = path.stat().st_size / 1e6
        if size > limit_mb:
            raise InputError(
                f"{path}: the file has {size:,.1f} MB and the limit is {limit_mb:,} MB. "
                "Use a smaller file."
            )
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from error


def read_text(path: Path, limit_mb: int) -> str:
    from bs4 import UnicodeDammit

    # A byte-order mark decides; without one, valid UTF-8 is never taken for anything else.
    content = read_bytes(path, limit_mb)
    decoded = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"])
    text = decoded.unicode_markup or ""
    if flaw := re.search("[\0\ufffd]" if decoded.contains_replacement_characters else "\0", text):
        line = text.count("\n", 0, flaw.start()) + 1
        raise InputError(
            f"{path}, line {line}: a byte that is no character, so this is not a text file. "
            "Unpack it, or save it as UTF-8 text."
        )
    return text


@cache
def code_hash(*parts: str) -> str:
    """A digest of the source in the given folders and files of the package."""
    digest = hashlib.sha256()
    for part in parts:
        place = _PACKAGE / part
        for path in sorted(place.rglob("*.py")) if place.is_dir() else [place]:
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]
