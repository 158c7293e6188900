"""How a dataset was read, in words."""

from typing import Any

from knnlab.errors import counted, listed


def _dropped(summary: dict[str, Any]) -> list[str]:
    return [f"{name} ({reason})" for name, reason in summary["dropped"].items()]


def one_line(summary: dict[str, Any]) -> str:
    shape = f"{counted(summary['rows'], 'row')}, {counted(summary['features'], 'feature')}"
    parts = [f"{shape}, {summary['classes']:,} classes", f"label: {summary['label']}"]
    if summary["dropped"]:
        parts.append(f"dropped: {listed(_dropped(summary), 5)}")
    if summary["decimal"] == "comma":
        parts.append("decimal commas")
    if summary["categorical"]:
        parts.append(counted(len(summary["categorical"]), "categorical feature"))
    if missing := sum(summary["missing_values"].values()):
        parts.append(counted(missing, "missing value"))
    if summary["duplicate_rows"]:
        parts.append(counted(summary["duplicate_rows"], "duplicate row"))
    return f"{summary['name']}: {'; '.join(parts + summary['notes'])}."


def in_full(summary: dict[str, Any]) -> dict[str, str]:
    def tally(counts: dict[str, int]) -> str:
        return listed((f"{name} ({count:,})" for name, count in counts.items()), 40) or "none"

    return {
        "Dataset": summary["name"],
        "Rows": f"{summary['rows']:,}",
        "Header": "yes" if summary["header"] else "no; columns are numbered from 1",
        "Decimal mark": summary["decimal"],
        "Features": f"{summary['features']:,}: {listed(summary['feature_names'])}",
        "Categorical": listed(summary["categorical"]) or "none",
        "Label": f"{summary['label']} ({summary['label_reason']})",
        "Classes": f"{summary['classes']:,}: {tally(summary['class_counts'])}",
        "Dropped": listed(_dropped(summary)) or "none",
        "Missing values": tally(summary["missing_values"]),
        "Duplicate rows": f"{summary['duplicate_rows']:,} (by their features; all are kept)",
        **({"Notes": "; ".join(summary["notes"])} if summary["notes"] else {}),
    }
