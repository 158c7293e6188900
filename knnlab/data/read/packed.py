"""A file's bytes, out of a .gz, .bz2, .xz or .zip file if they are in one."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO

from knnlab.data.table import check_unpacked
from knnlab.errors import InputError, listed, quoted

# zipfile raises a RuntimeError for a password or an unknown method.
DAMAGED = (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error)
_STREAMS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_NO_TABLE = re.compile(r"\..*|(readme|licen[cs]e|index)\b.*|.*\.(names|md|pdf|docx?|html)", re.I)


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


def unpack(path: Path, file: BinaryIO) -> tuple[str, BinaryIO]:
    """The suffix and the bytes of the table."""
    suffix = path.suffix.lower()
    if suffix != ".zip" and suffix not in _STREAMS:
        return suffix, file
    try:
        if suffix == ".zip":
            archive = zipfile.ZipFile(file)
            name = _only_table(path, archive)
            stream = archive.open(name)
        else:
            name, stream = path.stem, _STREAMS[suffix](file)
        unpacked = io.BytesIO()
        while piece := stream.read(1 << 22):
            unpacked.write(piece)
            check_unpacked(path, unpacked.tell())
    except InputError:
        raise
    except (*DAMAGED, lzma.LZMAError) as error:
        raise InputError(f"{path}: cannot be unpacked: {error}.") from error
    unpacked.seek(0)
    return PurePosixPath(name).suffix.lower(), unpacked
