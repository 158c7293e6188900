"""The errors that knnlab reports to users, and the words they share."""

from collections.abc import Iterable
from difflib import get_close_matches


class KnnlabError(Exception):
    """A failure that the command line reports as a message, with `status` as its exit status."""

    status = 1


class InputError(KnnlabError, ValueError):
    """A config, data file, option or folder that cannot be used."""

    status = 2


def quoted(value: object) -> str:
    """A user's value, shortened to fit a message."""
    text = str(value)
    return f"'{text}'" if len(text) <= 60 else f"'{text[:57]}...'"


def listed(items: Iterable[object], most: int = 24) -> str:
    words = [str(item) for item in items]
    rest = f" and {len(words) - most:,} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest


def joined(items: Iterable[object]) -> str:
    *others, last = [str(item) for item in items] or [""]
    return f"{', '.join(others)} and {last}" if others else last


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def choices(typed: str, allowed: Iterable[str]) -> str:
    """The end of a message about an unknown name: the closest match, then all that are allowed."""
    names = {name.casefold(): name for name in allowed}
    close = get_close_matches(typed.casefold()[:100], names, n=1)
    guess = f"Did you mean '{names[close[0]]}'? " if close else ""
    return f"{guess}Allowed: {listed(names.values())}."
