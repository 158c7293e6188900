"""What a file leaves open, gathered into one message. Free of NumPy."""

import json
import os
import re
import shlex
import subprocess
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from knnlab.data.source import LISTS, Source
from knnlab.errors import InputError, counted

_MOST_SHOWN, _MOST_ALIKE, _LONGEST_OPTION = 12, 3, 200
_TAKE = "To take the first choice given"


def typed(words: Iterable[str]) -> str:
    """A command as one types it. Double quotes mean the same in Windows' shells and in others."""

    def one(word: str) -> str:
        if re.fullmatch(r"[\w./:=+,-]+", word):
            return word
        if not re.search(r'["$`!%\\]', word):
            return f'"{word}"'
        return subprocess.list2cmdline([word]) if os.name == "nt" else shlex.quote(word)

    return " ".join(map(one, words))


class Choice(NamedTuple):
    """A dataset key and its value, which is empty for a flag."""

    key: str
    value: str = ""
    remark: str = ""

    def arguments(self) -> list[str]:
        if self.key == "leak_check":
            return ["--no-leak-check"]
        flag = "--" + self.key.replace("_", "-")
        if self.value.startswith("-"):
            return [f"{flag}={self.value}"]
        return [flag, self.value] if self.value else [flag]

    def __str__(self) -> str:
        option = typed(self.arguments())
        return f"{option} ({self.remark})" if self.remark else option


NO_CHECK = Choice("leak_check", "false")


class Question(NamedTuple):
    """Reading goes on as if the first choice had been made, to find the other questions."""

    problem: str
    choices: list[Choice]
    has_default: bool = True  # If not, no choice is safe enough to fill in for the user.

    @property
    def is_of_label(self) -> bool:
        return self.choices[0].key == "label"

    def __str__(self) -> str:
        if self.is_of_label:
            columns = ", ".join(choice.value for choice in self.choices)
            return f"{self.problem} Add --label and a column: {columns}."
        *others, last = map(str, self.choices)
        options = f"{', '.join(others)} or {last}" if others else last
        return f"{self.problem} Add {options}."


def _as_one(alike: list[Question]) -> Question:
    """The first of some like questions, with choices that answer them all."""
    choices: list[Choice] = []
    for same in zip(*(question.choices for question in alike), strict=True):
        choice = same[0]
        if choice.key in LISTS:
            parts = dict.fromkeys(part for own in same for part in own.value.split(","))
            choice = choice._replace(value=",".join(parts))
        if not choices or len(choice.value) <= _LONGEST_OPTION:
            choices.append(choice)
    problem = f"{alike[0].problem} The like holds for {len(alike) - 1:,} more columns."
    return Question(problem, choices, alike[0].has_default)


def _merged(questions: Sequence[Question]) -> list[Question]:
    """Questions are alike if they differ only in the names, cells and numbers that they cite."""
    kinds: dict[tuple[str, ...], list[Question]] = {}
    for question in questions:
        wording = re.sub(r"'[^']*'|[-+\d.,]+", "", question.problem)
        kinds.setdefault((wording, *(x.key for x in question.choices)), []).append(question)
    merged = []
    for alike in kinds.values():
        merged += [_as_one(alike)] if len(alike) > _MOST_ALIKE else alike
    return merged


def with_options(keys: dict[str, Any], options: Iterable[Choice]) -> dict[str, Any]:
    """A dataset's keys as a user would write them, with `options` among them."""
    keys = dict(keys)
    for key, value, _ in options:
        keys[key] = [*keys.get(key, []), value] if key in LISTS else value or True
    return keys


def as_keys(source: Source, options: Iterable[Choice] = ()) -> str:
    """A dataset's keys with `options` among them, in JSON, which is both YAML and Python."""
    keys = with_options(source.given(), options)
    if source.written and keys["name"] == source.path.stem:
        del keys["name"]
    keys = {key: str(x).lower() if isinstance(x, bool) else x for key, x in keys.items()}
    text = json.dumps(keys, ensure_ascii=False)
    return text if source.data is None else '{"data": ..., ' + text[1:]


class Questions(InputError):
    """Every question about one dataset. `options` has the first choices, if all are safe."""

    def __init__(self, source: Source, questions: Sequence[Question]) -> None:
        self.source, self.questions = source, _merged(questions)
        firsts = (question.choices[0]._replace(remark="") for question in self.questions)
        safe = all(question.has_default for question in self.questions)
        self.options = list(dict.fromkeys(firsts)) if safe else []
        super().__init__(self.with_answer("write", f"dataset: {as_keys(source, self.options)}"))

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

    def with_answer(self, verb: str, answer: str) -> str:
        """The message, ending with what takes the `options`, if there are any."""
        return f"{self.listing}\n{_TAKE}, {verb}:\n{answer}" if self.options else self.listing


def gathered(sources: Sequence[Source], errors: dict[int, InputError]) -> InputError:
    """The problems of several datasets, known by their place, with one list that answers them."""
    asking = {i: error for i, error in errors.items() if isinstance(error, Questions)}
    parts = [f"{len(errors)} of the {len(sources)} datasets cannot be read yet."]
    parts += [asking[i].listing if i in asking else str(error) for i, error in errors.items()]
    if asking and all(error.options for error in asking.values()):
        entries = [
            f"  - {as_keys(source, asking[i].options if i in asking else ())}"
            for i, source in enumerate(sources)
        ]
        parts.append("\n".join([f"{_TAKE}, write:", "dataset:", *entries]))
    return InputError("\n\n".join(parts))
