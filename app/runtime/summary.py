"""A command's summary, as text or as JSON."""

import json
import math
from typing import Any


def as_json(summary: dict[str, Any]) -> str:
    return json.dumps(_finite(summary))


def _finite(value: Any) -> Any:
    """The same data with null for NaN, which JSON lacks."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def render(summary: dict[str, Any]) -> str:
    """A line for each entry, and a table for each list of records."""
    lines = []
    width = max((len(key) for key, value in summary.items() if not is_table(value)), default=0)
    for key, value in summary.items():
        if is_table(value):
            rows = [list(value[0]), *([as_text(cell) for cell in row.values()] for row in value)]
            widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
            padded = (map(str.rjust, row, widths, strict=True) for row in rows)
            lines += [key, *("  " + "  ".join(cells) for cells in padded)]
        else:
            lines.append(f"{key:{width}}  {as_text(value)}")
    return "\n".join(lines)


def is_table(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def as_text(value: Any) -> str:
    if isinstance(value, list):
        return " ".join(map(as_text, value))
    if isinstance(value, dict):
        return ", ".join(f"{key} {as_text(item)}" for key, item in value.items())
    if _finite(value) is None:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.3g}" if isinstance(value, float) else str(value)
