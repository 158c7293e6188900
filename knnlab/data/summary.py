"""How a dataset was read: as a record for the manifest, and in words."""

from msgspec import Struct

from knnlab.errors import counted, listed


class Summary(Struct, kw_only=True, omit_defaults=True):
    name: str
    task: str
    rows: int
    features: int
    classes: int
    header: bool
    encoding: str | None
    decimal: str
    label: str
    label_reason: str
    dropped: dict[str, str]  # with the reason
    test: str | None
    notes: list[str]
    class_counts: dict[str, int]
    target: dict[str, float] = {}  # a regression's min, mean and max
    positive: str | None
    group: str | None
    groups: int | None
    time: str | None = None
    blocks: int = 0
    gap: int = 0
    leak_check: bool = True
    test_rows: int | None
    feature_names: list[str]
    categorical: list[str]
    missing_values: dict[str, int]
    duplicate_rows: int
    copies_are_chance: bool


def _dropped(summary: Summary) -> list[str]:
    return [f"{name} ({reason})" for name, reason in summary.dropped.items()]


def _range(summary: Summary) -> str:
    return f"from {summary.target['min']:g} to {summary.target['max']:g}"


def _groups(summary: Summary) -> str:
    """What keeps rows together or apart in the splits; empty if nothing does."""
    gap = f", with a gap of {counted(summary.gap, 'row')}" if summary.gap else ""
    if summary.time:
        return f"in order of time by {summary.time}{gap}"
    if summary.group:
        return f"{counted(summary.groups or 0, 'group')} by {summary.group}"
    return f"{summary.blocks} blocks of adjacent rows{gap}" if summary.blocks else ""


def _test(summary: Summary) -> str:
    return f"{counted(summary.test_rows or 0, 'row')} of {summary.test}"


def one_line(summary: Summary) -> str:
    shape = f"{counted(summary.rows, 'row')}, {counted(summary.features, 'feature')}"
    if summary.classes:
        parts = [f"{shape}, {summary.classes:,} classes", f"label: {summary.label}"]
    else:
        parts = [shape, f"regression on {summary.label}, {_range(summary)}"]
    if groups := _groups(summary):
        parts.append(groups)
    if summary.test:
        parts.append(f"tested on {_test(summary)}")
    if summary.dropped:
        parts.append(f"dropped: {listed(_dropped(summary), 5)}")
    if summary.encoding not in (None, "utf-8"):
        parts.append(f"encoding: {summary.encoding} (--encoding sets another)")
    if summary.decimal == "comma":
        parts.append("decimal commas")
    if summary.categorical:
        parts.append(counted(len(summary.categorical), "categorical feature"))
    if missing := sum(summary.missing_values.values()):
        parts.append(counted(missing, "missing value"))
    if summary.duplicate_rows:
        parts.append(counted(summary.duplicate_rows, "duplicate row"))
    if not summary.leak_check:
        parts.append("the leak check was turned off")
    return f"{summary.name}: {'; '.join(parts + summary.notes)}."


def _tally(counts: dict[str, int]) -> str:
    return listed((f"{name} ({count:,})" for name, count in counts.items()), 40) or "none"


def in_full(summary: Summary) -> dict[str, str]:
    lines = {"Dataset": summary.name, "Rows": f"{summary.rows:,}"}
    if summary.encoding not in (None, "utf-8"):
        lines["Encoding"] = f"{summary.encoding} (--encoding sets another)"
    lines |= {
        "Header": "yes" if summary.header else "no; columns are numbered from 1",
        "Decimal mark": summary.decimal,
        "Features": f"{summary.features:,}: {listed(summary.feature_names)}",
        "Categorical": listed(summary.categorical) or "none",
        "Label": f"{summary.label} ({summary.label_reason})",
    }
    if summary.classes:
        lines["Classes"] = f"{summary.classes:,}: {_tally(summary.class_counts)}"
    else:
        lines["Task"] = f"regression, {_range(summary)}"
    if summary.positive is not None:
        lines["Positive class"] = summary.positive
    if groups := _groups(summary):
        lines["Rows stand" if summary.time else "Groups"] = groups
    if not summary.leak_check:
        lines["Leak check"] = "turned off"
    if summary.test:
        lines["Test"] = _test(summary)
    copies = f"{summary.duplicate_rows:,}"
    if summary.duplicate_rows:
        can = "can" if summary.copies_are_chance else "cannot"
        copies += f" (by their features; they {can} be coincidence)"
    lines |= {
        "Dropped": listed(_dropped(summary)) or "none",
        "Missing values": _tally(summary.missing_values),
        "Duplicate rows": copies,
    }
    if summary.notes:
        lines["Notes"] = "; ".join(summary.notes)
    return lines
