"""Lines of text for the terminal: results on standard output, notes on standard error."""

import logging
import shutil
import sys
import textwrap

from knnlab.escape import printable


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
