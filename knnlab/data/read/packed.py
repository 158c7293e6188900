"""A file's bytes, out of a .gz, .bz2, .xz or .zip file if they are in one."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Set
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO

from knnlab.data.table import check_size, check_unpacked
from knnlab.errors import InputError, listed, quoted

# zipfile raises a RuntimeError for a password or an unknown method.
DAMAGED = (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error)
_STREAMS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_NO_TABLE = re.compile(
    r"\..*|(readme|licen[cs]e|index)\b[^.]*(\.txt|\.rst)?|.*\.(names|md|pdf|docx?|html)", re.I
)
_LONGEST_LINE_MB = 20
_OTHER_LINES = 100_000  # So many lines may be no rows, such as a header and comments.


def _only_table(path: Path, archive: zipfile.ZipFile) -> str:
    files = [name for name in archive.namelist() if not name.endswith("/")]
    tables = [name for name in files if not _NO_TABLE.fullmatch(PurePosixPath(name).name)]
    if len(tables) != 1:
        held = listed(map(quoted, tables), 8) or "none"
        raise InputError(
            f"{path}: an archive must hold one table, and this holds {held}. "
            "Unpack it, and name the file to read."
        )
    return tables[0]


def _checked(path: Path, stream: Any, is_text: bool) -> BinaryIO:
    """The bytes. Too many of them, too many lines or too long a line is refused as it shows."""
    content, lines, run = io.BytesIO(), 0, 0
    while piece := stream.read(1 << 22):
        content.write(piece)
        check_unpacked(path, content.tell())
        if is_text:
            ends = piece.count(b"\n") or piece.count(b"\r")
            lines, run = lines + ends, 0 if ends else run + len(piece)
            check_size(path, lines - _OTHER_LINES, 1)
            if run > _LONGEST_LINE_MB * 1_000_000:
                raise InputError(f"{path}: a line is longer than the limit, {_LONGEST_LINE_MB} MB.")
    content.seek(0)
    return content


def unpack(path: Path, file: BinaryIO, binary: Set[str]) -> tuple[str, BinaryIO]:
    """The suffix and the bytes of the table, which is text unless its suffix is a `binary` one."""
    name, stream = path.name, file
    try:
        if path.suffix.lower() == ".zip":
            archive = zipfile.ZipFile(file)
            name = _only_table(path, archive)
            stream = archive.open(name)  # type: ignore[assignment]
        elif path.suffix.lower() in _STREAMS:
            name, stream = path.stem, _STREAMS[path.suffix.lower()](file)
        suffix = PurePosixPath(name).suffix.lower()
        return suffix, _checked(path, stream, suffix not in binary)
    except InputError:
        raise
    except (*DAMAGED, lzma.LZMAError) as error:
        raise InputError(f"{path}: cannot be unpacked: {error}.") from error
