"""Numbers and missing values as people and spreadsheets write them."""

import re
from typing import NamedTuple

LARGEST_VALUE = 1e30
MISSING_SIGNS = frozenset({"", "?", "<null>", "<na>", "#n/a", "\\n"})
MISSING_WORDS = frozenset({"na", "n/a", "nan", "null"})
MISSING = MISSING_SIGNS | MISSING_WORDS

_EXPONENT = r"(?:[eE][-+]?\d+)?"
_LAKHS = r"[1-9]\d?(?:,\d\d)+,\d{3}"  # India writes 130,000 as 1,30,000.
_STYLES = {
    "point": re.compile(
        rf"[-+]?(?:(?:[1-9]\d{{0,2}}(?:[, ']\d{{3}})+|{_LAKHS}|\d+)(?:\.\d*)?|\.\d+){_EXPONENT}"
    ),
    "comma": re.compile(
        rf"[-+]?(?:(?:[1-9]\d{{0,2}}(?:[. ']\d{{3}})+|\d+)(?:,\d+)?|,\d+){_EXPONENT}"
    ),
}
_TO_FLOAT = {"point": str.maketrans("", "", ", '"), "comma": str.maketrans(",", ".", ". '")}
_NO_NUMBER = re.compile(r"[^-+\d.,' eE−–’]")
_SIGNS = str.maketrans("−–’", "--'")
_AFFIXED = re.compile(r"([-+−]?)([$€£¥]?) ?([-+−]?[\d.,][\d., ]*?) ?([^\d\s.,][^\d]{0,7})?")


class Readings(NamedTuple):
    """What a cell means with a decimal point and with a decimal comma; None if nothing."""

    point: float | None
    comma: float | None


NEITHER = Readings(None, None)


def is_missing(text: str) -> bool:
    return text.strip().lower() in MISSING


def readings(text: str) -> Readings:
    """Both readings of a tidied cell."""
    if _NO_NUMBER.search(text):
        return NEITHER
    if not text.isascii():
        text = text.translate(_SIGNS)
    point = float(text.translate(_TO_FLOAT["point"])) if _STYLES["point"].fullmatch(text) else None
    comma = float(text.translate(_TO_FLOAT["comma"])) if _STYLES["comma"].fullmatch(text) else None
    return Readings(point, comma)


def is_number(text: str) -> bool:
    """Whether a cell is a number, perhaps with a percent or currency sign."""
    return readings(" ".join(text.split()).strip("%$€£¥ ")) != NEITHER


def split_unit(text: str) -> tuple[str, str] | None:
    """('12', '%') from '12%', and so for currency signs and units; None if it holds no number."""
    match = _AFFIXED.fullmatch(text) if len(text) < 40 else None
    if not match:
        return None
    unit = match[4] or ""
    is_prefixed = re.fullmatch("[mM][A-Z]", unit)  # mW is not MW
    return match[1] + match[3], match[2] + (unit if is_prefixed else unit.casefold())
