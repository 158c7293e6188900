"""Users' text, made to stay text in each place that it is written."""

import hashlib
import re

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")
_HARMLESS = re.compile(r"\s*[+-]?[\d.,]*(?:[eE][+-]?\d+)?%?\s*")
_NUMBERS = re.compile(r"(?:-?+[0-9.]*+(?:e[+-]?+[0-9]++)?+\0)*+")
_TAKEN = re.compile(
    r"(figures|tables|con|prn|aux|nul|com\d|lpt\d)(\..*)?|.*\.(csv|md|html|json)", re.I
)
_LATEX = str.maketrans(
    {
        **{sign: "\\" + sign for sign in "&%$#_{}"},
        **{sign: "{" + sign + "}" for sign in "[]*`"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        "†": r"\dag{}",
        "≥": r"$\geq$",
        "≤": r"$\leq$",
        "²": r"$^2$",
    }
)


def printable(text: str) -> str:
    """One line with no control characters, for a terminal or a figure."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def markdown(text: str) -> str:
    text = re.sub(r"[\\`*\[\]|$~#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", printable(text))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def latex(text: str) -> str:
    return printable(text).translate(_LATEX).replace("--", "-{}-")


def spreadsheet(text: str) -> str:
    """A CSV cell that no spreadsheet runs: a formula gets a leading apostrophe. One-to-one."""
    return "'" + text if _FORMULA.match(text) and not _HARMLESS.fullmatch(text) else text


def formulas_among(texts: list[str]) -> list[int]:
    """The places of the texts that `spreadsheet` changes. One look clears a column of numbers."""
    joined = "\0".join([*texts, ""])
    if joined.count("\0") == len(texts) and _NUMBERS.fullmatch(joined):
        return []
    return [place for place, text in enumerate(texts) if spreadsheet(text) != text]


def file_name(text: str) -> str:
    """One harmless part of a path. A name that has to change gets a digest, so none collide."""
    safe = re.sub(r"[^\w.-]+", "_", text)[:50].strip("._-")
    if safe == text and not _TAKEN.fullmatch(text):
        return text
    digest = hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:6]
    return f"{safe.replace('.', '_') or 'name'}-{digest}"
