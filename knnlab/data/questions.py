"""What a file leaves open, gathered into one message. Free of NumPy."""

import json
import shlex
from collections.abc import Sequence
from typing import NamedTuple

from knnlab.data.source import LISTS, Source
from knnlab.errors import InputError, counted

_MOST_SHOWN = 12
_TAKE = "To take the first choice given"


class Choice(NamedTuple):
    """A dataset key and its value, which is empty for a flag."""

    key: str
    value: str = ""
    remark: str = ""

    def arguments(self) -> list[str]:
        flag = "--" + self.key.replace("_", "-")
        if self.value.startswith("-"):
            return [f"{flag}={self.value}"]
        return [flag, self.value] if self.value else [flag]

    def __str__(self) -> str:
        option = shlex.join(self.arguments())
        return f"{option} ({self.remark})" if self.remark else option


class Question(NamedTuple):
    """Reading goes on as if the first choice had been made, to find the other questions."""

    problem: str
    choices: list[Choice]

    def __str__(self) -> str:
        *others, last = map(str, self.choices)
        options = f"{', '.join(others)} or {last}" if others else last
        return f"{self.problem} Add {options}."


def as_keys(source: Source, options: Sequence[tuple[str, str]] = ()) -> str:
    """A dataset's keys with `options` among them, in JSON, which is both YAML and Python."""
    keys = source.given()
    if source.written and keys["name"] == source.path.stem:
        del keys["name"]
    for key, value in options:
        keys[key] = [*keys.get(key, []), value] if key in LISTS else value or "true"
    keys = {key: str(x).lower() if isinstance(x, bool) else x for key, x in keys.items()}
    text = json.dumps(keys, ensure_ascii=False)
    return text if source.data is None else '{"data": ..., ' + text[1:]


class Questions(InputError):
    """Every question about one dataset entry. `options` holds the first choice of each."""

    def __init__(self, source: Source, questions: Sequence[Question]) -> None:
        self.source, self.questions = source, questions
        firsts = (question.choices[0] for question in questions)
        self.options = list(dict.fromkeys((choice.key, choice.value) for choice in firsts))
        super().__init__(
            f"{self.listing}\n{_TAKE}, write:\ndataset: {as_keys(source, self.options)}"
        )

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Questions, (self.source, self.questions)

    @property
    def listing(self) -> str:
        count = len(self.questions)
        lines = [f"{self.source.path} leaves {counted(count, 'question')} open:"]
        lines += [f"- {question}" for question in self.questions[:_MOST_SHOWN]]
        if count > _MOST_SHOWN:
            lines.append(f"- And {count - _MOST_SHOWN:,} more.")
        return "\n".join(lines)

    def with_command(self, command: Sequence[str]) -> str:
        """The message, ending with the user's own command and the options to add to it."""
        added = [word for option in self.options for word in Choice(*option).arguments()]
        return f"{self.listing}\n{_TAKE}, run:\n{shlex.join([*command, *added])}"


def gathered(sources: Sequence[Source], errors: dict[int, InputError]) -> InputError:
    """The problems of several datasets, known by their place, with one list that answers them."""
    asking = {i: error for i, error in errors.items() if isinstance(error, Questions)}
    parts = [f"{len(errors)} of the {len(sources)} datasets cannot be read yet."]
    parts += [asking[i].listing if i in asking else str(error) for i, error in errors.items()]
    if asking:
        entries = [
            f"  - {as_keys(source, asking[i].options if i in asking else ())}"
            for i, source in enumerate(sources)
        ]
        parts.append("\n".join([f"{_TAKE}, write:", "dataset:", *entries]))
    return InputError("\n\n".join(parts))
