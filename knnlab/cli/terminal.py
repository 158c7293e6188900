"""Lines of text for the terminal: results on standard output, notes on standard error."""

import codecs
import logging
import shutil
import sys
import textwrap

from knnlab.escape import printable

_PLAIN_SIGNS = {
    "±": "+/-",
    "†": "+",
    "≥": ">=",
    "≤": "<=",
    "–": "-",
    "−": "-",
    "²": "2",
    "×": "x",
    "…": "...",
}


def _spelled_out(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    plain = error.object[error.start : error.end].translate(str.maketrans(_PLAIN_SIGNS))
    return plain.encode("ascii", "backslashreplace").decode(), error.end


def spell_out_unprintable() -> None:
    """Write in ASCII what the output's encoding lacks, as Windows' code pages lack much."""
    codecs.register_error("knnlab", _spelled_out)
    for stream in sys.stdout, sys.stderr:
        stream.reconfigure(errors="knnlab")  # type: ignore[union-attr]


def width() -> int:
    return max(40, shutil.get_terminal_size().columns)


def say(text: str = "", indent: int = 0) -> None:
    room = min(width(), 100)
    print(
        textwrap.fill(printable(text), room, subsequent_indent=" " * indent, break_on_hyphens=False)
    )


def note(text: str) -> None:
    """Unwrapped, so that a path or an option in it can be copied."""
    sys.stdout.flush()
    print(printable(text), file=sys.stderr, flush=True)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


def route_notes() -> None:
    log = logging.getLogger("knnlab")
    log.handlers, log.propagate = [_Notes()], False
    log.setLevel(logging.INFO)
    logging.getLogger("bs4").setLevel(logging.ERROR)  # our own error says it better
