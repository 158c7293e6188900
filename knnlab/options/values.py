"""Parsers of values as people type them. Those that take limits return a parser."""

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, Final, Literal, NamedTuple

from knnlab.errors import choices
from knnlab.options.nodes import Node

Parser = Callable[[Node], Any]
K = int | Literal["auto"]
AUTO: Final = "auto"
MOST_K = 10_000
AIDS = ("scouting", "start", "escape")
_RANGE = re.compile(r"(\d{1,9})\s*(?:[-‐‑–—−…]|\.\.\.?|to)\s*(\d{1,9})")
_KS = "a number (5), a range (1-15), a list ([1, 3, 5]) or auto"


class Column(NamedTuple):
    """A column's name, or its number from 1, and where the user wrote that."""

    text: str
    place: str


def _float(text: str) -> float:
    if re.fullmatch(r"[1-9]\d{0,2}[.,]000", text):  # This could be a thousand, or one.
        return math.nan
    try:
        return float(text.replace(",", ".").replace("−", "-"))
    except ValueError:
        return math.nan


def whole(low: int, high: int) -> Callable[[Node], int]:
    def parse(node: Node) -> int:
        allowed = f"a whole number from {low} to {high}"
        value = _float(node.text(allowed))
        if not (low <= value <= high and value.is_integer()):
            raise node.error(f"is not allowed. Allowed: {allowed}.")
        return int(value)

    return parse


def number(low: float, high: float) -> Callable[[Node], float]:
    def parse(node: Node) -> float:
        allowed = f"a number from {low:g} to {high:g}"
        text = node.text(allowed)
        value = _float(text.removesuffix("000") if text.endswith(".000") else text)
        if not low <= value <= high:
            raise node.error(f"is not allowed. Allowed: {allowed}.")
        return value

    return parse


def share(node: Node) -> float:
    allowed = "a share between 0 and 1, such as 0.2 or 20%"
    text = node.text(allowed)
    value = _float(text[:-1]) / 100 if text.endswith("%") else _float(text)
    if not 0 < value < 1:
        guess = f"Did you mean '{text}%'? " if 1 < value < 100 and "%" not in text else ""
        raise node.error(f"is not allowed. {guess}Allowed: {allowed}.")
    return round(value, 12)


def one_of(*allowed: str) -> Callable[[Node], str]:
    def plain(name: str) -> str:
        return re.sub(r"[-_ –]", "", name.casefold())

    def parse(node: Node) -> str:
        names = {plain(name): name for name in allowed}
        text = node.text(", ".join(names.values()))
        if plain(text) not in names:
            raise node.error(f"is not known. {choices(text, names.values())}")
        return names[plain(text)]

    return parse


def word_or(words: list[str], parse_number: Parser) -> Parser:
    def parse(node: Node) -> Any:
        allowed = f"{', '.join(words)} or a number"
        text = node.text(allowed).lower()
        if text.isalpha() and text not in words:
            raise node.error(f"is not allowed. Allowed: {allowed}.")
        return text if text in words else parse_number(node)

    return parse


def flag(node: Node) -> bool:
    text = node.text("true or false").lower()
    if text not in ("true", "yes", "on", "1", "false", "no", "off", "0"):
        raise node.error(f"is not allowed. {choices(text, ['true', 'false'])}")
    return text in ("true", "yes", "on", "1")


def blocks(node: Node) -> int | None:
    if node.text("a number of blocks").isalpha():
        return 10 if flag(node) else None
    return whole(2, 100_000)(node)


def several(parse_one: Parser) -> Callable[[Node], tuple]:
    def parse(node: Node) -> tuple:
        parsed: dict[Any, None] = {}
        for item in (part for entry in node.items() for part in entry.items()):
            if (value := parse_one(item)) in parsed:
                raise item.error("is listed twice. List each value once.")
            parsed[value] = None
        return tuple(parsed)

    return parse


def in_order(ks: Iterable[K]) -> tuple[K, ...]:
    """The different values of k, rising, with AUTO last."""
    return tuple(sorted(set(ks), key=lambda k: math.inf if k == AUTO else k))


def _ks_in(item: Node) -> Iterable[K]:
    text = item.text(_KS).lower()
    if text == AUTO:
        return (AUTO,)
    if ends := _RANGE.fullmatch(text):
        low, high = (whole(1, MOST_K)(replace(item, value=end)) for end in ends.groups())
        if low > high:
            raise item.error(f"runs backwards. Did you mean '{high}-{low}'?")
        return range(low, high + 1)
    if math.isnan(_float(text)):
        is_slice = re.fullmatch(r"\d+:\d+", text)
        guess = f"Did you mean '{text.replace(':', '-')}'? " if is_slice else ""
        raise item.error(f"is not allowed. {guess}Allowed: {_KS}.")
    return (whole(1, MOST_K)(item),)


def ks(node: Node) -> tuple[K, ...]:
    spans = {_ks_in(item) for item in node.items()}
    return in_order(k for span in spans for k in span)


def a_range(node: Node) -> tuple[float, float]:
    ends = node.items()
    if len(ends) != 2:
        raise node.error("is not allowed. Allowed: the two ends of a's range, such as [0, 2].")
    low, high = sorted(number(0, 100)(end) for end in ends)
    return low, high


def inner(node: Node) -> str | int | float:
    """How a feature search scores a subset: 'loo', a number of folds, or a share to hold out."""
    allowed = "loo, a number of folds such as 5, or a share to hold out such as 0.2"
    text = node.text(allowed).lower()
    if text in ("loo", "leave-one-out"):
        return "loo"
    if text.endswith("%") or 0 < _float(text) < 1:
        return share(node)
    if math.isnan(_float(text)):
        raise node.error(f"is not allowed. Allowed: {allowed}.")
    return whole(2, 1000)(node)


def column(node: Node) -> Column:
    return Column(node.text("a column's name, or its number from 1"), node.place)


def _entries(node: Node) -> list[Node]:
    return [] if node.value == [] else node.items(commas=False)


def columns(node: Node) -> tuple[Column, ...]:
    return tuple(map(column, _entries(node)))


def words(node: Node) -> tuple[str, ...]:
    return tuple(word.strip() for item in _entries(node) for word in item.text().split(","))


def encoding(node: Node) -> str:
    name = node.text("an encoding, such as cp1251")
    try:
        b"text".decode(name, "replace")
    except (LookupError, ValueError) as error:
        raise node.error("is no encoding. Examples: utf-8, cp1251, cp1252, shift-jis.") from error
    return name


def aids(node: Node) -> tuple[str, ...]:
    """What a feature search gives its optimiser: all, none, or some of AIDS."""
    named = () if node.value == [] else several(one_of("all", "none", *AIDS))(node)
    if len(named) > 1 and {"all", "none"} & set(named):
        raise node.error(f"is not allowed. Allowed: all, none, or some of {', '.join(AIDS)}.")
    return tuple(aid for aid in AIDS if aid in named or "all" in named)
