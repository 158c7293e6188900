"""Putting a file's questions to a user who sits at a terminal."""

import sys

from knnlab.cli.terminal import note
from knnlab.data.questions import Choice, Question, Questions


def is_terminal() -> bool:
    return bool(sys.stdin) and sys.stdin.isatty() and sys.stderr.isatty()


def _reply(prompt: str) -> str:
    print(prompt, end="", file=sys.stderr, flush=True)
    if not (line := sys.stdin.readline()):
        raise EOFError
    return line.strip()


def _answer(question: Question) -> Choice:
    if question.is_of_label:
        note(f"{question.problem} Columns: {', '.join(x.value for x in question.choices)}.")
        while not (column := _reply("The label: ")):
            pass
        return Choice("label", column)
    note(question.problem)
    numbered = {str(number): choice for number, choice in enumerate(question.choices, 1)}
    for number, choice in numbered.items():
        note(f"  {number}. {choice}")
    if question.has_default:
        numbered[""] = question.choices[0]
    prompt = "Your choice [1]: " if question.has_default else "Your choice, or Ctrl-C to stop: "
    while (number := _reply(prompt)) not in numbered:
        pass
    return numbered[number]


def ask(asked: Questions) -> list[Choice]:
    """The user's answers. If there is nobody to ask, the questions are raised again."""
    if not is_terminal():
        raise asked
    answers = []
    try:
        for question in asked.questions:
            note(f"{asked.source.path}:")
            answers.append(_answer(question))
            if answers[-1] != question.choices[0]:
                break  # The other questions took the first choice for granted.
    except (EOFError, KeyboardInterrupt):
        note("")
        raise asked from None
    return answers


def as_arguments(answers: list[Choice]) -> list[str]:
    return [word for answer in answers for word in answer.arguments()]
