"""What a file leaves open, gathered into one message. Free of NumPy."""

import json
import shlex
from collections.abc import Sequence
from typing import NamedTuple

from knnlab.datasets.source import LISTS, Source
from knnlab.errors import InputError, counted

_MOST_SHOWN = 12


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


class Questions(InputError):
    """Every question about one file. `options` holds the first choice of each."""

    def __init__(self, source: Source, questions: Sequence[Question]) -> None:
        self.source, self.questions = source, questions
        firsts = (question.choices[0] for question in questions)
        self.options = list(dict.fromkeys((choice.key, choice.value) for choice in firsts))
        super().__init__(self._text("write", f"dataset: {self._mapping()}"))

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Questions, (self.source, self.questions)

    def with_command(self, command: Sequence[str]) -> str:
        """The message, ending with the user's own command and the options to add to it."""
        added = [word for option in self.options for word in Choice(*option).arguments()]
        return self._text("run", shlex.join([*command, *added]))

    def _mapping(self) -> str:
        """The dataset's keys with the answers among them. JSON is both YAML and Python."""
        keys = self.source.given()
        if keys["name"] == self.source.path.stem and self.source.written:
            del keys["name"]
        for key, value in self.options:
            keys[key] = [*keys.get(key, []), value] if key in LISTS else value or "true"
        keys = {key: str(x).lower() if isinstance(x, bool) else x for key, x in keys.items()}
        text = json.dumps(keys, ensure_ascii=False)
        return text if self.source.data is None else '{"data": ..., ' + text[1:]

    def _text(self, verb: str, answer: str) -> str:
        count = len(self.questions)
        lines = [f"{self.source.path} leaves {counted(count, 'question')} open:"]
        lines += [f"- {question}" for question in self.questions[:_MOST_SHOWN]]
        if count > _MOST_SHOWN:
            lines.append(f"- And {count - _MOST_SHOWN:,} more.")
        return "\n".join([*lines, f"To take the first choice given, {verb}:", answer])
